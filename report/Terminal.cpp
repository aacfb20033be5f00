//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the results for a person to read: in full, a line each, or counted.
///
//===----------------------------------------------------------------------===//

#include "report/Formats.h"
#include "support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"
#include <map>

using namespace llvm;
using namespace tensorlife;

/// Keeps the user's \p Text from steering the terminal, or from flooding it.
static std::string printable(StringRef Text, size_t Limit = StringRef::npos) {
  const std::string Valid = toUTF8(Text.take_front(Limit));
  std::string Result;
  for (size_t At = 0; At != Valid.size(); ++At) {
    const unsigned char Byte = Valid[At];
    const bool IsWideControl = Byte == 0xC2 && uint8_t(Valid[At + 1]) < 0xA0;
    At += IsWideControl;
    if (IsWideControl || Byte == 0x7F || (Byte < ' ' && Byte != '\t'))
      Result += "\xEF\xBF\xBD";
    else
      Result += Valid[At];
  }
  return Text.size() > Limit ? Result + "..." : Result;
}

namespace {

/// A run of whole lines of a file, without the last one's end.
struct Lines {
  Lines(StringRef Text, size_t From, size_t To)
      : Begin(Text.take_front(From).find_last_of("\r\n") + 1),
        End(std::min(Text.find_first_of("\r\n", To), Text.size())) {}

  size_t Begin, End;
};

class Terminal {
public:
  Terminal(SourceTexts &Texts, raw_ostream &OS) : Texts(Texts), OS(OS) {}

  void printHeading(const Result &R);
  void printDetails(const Result &R);
  void printUnexplained(const Results &All);

private:
  static constexpr size_t WidthLimit = 200, HunkLimit = 8;

  std::string nameOf(StringRef Path) const {
    return printable(pathInProject(Folder, Path));
  }
  void printSide(char Sign, ArrayRef<StringRef> Side);
  void printHunk(StringRef Old, StringRef New);
  void printDiff(std::vector<TextEdit> Edits);

  SourceTexts &Texts;
  raw_ostream &OS;
  const std::string Folder = currentFolder();
};

} // namespace

void Terminal::printHeading(const Result &R) {
  const Position &At = R.Detail.Message.At;
  const LineAndColumn Place = Texts.locate(At.Path, At.Offset);
  WithColor(OS, raw_ostream::SAVEDCOLOR, /*Bold=*/true)
      << nameOf(At.Path) << ':' << Place.Line << ':' << Place.ByteColumn
      << ": ";
  (R.IsError ? WithColor::error(OS) : WithColor::warning(OS))
      << printable(R.Detail.Message.Text) << " [" << R.Detail.Check << "]\n";
}

void Terminal::printSide(char Sign, ArrayRef<StringRef> Side) {
  WithColor Tinted(OS, Sign == '-' ? raw_ostream::RED : raw_ostream::GREEN);
  for (const StringRef Line : Side.take_front(HunkLimit))
    OS << "      " << Sign << ' ' << printable(Line.rtrim(), WidthLimit)
       << '\n';
  if (Side.size() > HunkLimit)
    OS << "      " << Sign << " ...\n";
}

void Terminal::printHunk(StringRef OldText, StringRef NewText) {
  const SmallVector<StringRef> OldLines(split(OldText, '\n')),
      NewLines(split(NewText, '\n'));
  ArrayRef<StringRef> Old = OldLines, New = NewLines;
  while (!Old.empty() && !New.empty() &&
         Old.front().rtrim() == New.front().rtrim())
    Old = Old.drop_front(), New = New.drop_front();
  while (!Old.empty() && !New.empty() &&
         Old.back().rtrim() == New.back().rtrim())
    Old = Old.drop_back(), New = New.drop_back();
  printSide('-', Old);
  printSide('+', New);
}

/// Edits that share a line make one hunk.
void Terminal::printDiff(std::vector<TextEdit> Edits) {
  stable_sort(Edits, [](const TextEdit &A, const TextEdit &B) {
    return std::tie(A.At.Path, A.At.Offset) < std::tie(B.At.Path, B.At.Offset);
  });
  for (auto Next = Edits.begin(); Next != Edits.end();) {
    const StringRef Path = Next->At.Path, Text = Texts.textOf(Path);
    Lines Hunk(Text, Next->At.Offset, Next->At.Offset);
    std::string New;
    size_t Copied = Hunk.Begin;
    for (; Next != Edits.end() && Next->At.Path == Path &&
           Next->At.Offset <= Hunk.End;
         ++Next) {
      New += Text.slice(Copied, Next->At.Offset);
      New += Next->Text;
      Copied = Next->At.Offset + Next->Length;
      Hunk.End = Lines(Text, Copied, Copied).End;
    }
    printHunk(Text.slice(Hunk.Begin, Hunk.End),
              New + Text.slice(Copied, Hunk.End).str());
  }
}

void Terminal::printDetails(const Result &R) {
  const Position &At = R.Detail.Message.At;
  const StringRef Text = Texts.textOf(At.Path);
  const Lines Own(Text, At.Offset, At.Offset);
  OS << formatv("{0,5} | ", Texts.locate(At.Path, At.Offset).Line)
     << printable(Text.slice(Own.Begin, Own.End), WidthLimit) << '\n';
  for (const Remark &Note : R.Detail.Notes) {
    WithColor(OS, raw_ostream::CYAN)
        << "  "
        << (Note.At.Path == At.Path ? "line " : nameOf(Note.At.Path) + ":")
        << Texts.locate(Note.At.Path, Note.At.Offset).Line << ": ";
    OS << printable(Note.Text) << '\n';
    printDiff(Note.Edits);
  }
  OS << "  weight: " << spell(R.Detail.Weighs) << '\n';
  if (R.Cost)
    OS << "  " << printable(describe(*R.Cost)) << '\n';
  if (R.hasSafeFix()) {
    WithColor(OS, raw_ostream::CYAN) << "  --fix makes this change:\n";
    printDiff(R.Detail.Message.Edits);
  }
  OS << '\n';
}

void Terminal::printUnexplained(const Results &All) {
  if (All.Unexplained)
    for (const UnexplainedGrowth &Growth : *All.Unexplained)
      OS << nameOf(Growth.File)
         << (Growth.Line ? ":" + utostr(Growth.Line) : "")
         << ": note: " << printable(describe(Growth)) << '\n';
}

void tensorlife::writeFull(const Results &All, SourceTexts &Texts,
                           raw_ostream &OS) {
  Terminal Screen(Texts, OS);
  for (const Result &R : All.Findings) {
    Screen.printHeading(R);
    Screen.printDetails(R);
  }
  Screen.printUnexplained(All);
}

void tensorlife::writeConcise(const Results &All, SourceTexts &Texts,
                              raw_ostream &OS) {
  Terminal Screen(Texts, OS);
  for (const Result &R : All.Findings)
    Screen.printHeading(R);
  Screen.printUnexplained(All);
}

void tensorlife::writeStatistics(const Results &All, SourceTexts &,
                                 raw_ostream &OS) {
  struct Tally {
    unsigned Found = 0, Fixable = 0;
  };
  std::map<StringRef, Tally> ByCheck;
  for (const Result &R : All.Findings) {
    ++ByCheck[R.Detail.Check].Found;
    ByCheck[R.Detail.Check].Fixable += R.hasSafeFix();
  }
  std::vector<std::pair<StringRef, Tally>> Rows(ByCheck.begin(), ByCheck.end());
  stable_sort(Rows, [](const auto &A, const auto &B) {
    return A.second.Found > B.second.Found;
  });
  for (const auto &[Check, Count] : Rows) {
    OS << formatv("{0,5}  {1}", Count.Found, Check);
    if (Count.Fixable)
      OS << " (" << Count.Fixable << " with a safe fix)";
    OS << '\n';
  }
}
