//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs a program as if nothing stood between it and the user.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMMANDS_CHILD_H
#define TENSORLIFE_TOOLS_TRACE_COMMANDS_CHILD_H

#include "tools/trace/Support.h"
#include <vector>

namespace tensorlife::trace {

struct ChildEnd {
  /// As waitpid gives it.
  int Status;
  /// The errno if the program could not be started.
  int StartError;
};

/// The program inherits the streams and the environment, and gets the signals
/// that are sent to this process.
ChildEnd runChild(const std::vector<std::string> &Words);

/// Ends this process by the signal that ended the child.
[[noreturn]] void dieBySignal(int Signal);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_CHILD_H
