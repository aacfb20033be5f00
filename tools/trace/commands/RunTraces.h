//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The place where one run's traces go, which other runs may share.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMMANDS_RUNTRACES_H
#define TENSORLIFE_TOOLS_TRACE_COMMANDS_RUNTRACES_H

#include "tools/trace/Support.h"
#include "tools/trace/commands/LocalSocket.h"
#include <set>
#include <vector>

namespace tensorlife::trace {

class RunTraces {
public:
  /// \p Given is a file or a folder, or empty for a temporary folder. A file is
  /// replaced, with the other traces of its run. A folder is added to.
  std::optional<Error> prepare(const std::string &Given, uint32_t ThisRun);

  /// An absolute path.
  const std::string &target() const { return Target; }
  std::string folder() const;

  /// Notes a file that one of the run's processes has named as its trace.
  void claim(const std::string &File);
  /// This run's traces, and a message for each that another run has replaced.
  std::vector<std::string> collect(std::vector<std::string> &Gaps) const;

  /// Removes the earlier run's traces, or puts them back.
  void dropEarlier();
  void restoreEarlier();

private:
  std::optional<Error> setEarlierAside();
  std::string asideName(size_t Index) const;

  std::string Target;
  uint32_t Run = 0;
  LocalSocket Lock;
  std::set<std::string> Claimed, Present;
  std::vector<std::string> SetAside;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_RUNTRACES_H
