//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the results as Markdown, for the summary page of a job on GitHub.
///
//===----------------------------------------------------------------------===//

#include "report/Formats.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tensorlife;

/// GitHub drops a step's whole summary if it has more than 1 MiB.
static constexpr uint64_t SizeLimit = 1'000'000;

/// Keeps \p Text from being read as markup, or from ending its cell.
static std::string escaped(StringRef Text) {
  std::string Result;
  for (const char C : toUTF8(Text)) {
    if (StringRef(R"(\`*_~[]<>|&$@#)").contains(C))
      Result += '\\';
    Result += isSpace(C) ? ' ' : C;
  }
  return Result;
}

static std::string placeOf(StringRef Path, std::optional<unsigned> Offset,
                           StringRef Root, SourceTexts &Texts) {
  const std::string Name = escaped(pathInProject(Root, Path));
  return Offset ? Name + ':' + utostr(Texts.locate(Path, *Offset).Line) : Name;
}

void tensorlife::writeJobSummary(const Results &All, SourceTexts &Texts,
                                 raw_ostream &OS) {
  OS << "### tensorlife: " << counted(All.Findings.size(), "finding") << " in "
     << counted(All.Checked, "checked file") << "\n\n";
  if (!All.isComplete())
    OS << "**Part of the code was not checked.**\n\n";
  if (All.Findings.empty() && All.Problems.empty())
    return;

  OS << "| Place | Weight | Check | Message |\n|---|---|---|---|\n";
  size_t LeftOut = 0;
  auto AddRow = [&](std::initializer_list<StringRef> Cells) {
    const std::string Row = "| " + join(Cells, " | ") + " |\n";
    if (LeftOut || OS.tell() + Row.size() > SizeLimit)
      ++LeftOut;
    else
      OS << Row;
  };
  for (const Result &R : All.Findings) {
    const Remark &Message = R.Detail.Message;
    AddRow({placeOf(Message.At.Path, Message.At.Offset, All.Root, Texts),
            spell(R.Detail.Weighs), R.Detail.Check,
            escaped(Message.Text + (R.Cost ? "; " + describe(*R.Cost) : ""))});
  }
  for (const Problem &P : All.Problems)
    AddRow({placeOf(P.Path, P.Offset, All.Root, Texts), "", P.title(),
            escaped(P.Text)});
  OS << '\n';
  if (LeftOut)
    OS << "The job's log has " << LeftOut << " more that do not fit here.\n\n";
}
