//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes edits of Python in the file's own style.
///
//===----------------------------------------------------------------------===//

#include "repair/Lines.h"
#include "repair/Speller.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace tensorlife {

static StringRef textAround(const Program &P, const Statement &S) {
  return P.Files[S.Text.Begin.File].Text;
}

/// Comments just above a statement belong to it.
static unsigned startWithComments(StringRef File, const Statement &S) {
  size_t Start = startOfLine(File, S.Text.Begin.Offset);
  // What looks like a comment may be the last line of a string.
  while (Start > S.PreviousEnd + 1) {
    const size_t Above =
        startOfLine(File, Start - lineEndingBefore(File, Start).size());
    const StringRef Line = File.slice(Above, Start).trim();
    if (Above < S.PreviousEnd || !Line.starts_with("#"))
      break;
    Start = Above;
  }
  return Start;
}

/// Whether nothing but a comment follows \p S on its last line.
static bool endsItsLine(StringRef File, const Statement &S) {
  const StringRef Rest =
      File.slice(S.Text.End, endOfLine(File, S.Text.End)).ltrim();
  return Rest.empty() || Rest.starts_with("#");
}

static bool followsContinuedLine(StringRef File, size_t Offset) {
  return File.take_front(startOfLine(File, Offset))
      .rtrim("\r\n")
      .ends_with("\\");
}

static bool standsAlone(StringRef File, const Statement &S) {
  return S.Editable && startsItsLine(File, S.Text.Begin.Offset) &&
         !followsContinuedLine(File, S.Text.Begin.Offset);
}

/// One level of indentation, as the file's first indented block has it.
static StringRef indentationStep(StringRef File) {
  for (size_t Line = 0; Line < File.size();
       Line = startOfNextLine(File, Line)) {
    const StringRef Text = File.slice(Line, endOfLine(File, Line));
    const size_t Next = startOfNextLine(File, Line);
    if (Text.rtrim().ends_with(":") && indentationAt(File, Line).empty() &&
        !Text.starts_with("#") && Next < File.size() &&
        !indentationAt(File, Next).empty())
      return indentationAt(File, Next);
  }
  return "    ";
}

namespace {

class PythonSpeller final : public Speller {
public:
  Edits before(const Program &P, const Statement &Next,
               StringRef Code) const override {
    const StringRef File = textAround(P, Next);
    const unsigned Begin = Next.Text.Begin.Offset;
    if (!standsAlone(File, Next))
      return {};

    return {{{Next.Text.Begin.File, startWithComments(File, Next)},
             0,
             (indentationAt(File, Begin) + Code + lineEndingBefore(File, Begin))
                 .str()}};
  }

  Edits after(const Program &P, const Statement &Previous,
              StringRef Code) const override {
    const StringRef File = textAround(P, Previous);
    const auto [Id, Begin] = Previous.Text.Begin;
    if (!standsAlone(File, Previous) || !endsItsLine(File, Previous))
      return {};
    return {{{Id, unsigned(endOfLine(File, Previous.Text.End))},
             0,
             (lineEndingBefore(File, Begin) + indentationAt(File, Begin) + Code)
                 .str()}};
  }

  Edits guardFunction(const Program &P, const Function &F) const override {
    if (!F.Heading || F.GuardType.empty())
      return {};
    const StringRef File = P.Files[F.Heading.File].Text;
    return {{F.Heading, 0,
             ("@" + F.GuardType + lineEndingBefore(File, F.Heading.Offset) +
              indentationAt(File, F.Heading.Offset))
                 .str()}};
  }

  Edits guardSpan(const Program &P, const Function &F, const Statement &First,
                  const Statement &Last) const override {
    const StringRef File = textAround(P, First);
    const auto [Id, Begin] = First.Text.Begin;
    const StringRef Text = File.slice(Begin, Last.Text.End);
    // Indenting a string of several lines would change it.
    if (F.GuardType.empty() || !standsAlone(File, First) || !Last.Editable ||
        !endsItsLine(File, Last) || Text.contains("\"\"\"") ||
        Text.contains("'''") || Text.contains("\\\n") || Text.contains("\\\r"))
      return {};
    const StringRef Outer = indentationAt(File, Begin),
                    Step = Outer.contains('\t') ? "\t" : indentationStep(File);
    const unsigned Start = startWithComments(File, First);
    // As one replacement, it is seen to overlap a line that another fix adds.
    std::string Block =
        (Outer + "with " + F.GuardType + ":" + lineEndingBefore(File, Begin))
            .str();
    for (size_t Line = Start; Line < Last.Text.End;
         Line = startOfNextLine(File, Line)) {
      const StringRef Whole = File.slice(
          Line, std::min<size_t>(startOfNextLine(File, Line), Last.Text.End));
      Block += (Twine(Whole.trim().empty() ? "" : Step) + Whole).str();
    }
    return {{{Id, Start}, Last.Text.End - Start, std::move(Block)}};
  }

  StringRef exitHandler() const override { return "a 'finally' clause"; }
  StringRef detachHazard() const override {
    return "the value is not shown to be a tensor";
  }

  std::string detach(StringRef Name, bool MayBeEmpty) const override {
    return (Name + " = " + Name + ".detach()").str() +
           (MayBeEmpty ? " if " + Name.str() + " is not None else None" : "");
  }

  std::string releaseAnyway(const Name &N) const override {
    return StringRef(N.Release).starts_with("del ") ? N.Text + " = None"
                                                    : N.Release;
  }
};

} // namespace

const Speller &Speller::python() {
  static const PythonSpeller Instance;
  return Instance;
}

} // namespace tensorlife
