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
#include <functional>
#include <vector>

namespace tensorlife::trace {

struct ChildWatch {
  /// OnInput is called whenever this descriptor can be read.
  int Input;
  std::function<void()> OnInput;
  /// Whether a process of this name may outlive the program.
  std::function<bool(const std::string &)> MayStay;
};

struct Straggler {
  int Pid;
  std::string Name;
};

struct ChildEnd {
  /// As waitpid gives it.
  int Status;
  /// The errno if the program could not be started.
  int StartError;
  /// The program's descendants that are still running.
  std::vector<Straggler> Stragglers = {};
};

/// The program inherits the streams and the environment, and gets the signals
/// that are sent to this process. Its descendants get a few seconds to follow
/// it when it ends.
ChildEnd runChild(const std::vector<std::string> &Words,
                  const ChildWatch &Watch);

/// Ends this process by the signal that ended the child.
[[noreturn]] void dieBySignal(int Signal);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_CHILD_H
