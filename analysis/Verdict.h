//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What is remembered of a context once it has been dropped.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_VERDICT_H
#define TENSORLIFE_ANALYSIS_VERDICT_H

#include "analysis/Context.h"
#include "support/Fields.h"

namespace tensorlife {

/// How far an expansion gets.
struct Reach {
  static Reach of(const Expansion &Flow);

  std::vector<FunctionId> Expanded, Unfollowed;
  std::vector<FunctionId> Closures; ///< Those that it makes, called or not.
};

struct Verdict {
  static Verdict on(const Context &Ctx, bool IsSuspect);

  Reach Runs;
  /// Those that it hands to a library with no guard around.
  std::vector<FunctionId> Callbacks;
  /// Those that it calls with autograd on, and does not expand.
  std::vector<FunctionId> Recording;
  /// Those with a loop in which it cuts a call off.
  std::vector<FunctionId> Cramped;
  FunctionId OverLimit;     ///< The first one that is cut off for size.
  bool IsAbandoned = false; ///< That is the driver's own callee.
  bool IsSuspect = false;
};

TENSORLIFE_FIELDS(Reach, Expanded, Unfollowed, Closures)
TENSORLIFE_FIELDS(Verdict, Runs, Callbacks, Recording, Cramped, OverLimit,
                  IsAbandoned, IsSuspect)

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_VERDICT_H
