//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs each stage of the pipeline in a process of its own.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_PROCESSES_H
#define TENSORLIFE_TRAINER_PROCESSES_H

#include <functional>
#include <string>

namespace trainer {

struct Stage {
  int Index = 0, Count = 1;
  /// The file through which the stages find each other.
  std::string Rendezvous;

  bool isFirst() const { return Index == 0; }
  bool isLast() const { return Index == Count - 1; }
};

/// Returns what \p Body returns, or prints what it throws and returns 1.
int reportErrors(const std::function<int()> &Body);

/// Returns the exit status. If one stage fails, or this process is killed, all
/// stages end. Call it before libtorch has started any thread.
int runStages(int Count, const std::function<void(const Stage &)> &Body);

} // namespace trainer

#endif // TENSORLIFE_TRAINER_PROCESSES_H
