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

#include "checks/Fixes.h"

using namespace llvm;

namespace tensorlife {

static size_t startOfLine(StringRef File, size_t Offset) {
  return File.take_front(Offset).rfind('\n') + 1;
}

static StringRef indentationAt(StringRef File, size_t Offset) {
  return File.substr(startOfLine(File, Offset)).take_while([](char C) {
    return C == ' ' || C == '\t';
  });
}

/// A loop's pragma is part of the statement, but is not indented with it.
static StringRef indentationOf(StringRef File, const Statement &S) {
  size_t Offset = S.Text.Begin.Offset;
  while (File.substr(Offset).ltrim().starts_with("#") &&
         File.find('\n', Offset) < S.Text.End)
    Offset = File.find('\n', Offset) + 1;
  return indentationAt(File, Offset);
}

static bool startsItsLine(StringRef File, size_t Offset) {
  return startOfLine(File, Offset) + indentationAt(File, Offset).size() ==
         Offset;
}

static StringRef lineEndingBefore(StringRef File, size_t Offset) {
  return File.take_front(startOfLine(File, Offset)).ends_with("\r\n") ? "\r\n"
                                                                      : "\n";
}

/// Comments and pragmas just above a statement belong to it.
static size_t startOfPreamble(StringRef File, const Statement &S) {
  size_t Start = startOfLine(File, S.Text.Begin.Offset);
  size_t InComment = 0;
  while (Start != 0) {
    const size_t Above = startOfLine(File, Start - 1);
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

Edits insertBefore(const Program &P, const Statement &Next, StringRef Code) {
  if (!Next.Editable || Code.empty())
    return {};
  const FileId Id = Next.Text.Begin.File;
  const StringRef File = P.Files[Id].Text;
  const unsigned Begin = Next.Text.Begin.Offset, End = Next.Text.End;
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
  const StringRef Rest = File.substr(End).take_until(
      [](char C) { return C == '\r' || C == '\n'; });
  const bool OnlyAComment =
      Rest.trim().empty() || Rest.ltrim().starts_with("//");
  Result.push_back({{Id, Next.PreviousEnd}, 0, " {"});
  Result.push_back(
      {{Id, End + static_cast<unsigned>(OnlyAComment ? Rest.size() : 0)},
       0,
       (Newline + indentationAt(File, Next.HeaderStart) + "}").str()});
  return Result;
}

Edit removeStatement(const Program &P, const Statement &Old) {
  const StringRef File = P.Files[Old.Text.Begin.File].Text;
  size_t Begin = Old.Text.Begin.Offset, End = Old.Text.End;
  const size_t EndOfLine = File.find('\n', End);
  if (startsItsLine(File, Begin) && EndOfLine != StringRef::npos &&
      File.slice(End, EndOfLine).trim().empty()) {
    Begin = startOfLine(File, Begin);
    End = EndOfLine + 1;
  }
  return {{Old.Text.Begin.File, static_cast<unsigned>(Begin)},
          static_cast<unsigned>(End - Begin),
          ""};
}

} // namespace tensorlife
