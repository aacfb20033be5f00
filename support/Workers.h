//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs tasks in processes of their own, so that one may crash or hang.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_WORKERS_H
#define TENSORLIFE_SUPPORT_WORKERS_H

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/Support/Error.h"
#include <chrono>
#include <deque>
#include <list>
#include <string>

namespace tensorlife {

class Workers {
public:
  /// Runs in a copy of this process, and returns the bytes to send back.
  using Work = llvm::unique_function<std::string()>;
  /// Runs in this process, and may add tasks. An error says what befell the
  /// worker, such as "crashed (Aborted)".
  using Completion = llvm::unique_function<void(llvm::Expected<std::string>)>;

  /// A \p Timeout of zero means none.
  Workers(unsigned Count, std::chrono::seconds Timeout)
      : Count(Count), Timeout(Timeout) {}

  void add(Work Run, Completion Done);
  /// Adds a task that others wait for, ahead of the rest.
  void addFirst(Work Run, Completion Done);

  /// Returns when no task is left.
  void run();

private:
  using Clock = std::chrono::steady_clock;

  struct Task {
    Work Run;
    Completion Done;
  };
  struct Process {
    Completion Done;
    int Id;
    int Pipe;
    Clock::time_point Started;
    std::string Output;
  };

  void start(Task Next);
  void receive();
  llvm::Expected<std::string> reap(Process &Worker, bool IsOverdue);

  unsigned Count;
  std::chrono::seconds Timeout;
  std::deque<Task> Waiting;
  std::list<Process> Running;
};

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_WORKERS_H
