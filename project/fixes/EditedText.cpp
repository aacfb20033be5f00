//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Applies edits, and takes a patch's hunks from the lines that they touch.
///
//===----------------------------------------------------------------------===//

#include "project/fixes/EditedText.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;
using namespace tensorlife;
using clang::tooling::Replacement;
using clang::tooling::Replacements;

static unsigned endOf(const Replacement &Edit) {
  return Edit.getOffset() + Edit.getLength();
}

/// Two insertions at one place do not conflict: two containers often die after
/// the same statement. tooling::Replacements would reject them.
bool EditedText::conflictsWith(const Replacement &Edit) const {
  return any_of(Edits, [&](const Replacement &Other) {
    return !(Edit == Other) && Edit.getOffset() < endOf(Other) &&
           Other.getOffset() < endOf(Edit);
  });
}

void EditedText::add(const Replacement &Edit) {
  auto IsEarlier = [](const Replacement &A, const Replacement &B) {
    return std::pair(A.getOffset(), A.getLength()) <
           std::pair(B.getOffset(), B.getLength());
  };
  if (!is_contained(Edits, Edit))
    Edits.insert(upper_bound(Edits, Edit, IsEarlier), Edit);
}

/// Returns what \p Edits make of \p Text from \p Begin on.
static std::string applyEdits(StringRef Text, size_t Begin,
                              ArrayRef<Replacement> Edits) {
  std::string Result;
  for (const Replacement &Edit : Edits) {
    Result += Text.slice(Begin, Edit.getOffset());
    Result += Edit.getReplacementText();
    Begin = endOf(Edit);
  }
  Result += Text.substr(Begin);
  return Result;
}

std::string EditedText::result() const {
  const std::vector<Replacement> Earlier(Settled.begin(), Settled.end());
  return applyEdits(applyEdits(Original, 0, Earlier), 0, Edits);
}

Replacements EditedText::pending() const {
  Replacements All;
  // From the back, so that the earlier offsets stay true.
  for (const Replacement &Edit : reverse(Edits))
    All = All.merge(Replacements(Edit));
  return All;
}

void EditedText::settle() {
  Settled = Settled.merge(pending());
  Edits.clear();
}

unsigned EditedText::shifted(unsigned Offset) const {
  unsigned Result = Offset;
  for (const Replacement &Edit : Edits)
    if (endOf(Edit) <= Offset)
      Result += Edit.getReplacementText().size() - Edit.getLength();
  return Result;
}

/// Each line keeps its newline, which the last may lack.
static std::vector<std::string> splitLines(StringRef Text) {
  std::vector<std::string> Lines;
  for (; !Text.empty(); Text = Text.drop_front(Lines.back().size()))
    Lines.emplace_back(Text.take_front(Text.split('\n').first.size() + 1));
  return Lines;
}

namespace {

/// Replaces the lines from \c Begin up to \c End, counted from zero.
struct LineChange {
  size_t Begin, End;
  std::vector<std::string> NewLines;
};

} // namespace

static std::vector<LineChange> changedLines(StringRef Text,
                                            ArrayRef<Replacement> Edits) {
  auto EndOfLine = [&](size_t Offset) {
    return std::min(Text.find('\n', Offset), Text.size() - 1) + 1;
  };
  std::vector<LineChange> Changes;
  while (!Edits.empty()) {
    const StringRef Before = Text.take_front(Edits.front().getOffset());
    const size_t Begin = Before.rfind('\n') + 1;
    size_t End = EndOfLine(Before.size()), Count = 0;
    // Edits on neighbouring lines read better as one change.
    while (Count != Edits.size() &&
           (Edits[Count].getOffset() < EndOfLine(End) || End == Text.size()))
      End = EndOfLine(endOf(Edits[Count++]));

    const std::vector<std::string> OldLines =
        splitLines(Text.slice(Begin, End));
    const std::vector<std::string> NewLines = splitLines(
        applyEdits(Text.take_front(End), Begin, Edits.take_front(Count)));
    Edits = Edits.drop_front(Count);

    ArrayRef<std::string> Old = OldLines, New = NewLines;
    size_t First = Before.count('\n');
    for (; !Old.empty() && !New.empty() && Old.front() == New.front(); ++First)
      Old = Old.drop_front(), New = New.drop_front();
    while (!Old.empty() && !New.empty() && Old.back() == New.back())
      Old = Old.drop_back(), New = New.drop_back();
    if (!Old.empty() || !New.empty())
      Changes.push_back({First, First + Old.size(), New.vec()});
  }
  return Changes;
}

/// Spells a name as both git and patch read it.
static void printName(const std::string &Name, raw_ostream &OS) {
  auto IsSpecial = [](unsigned char C) {
    return C < ' ' || C == '"' || C == '\\';
  };
  if (none_of(Name, IsSpecial)) {
    OS << Name << (is_contained(Name, ' ') ? "\t\n" : "\n");
    return;
  }
  OS << '"';
  for (const char C : Name)
    if (IsSpecial(C))
      OS << format("\\%03o", C);
    else
      OS << C;
  OS << "\"\n";
}

static void printLines(char Mark, ArrayRef<std::string> Lines,
                       raw_ostream &OS) {
  for (const std::string &Line : Lines)
    OS << Mark << Line
       << (Line.back() == '\n' ? "" : "\n\\ No newline at end of file\n");
}

static constexpr size_t ContextLines = 3;

/// \p Growth is how many lines the hunks so far have added.
static void printHunk(ArrayRef<std::string> Lines, ArrayRef<LineChange> Changes,
                      ptrdiff_t &Growth, raw_ostream &OS) {
  const size_t Begin =
      std::max(Changes.front().Begin, ContextLines) - ContextLines;
  const size_t End = std::min(Changes.back().End + ContextLines, Lines.size());
  const size_t OldSize = End - Begin;
  size_t NewSize = OldSize;
  for (const LineChange &Change : Changes)
    NewSize += Change.NewLines.size() - (Change.End - Change.Begin);
  // An empty range is named by the line before it.
  OS << "@@ -" << Begin + (OldSize != 0) << ',' << OldSize << " +"
     << Begin + Growth + (NewSize != 0) << ',' << NewSize << " @@\n";
  Growth += NewSize - OldSize;

  size_t Next = Begin;
  for (const LineChange &Change : Changes) {
    printLines(' ', Lines.slice(Next, Change.Begin - Next), OS);
    printLines('-', Lines.slice(Change.Begin, Change.End - Change.Begin), OS);
    printLines('+', Change.NewLines, OS);
    Next = Change.End;
  }
  printLines(' ', Lines.slice(Next, End - Next), OS);
}

void EditedText::printPatch(StringRef Name, raw_ostream &OS) const {
  const Replacements All = Settled.merge(pending());
  const std::vector<LineChange> Changes =
      changedLines(Original, std::vector<Replacement>(All.begin(), All.end()));
  if (Changes.empty())
    return;
  printName(("a/" + Name).str(), OS << "--- ");
  printName(("b/" + Name).str(), OS << "+++ ");

  const std::vector<std::string> Lines = splitLines(Original);
  ptrdiff_t Growth = 0;
  for (ArrayRef<LineChange> Rest = Changes; !Rest.empty();) {
    size_t Count = 1;
    while (Count != Rest.size() &&
           Rest[Count].Begin - Rest[Count - 1].End <= 2 * ContextLines)
      ++Count;
    printHunk(Lines, Rest.take_front(Count), Growth, OS);
    Rest = Rest.drop_front(Count);
  }
}
