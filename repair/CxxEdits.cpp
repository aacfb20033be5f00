//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes edits in the file's own style.
///
//===----------------------------------------------------------------------===//

#include "repair/Lines.h"
#include "repair/Speller.h"
#include "support/Identifiers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace tensorlife {

/// A loop's pragma is part of the statement, but is not indented with it.
static StringRef indentationOf(StringRef File, const Statement &S) {
  size_t Offset = S.Text.Begin.Offset;
  while (File.substr(Offset).ltrim().starts_with("#") &&
         startOfNextLine(File, Offset) < S.Text.End)
    Offset = startOfNextLine(File, Offset);
  return indentationAt(File, Offset);
}

/// The start of the line before the one at \p Start, or of the first of the
/// lines that backslashes join to it.
static size_t startOfLineAbove(StringRef File, size_t Start) {
  do
    Start = startOfLine(File, Start - lineEndingBefore(File, Start).size());
  while (Start != 0 &&
         File.take_front(Start - lineEndingBefore(File, Start).size())
             .ends_with("\\"));
  return Start;
}

/// Comments and pragmas just above a statement belong to it.
static size_t startOfPreamble(StringRef File, const Statement &S) {
  size_t Start = startOfLine(File, S.Text.Begin.Offset);
  size_t InComment = 0;
  while (Start != 0) {
    const size_t Above = startOfLineAbove(File, Start);
    const StringRef Line = File.slice(Above, Start).trim();
    if (Above < S.PreviousEnd)
      break;
    if (!InComment && Line.ends_with("*/"))
      InComment = Start;
    if (!InComment && !Line.starts_with("//") && !Line.starts_with("#pragma"))
      break;
    if (Line.starts_with("/*"))
      InComment = 0;
    Start = Above;
  }
  return InComment ? InComment : Start;
}

/// Whether a pragma that is meant for \p S would come before code that is
/// inserted there, as one does that stands under an #if.
static bool splitsPragma(StringRef File, const Statement &S) {
  const size_t Begin = S.Text.Begin.Offset;
  const StringRef Gap =
      File.slice(S.PreviousEnd,
                 startsItsLine(File, Begin) ? startOfPreamble(File, S) : Begin);
  return Gap.contains("_Pragma") || (Gap.contains("pragma omp"));
}

/// \p End, or the end of its line if no more than a comment follows.
static unsigned endWithComment(StringRef File, unsigned End) {
  const StringRef Rest = File.slice(End, endOfLine(File, End));
  return End + (Rest.trim().empty() || Rest.ltrim().starts_with("//")
                    ? Rest.size()
                    : 0);
}

static Edits insertStatement(const Program &P, const Statement &Next,
                             StringRef Code) {
  const FileId Id = Next.Text.Begin.File;
  const StringRef File = P.Files[Id].Text;
  const unsigned Begin = Next.Text.Begin.Offset, End = Next.Text.End;
  if (splitsPragma(File, Next))
    return {};
  if (!startsItsLine(File, Begin)) {
    if (!Next.NeedsBraces)
      return {{{Id, Begin}, 0, (Code + " ").str()}};
    return {{{Id, Begin}, 0, ("{ " + Code + " ").str()}, {{Id, End}, 0, " }"}};
  }

  const StringRef Newline = lineEndingBefore(File, Begin);
  Edits Result{{{Id, static_cast<unsigned>(startOfPreamble(File, Next))},
                0,
                (indentationOf(File, Next) + Code + Newline).str()}};
  if (!Next.NeedsBraces)
    return Result;
  // The two braces could end up on different sides of a directive.
  if (File.slice(Next.PreviousEnd, End).contains('#'))
    return {};
  Result.push_back({{Id, Next.PreviousEnd}, 0, " {"});
  Result.push_back(
      {{Id, endWithComment(File, End)},
       0,
       (Newline + indentationAt(File, Next.HeaderStart) + "}").str()});
  return Result;
}

static Edits appendStatement(const Program &P, const Statement &Previous,
                             StringRef Code) {
  const auto [Id, Begin] = Previous.Text.Begin;
  const StringRef File = P.Files[Id].Text;
  if (!startsItsLine(File, Begin))
    return {{Previous.Text.end(), 0, (" " + Code).str()}};
  return {
      {{Id, endWithComment(File, Previous.Text.End)},
       0,
       (lineEndingBefore(File, Begin) + indentationOf(File, Previous) + Code)
           .str()}};
}

static Edits encloseInBlock(const Program &P, const Statement &First,
                            const Statement &Last, StringRef Code) {
  const auto [Id, Begin] = First.Text.Begin;
  const StringRef File = P.Files[Id].Text;
  const StringRef Text = File.slice(Begin, Last.Text.End);
  // The two braces could end up on different sides of a directive.
  if (!First.Editable || !Last.Editable || splitsPragma(File, First) ||
      Text.count("#if") != Text.count("#endif") ||
      Text.find("#e") < Text.find("#if"))
    return {};
  if (!startsItsLine(File, Begin))
    return {{First.Text.Begin, 0, ("{ " + Code + " ").str()},
            {Last.Text.end(), 0, " }"}};

  const StringRef Newline = lineEndingBefore(File, Begin),
                  Outer = indentationOf(File, First);
  StringRef Step = Outer;
  if (First.Block.Begin)
    Step.consume_front(indentationAt(File, First.Block.End - 1));
  if (Step.empty() || !First.Block.Begin)
    Step = Outer.starts_with("\t") ? "\t" : "  ";

  const unsigned Start = startOfPreamble(File, First),
                 End = endWithComment(File, Last.Text.End);
  Edits Changes{
      {{Id, Start},
       0,
       (Outer + "{" + Newline + Outer + Step + Code + Newline).str()}};
  // Indenting a raw string or a continued line would change it.
  const bool MayIndent =
      !Text.contains("R\"") && !Text.contains("\\\n") && !Text.contains("\\\r");
  for (size_t Line = Start; MayIndent && Line < End;
       Line = startOfNextLine(File, Line)) {
    const StringRef Content = File.slice(Line, endOfLine(File, Line)).trim();
    if (Content.empty() || Content.starts_with("#"))
      continue;
    if (Line == Start)
      Changes[0].Text += Step;
    else
      Changes.push_back({{Id, static_cast<unsigned>(Line)}, 0, Step.str()});
  }
  Changes.push_back({{Id, End}, 0, (Newline + Outer + "}").str()});
  return Changes;
}

/// \p Wanted, with a number if \p F already uses that word.
static std::string unusedName(const Program &P, const Function &F,
                              StringRef Wanted) {
  StringSet<> Words;
  for (const StringRef Name : F.NamesInMacros)
    Words.insert(Name);
  const StringRef Text = P.text(F.Text).contains(Wanted) ? P.text(F.Text) : "";
  for (size_t Line = 0; Line < Text.size();
       Line = startOfNextLine(Text, Line)) {
    // A string, too, may hold two slashes.
    const StringRef Whole = Text.slice(Line, endOfLine(Text, Line));
    const StringRef Code = Whole.split("//").first;
    forEachWord(Code.contains('"') ? Whole : Code,
                [&](StringRef W) { Words.insert(W); });
  }
  std::string Name = Wanted.str();
  for (unsigned Number = 2; Words.contains(Name); ++Number)
    Name = (Wanted + Twine(Number)).str();
  return Name;
}

static std::string noGradGuard(const Program &P, const Function &F) {
  return F.GuardType + " " + unusedName(P, F, "no_grad") + ";";
}

/// Turns `Guard{...};` or `Guard name();` into the declaration of a variable.
static Edits nameTheGuard(const Program &P, const Function &F,
                          const Statement &Idle) {
  const StringRef Text = P.text(Idle.Text);
  const size_t Open = Text.find_first_of("({");
  if (Open == StringRef::npos)
    return {};
  const StringRef Arguments = Text.substr(Open);
  const bool HasArguments = !Arguments.trim("(){}; ").empty();
  const std::string Name = Idle.Kind == Statement::Declaration
                               ? ""
                               : " " + unusedName(P, F, "no_grad");
  return {
      {Idle.Text.Begin, Idle.Text.size(),
       (Text.take_front(Open).rtrim() + Name + (HasArguments ? Arguments : ";"))
           .str()}};
}

/// Removes \p Old, with its line if it is alone there.
static Edit removeStatement(const Program &P, const Statement &Old) {
  if (Old.NeedsBraces)
    return {Old.Text.Begin, Old.Text.size(), "{}"};
  const StringRef File = P.Files[Old.Text.Begin.File].Text;
  size_t Begin = Old.Text.Begin.Offset, End = Old.Text.End;
  const size_t EndOfLine = endOfLine(File, End);
  if (startsItsLine(File, Begin) && EndOfLine != File.size() &&
      File.slice(End, EndOfLine).trim().empty()) {
    Begin = startOfLine(File, Begin);
    End = startOfNextLine(File, End);
  }
  return {{Old.Text.Begin.File, static_cast<unsigned>(Begin)},
          static_cast<unsigned>(End - Begin),
          ""};
}

static Edits restoreInGuard(const Program &P, const Function &F,
                            const Speller::Restoration &Plan) {
  const std::string Name = unusedName(P, F, "restore");
  const Statement &First = Plan.Change;
  const bool EndsWithBlock =
      all_of(Plan.Backs, [](const auto &Back) { return Back.EndsBlock; });
  Edits Changes;
  if (Plan.StopsAutograd && EndsWithBlock &&
      First.Kind == Statement::Expression)
    Changes = {{First.Text.Begin, First.Text.size(), noGradGuard(P, F)}};
  else
    Changes = insertAfter(P, First,
                          (Twine(EndsWithBlock ? "const " : "") +
                           "std::shared_ptr<void> " + Name +
                           "(nullptr, [&](void *) { " +
                           P.text(Plan.Backs[0].Text->Text) + " });")
                              .str());
  for (const auto &[Old, EndsBlock] : Plan.Backs)
    Changes.push_back(EndsBlock ? removeStatement(P, *Old)
                                : Edit{Old->Text.Begin, Old->Text.size(),
                                       Name + ".reset();"});
  return Changes;
}

namespace {

class CxxSpeller final : public Speller {
public:
  Edits before(const Program &P, const Statement &Next,
               StringRef Code) const override {
    return insertStatement(P, Next, Code);
  }
  Edits after(const Program &P, const Statement &Previous,
              StringRef Code) const override {
    return appendStatement(P, Previous, Code);
  }
  Edits moveBefore(const Program &P, const Statement &Moved,
                   const Statement &Next) const override {
    Edits Changes = insertBefore(P, Next, P.text(Moved.Text));
    if (!Changes.empty())
      Changes.push_back(removeStatement(P, Moved));
    return Changes;
  }
  Edits guardRest(const Program &P, const Function &F,
                  const Statement &First) const override {
    return First.Block.Begin || First.NeedsBraces
               ? insertBefore(P, First, noGradGuard(P, F))
               : Edits();
  }
  Edits guardInitializer(const Program &P, const Function &F,
                         Range Initializer) const override {
    return {{Initializer.Begin, 0, "[&] { " + noGradGuard(P, F) + " return "},
            {Initializer.end(), 0, "; }()"}};
  }
  Edits guardSpan(const Program &P, const Function &F, const Statement &First,
                  const Statement &Last) const override {
    return encloseInBlock(P, First, Last, noGradGuard(P, F));
  }
  Edits reviveGuard(const Program &P, const Function &F, const Statement &Idle,
                    bool KeepsKind) const override {
    return KeepsKind
               ? nameTheGuard(P, F, Idle)
               : Edits{{Idle.Text.Begin, Idle.Text.size(), noGradGuard(P, F)}};
  }
  Edits restoreOnExit(const Program &P, const Function &F,
                      const Restoration &Plan) const override {
    return restoreInGuard(P, F, Plan);
  }
  StringRef exitHandler() const override { return "a guard"; }
  StringRef detachHazard() const override {
    return "detach() throws on an undefined tensor";
  }
  std::string detach(StringRef Name, bool MayBeEmpty) const override {
    return (MayBeEmpty ? "if (" + Name.str() + ".defined()) " : "") +
           (Name + " = " + Name + ".detach();").str();
  }
};

} // namespace

const Speller &Speller::cxx() {
  static const CxxSpeller Instance;
  return Instance;
}

} // namespace tensorlife
