//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Shows a text that changes.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMMANDS_SCREEN_H
#define TENSORLIFE_TOOLS_TRACE_COMMANDS_SCREEN_H

#include <string>

namespace tensorlife::trace {

/// On a terminal, each text replaces the last. Elsewhere it follows it. The
/// terminal is left in no special mode, so the process may die at any time.
class Screen {
public:
  /// Writes to standard output. Returns false if that fails.
  bool show(const std::string &Text);
  /// Takes the last text off a terminal.
  void clear();

private:
  std::string Shown;
  size_t RowsTaken = 0;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_SCREEN_H
