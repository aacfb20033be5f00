//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The conditions for running a step with autograd switched off.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPAIR_GUARD_H
#define TENSORLIFE_REPAIR_GUARD_H

#include "analysis/autograd/WastedGraphs.h"
#include "repair/Conditions.h"

namespace tensorlife {

class GuardConditions {
public:
  explicit GuardConditions(const Context &Ctx);

  Proof proveFor(StepId S) const;

  /// The steps that must run under the same guard as \p S: libtorch refuses a
  /// view that was made with autograd off once it or its base is changed.
  llvm::SmallVector<StepId, 2> companionsOf(StepId S) const;

private:
  void findRecorders();
  void findCachedCasts();
  bool records(ValueId V) const;
  bool mayGoStale(ValueId View) const;
  Proof proveForCode(StepId S) const;
  Proof proveForValue(ValueId V) const;
  Proof proveNoCastIsReused(StepId S) const;
  Proof proveNoOperandIsRewritten(StepId S) const;

  const Context &Ctx;
  const WastedGraphs Wasted;
  llvm::BitVector
      MayRecord; ///< The values that are not shown to be free of a graph.
  /// The steps that may run under autocast, with its cache kept for later work.
  llvm::BitVector CachesCasts;
  const llvm::MapVector<ValueId, Proof> BehindLoans;
  const Proof OneStream;
  StepId Destructor; ///< One that is not followed, and may run at any time.
  mutable llvm::DenseMap<const Function *, Proof> OtherBuilds; ///< On demand.
};

} // namespace tensorlife

#endif // TENSORLIFE_REPAIR_GUARD_H
