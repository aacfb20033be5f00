//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A step that another has to undo, such as an allocation and its free.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CALLS_PAIRING_H
#define TENSORLIFE_ANALYSIS_CALLS_PAIRING_H

#include "analysis/calls/Conditions.h"

namespace tensorlife {

/// We don't evaluate conditions, so this decides which branches to trust: in
/// `if (big) alloc(); ... if (big) free();` no path skips the free.
class Pairing {
public:
  Pairing(const Context &Ctx, StepId Start, llvm::ArrayRef<StepId> Undoers);

  /// Whether a path that gets to \p S counts as having undone the start.
  bool isSettledAt(StepId S) const;

  /// Whether a destructor undoes it, which also runs when an exception passes.
  bool isUndoneByDestructor() const { return ByDestructor; }

private:
  const Context &Ctx;
  llvm::DenseSet<StepId> Settled;
  llvm::DenseSet<const Statement *> AroundStart;
  Conditions Deciding; ///< What those test.
  bool ByDestructor = false;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CALLS_PAIRING_H
