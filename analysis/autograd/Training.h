//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Whether the code of a context trains.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_TRAINING_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_TRAINING_H

#include "analysis/calls/Expansion.h"

namespace tensorlife {

/// The answers run from proof that code trains to proof that it can't. What
/// holds for the program as a whole comes from its traits.
class Training {
public:
  Training(const Expansion &Flow, llvm::ArrayRef<StepId> Order);

  /// Whether the function in \p F calls backward(), itself or through a callee.
  bool runsBackward(FrameId F) const { return Backward.contains(F); }
  bool runsBackward() const { return !Backward.empty(); }
  /// Whether \p S is under a function that steps an optimizer, with no backward
  /// pass in sight.
  bool awaitsUnseenPass(StepId S) const;
  /// Whether a pass or an optimizer runs, or unknown code gets a model.
  bool isPossible() const { return IsPossible; }
  /// The functions with a pass that only other arguments would get to.
  llvm::ArrayRef<const Function *> underOtherFlags() const {
    return UnderOtherFlags.getArrayRef();
  }
  /// Whether no code of the project trains, here or in any other context.
  bool isAbsentFromProject() const {
    return Flow.P.Traits.IsWhole && !Flow.P.Traits.Trains;
  }
  /// Whether this is part of a program that calls eval(), and in which nothing
  /// asks for a gradient.
  bool isRuledOut() const;

private:
  const Expansion &Flow;
  llvm::DenseSet<FrameId> Backward;
  llvm::SmallSetVector<FrameId, 2> Optimizing;
  llvm::SmallSetVector<const Function *, 2> UnderOtherFlags;
  bool IsPossible = false;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_TRAINING_H
