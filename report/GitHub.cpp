//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the results as the workflow commands that GitHub Actions turns into
/// annotations.
///
//===----------------------------------------------------------------------===//

#include "report/Formats.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tensorlife;

/// Keeps \p Text from ending its command or starting another.
static std::string escaped(StringRef Text, StringRef Special = "%\r\n") {
  std::string Result;
  for (const char C : toUTF8(Text))
    if (Special.contains(C))
      Result += "%" + toHex(StringRef(&C, 1));
    else
      Result += C;
  return Result;
}

namespace {

struct Annotation {
  StringRef Level, Title;
  std::string Text;
  StringRef Path;
  unsigned Line = 0, Column = 0;

  void placeAt(unsigned Offset, SourceTexts &Texts) {
    const LineAndColumn Place = Texts.locate(Path, Offset);
    Line = Place.Line;
    Column = Place.UTF16Column;
  }
  void print(StringRef Root, raw_ostream &OS) const;
};

} // namespace

void Annotation::print(StringRef Root, raw_ostream &OS) const {
  OS << "::" << Level << ' ';
  if (!Path.empty())
    OS << "file=" << escaped(pathInProject(Root, Path), "%\r\n:,") << ',';
  if (Line)
    OS << "line=" << Line << ',';
  if (Column)
    OS << "col=" << Column << ',';
  OS << "title=" << Title << "::" << escaped(Text) << '\n';
}

void tensorlife::writeGitHub(const Results &All, SourceTexts &Texts,
                             raw_ostream &OS) {
  for (const Problem &P : All.Problems) {
    Annotation A{P.IsError ? "error" : "warning", P.title(), P.Text, P.Path};
    if (P.Offset)
      A.placeAt(*P.Offset, Texts);
    A.print(All.Root, OS);
  }

  // The job's log shows only the text, so that names the places too.
  auto LineOf = [&](const Remark &R, StringRef Label) {
    return (pathInProject(All.Root, R.At.Path) + ":" +
            Twine(Texts.locate(R.At.Path, R.At.Offset).Line) + ": " + Label +
            R.Text)
        .str();
  };
  for (const Result &R : All.Findings) {
    const Remark &Message = R.Detail.Message;
    Annotation A{R.level("notice", "warning", "error"), R.Detail.Check,
                 LineOf(Message, ""), Message.At.Path};
    A.placeAt(Message.At.Offset, Texts);
    for (const Remark &Note : R.Detail.Notes)
      A.Text += "\n" + LineOf(Note, "note: ");
    if (R.Cost)
      A.Text += "\n" + describe(*R.Cost);
    A.print(All.Root, OS);
  }

  if (All.Unexplained)
    for (const UnexplainedGrowth &G : *All.Unexplained)
      Annotation{"notice", "tensorlife-growth", describe(G), G.File, G.Line}
          .print(All.Root, OS);
}
