//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds where a line of C++, of Python or of a notebook can take a comment.
///
//===----------------------------------------------------------------------===//

#include "project/fixes/Suppression.h"
#include "support/SourceNames.h"
#include "llvm/ADT/StringExtras.h"
#include <map>
#include <set>

using namespace llvm;
using namespace tensorlife;

/// In a notebook a line ends at an escape, or with its string.
static size_t endOfLine(StringRef Text, const Position &At) {
  if (!isNotebook(At.Path))
    return std::min(Text.find_first_of("\r\n", At.Offset), Text.size());
  size_t End = At.Offset;
  while (End < Text.size() && Text[End] != '"' &&
         Text.substr(End, 2) != "\\n" && Text.substr(End, 2) != "\\r")
    End += Text[End] == '\\' ? 2 : 1;
  return std::min(End, Text.size());
}

/// Whether a line that ends \p Before may go on, or be inside a string.
static bool runsOn(StringRef Path, StringRef Before) {
  if (Before.ends_with("\\"))
    return true;
  if (!isPythonFile(Path))
    return Before.substr(Before.find_last_of("\r\n") + 1).contains("R\"");
  return Before.count(isNotebook(Path) ? R"(\"\"\")" : R"(""")") % 2 ||
         Before.count("'''") % 2;
}

void tensorlife::suppressInstead(Reports &Found, SourceTexts &Texts) {
  auto EndOf = [&](const Report &R) {
    const Position &At = R.Message.At;
    return std::pair(StringRef(At.Path),
                     unsigned(endOfLine(Texts.textOf(At.Path), At)));
  };
  std::map<std::pair<StringRef, unsigned>, std::set<StringRef>> ChecksByLine;
  for (const Report &R : Found)
    ChecksByLine[EndOf(R)].insert(R.Check);
  for (Report &R : Found) {
    const auto [Path, End] = EndOf(R);
    R.Notes.clear();
    R.Message.Edits.clear();
    if (!runsOn(Path, Texts.textOf(Path).take_front(End)))
      R.Message.Edits.push_back(
          {{Path.str(), End},
           0,
           (isPythonFile(Path) ? "  # NOLINT(" : " // NOLINT(") +
               join(ChecksByLine[{Path, End}], ", ") + ")"});
  }
}
