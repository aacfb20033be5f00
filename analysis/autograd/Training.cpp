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

#include "analysis/autograd/Training.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace tensorlife {

Training::Training(const Expansion &Flow, ArrayRef<StepId> Order) : Flow(Flow) {
  BitVector Reached(Flow.Steps.size());
  for (const StepId S : Order) {
    const Instruction &I = Flow.instruction(S);
    Reached.set(S.index());
    IsPossible |= I.trains();
    if (I.isBackward())
      Flow.addFramesAround(S, Backward);
    else if (I.isUse(UseKind::Optimize))
      Optimizing.insert(Flow[S].Frame);
  }
  for (const StepId S : Flow.Steps.ids())
    if (!Reached.test(S.index()) && Flow.instruction(S).isBackward())
      UnderOtherFlags.insert(&Flow.function(S));
}

bool Training::awaitsUnseenPass(StepId S) const {
  return any_of(Optimizing, [&](FrameId F) {
    return !runsBackward(F) && Flow.liftTo(S, F);
  });
}

bool Training::isRuledOut() const {
  const ProgramTraits &Project = Flow.P.Traits;
  if (Project.UnseenMayTrain ||
      any_of(Flow.Steps, [](const Step &S) { return S.I->wantsGradient(); }))
    return false;

  // A project may hold many programs, so a main() answers for itself. A
  // subcommand is only a part of one.
  if (Project.OnlyServes &&
      !(Flow.runsMain() && Flow.Frames[FrameId(1)].F->Spelling == "main"))
    return true;
  return Flow.runsMain() &&
         (Project.OnlyServes || (Project.IsWhole && Flow.Unfollowed.empty())) &&
         any_of(Flow.Steps,
                [](const Step &S) { return S.I->isUse(UseKind::Evaluate); });
}

} // namespace tensorlife
