//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the files that flags such as --html name, and replaces no others.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMMANDS_EXPORTS_H
#define TENSORLIFE_TOOLS_TRACE_COMMANDS_EXPORTS_H

#include "tools/trace/findings/Report.h"
#include <iosfwd>

namespace tensorlife::trace {

struct ExportFormat {
  /// As in "a page".
  std::string_view Noun;
  void (*Write)(const Report &, std::ostream &);
  bool (*StartsLike)(std::string_view);
};

struct Export {
  std::string Path;
  const ExportFormat *Format;
};

/// Refuses an export that cannot be written, or would replace a file of another
/// kind, another export, or one of \p Traces.
std::optional<Error> checkExports(const std::vector<Export> &Exports,
                                  const std::vector<std::string> &Traces);

/// A file is replaced whole or not at all. A pipe, a terminal or one of the
/// process's own descriptors is written to as it is.
std::optional<Error> writeExport(const Export &Wanted, const Report &Whole);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_EXPORTS_H
