//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes a report for a terminal, in the form of a compiler's messages.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/formats/Formats.h"
#include "tools/trace/formats/Table.h"
#include "tools/trace/formats/Wording.h"
#include <ostream>

using namespace tensorlife;
using namespace tensorlife::trace;

static void writeGroups(const std::vector<FindingGroup> &Groups,
                        const Report &Whole, std::ostream &Out) {
  for (const FindingGroup &Group : Groups) {
    auto [Owner, Found] = Group.front();
    Out << Owner->Symbols.line(Found->Stack).location() << ": "
        << (Found->IsNote ? "note" : nameOf(Found->Kind)) << ": "
        << Found->Message << '\n';
    for (const std::string &Detail : detailsOf(Group, Whole))
      Out << "    " << Detail << '\n';
    Out << '\n';
  }
}

void trace::writeText(const Report &Whole, std::ostream &Out) {
  for (const std::vector<std::string> &Lines : headlines(Whole)) {
    for (const std::string &Line : Lines)
      Out << (&Line == Lines.data() ? "tensorlife: " : "    ") << Line << '\n';
    Out << '\n';
  }
  writeGroups(Whole.groups(), Whole, Out);
  writeGroups(Whole.noteGroups(), Whole, Out);
  if (std::vector<std::vector<std::string>> Rows = processTable(Whole);
      Rows.size() > 1)
    writeTable(Rows, Out);
  for (const std::string &Note : collectorNotes(Whole))
    Out << "tensorlife: note: " << Note << '\n';
  for (const std::string &Warning : Whole.warnings())
    Out << "tensorlife: warning: " << Warning << '\n';
  for (const std::string &Gap : Whole.gaps())
    Out << "tensorlife: error: " << Gap << '\n';
  Out << "tensorlife: " << Whole.summary() << '\n';
}
