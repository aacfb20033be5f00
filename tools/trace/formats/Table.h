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

#ifndef TENSORLIFE_TOOLS_TRACE_FORMATS_TABLE_H
#define TENSORLIFE_TOOLS_TRACE_FORMATS_TABLE_H

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace tensorlife::trace {

using Table = std::vector<std::vector<std::string>>;

/// No row may be longer than the first. An empty line follows the last.
void writeTable(const Table &Rows, std::ostream &Out,
                std::string_view Indent = "");

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FORMATS_TABLE_H
