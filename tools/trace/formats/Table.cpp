//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Sets text in columns.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/formats/Table.h"
#include <ostream>

using namespace tensorlife;

void trace::writeTable(const Table &Rows, std::ostream &Out,
                       std::string_view Indent) {
  std::vector<size_t> Widths(Rows.front().size());
  for (const std::vector<std::string> &Row : Rows)
    for (size_t I = 0; I < Row.size(); ++I)
      Widths[I] = std::max(Widths[I], Row[I].size());
  for (const std::vector<std::string> &Row : Rows) {
    std::string Line(Indent);
    for (size_t I = 0; I < Row.size(); ++I)
      Line += Row[I] + std::string(Widths[I] + 2 - Row[I].size(), ' ');
    Out << Line.substr(0, Line.find_last_not_of(' ') + 1) << '\n';
  }
  Out << '\n';
}
