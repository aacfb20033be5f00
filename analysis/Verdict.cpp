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

#include "analysis/Verdict.h"
#include "analysis/calls/CallGraph.h"
#include "analysis/calls/Callbacks.h"

using namespace llvm;

namespace tensorlife {

using FunctionsInOrder = SetVector<FunctionId, std::vector<FunctionId>>;

Reach Reach::of(const Expansion &Flow) {
  FunctionsInOrder Expanded, Closures;
  for (const FrameId F : drop_begin(Flow.Frames.ids()))
    if (!Flow.isSummary(F))
      Expanded.insert(Flow.Frames[F].Callee);
  for (const Step &S : Flow.Steps)
    if (S.I->Kind == Opcode::Closure && S.I->Callee)
      Closures.insert(S.I->Callee);
  return {Expanded.takeVector(), Flow.Unfollowed.getArrayRef(),
          Closures.takeVector()};
}

/// The frame of the innermost loop around \p Call, if that call is cut off and
/// the frame would have more room in a context of its own.
static FrameId crampedBy(const Context &Ctx, StepId Call) {
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Call);
  if (!Ctx.Flow.Unfollowed.contains(Ctx.Flow.instruction(Call).Callee) ||
      Loops.empty() || Ctx.isOverLayers(Loops[0]))
    return {};
  const FrameId Here = Ctx.Flow.Regions[Loops[0]].Frame;
  return Here.index() == 0 || Ctx.Flow.Frames[Here].F->IsMain ? FrameId()
                                                              : Here;
}

Verdict Verdict::on(const Context &Ctx, bool IsSuspect) {
  const Expansion &Flow = Ctx.Flow;
  const FunctionId Entry =
      CallGraph::onlyCalleeOf(Flow.P, *Flow.Frames[FrameId(0)].F);
  FunctionsInOrder Recording, Cramped;
  auto NoteCall = [&](StepId Call, ArrayRef<FunctionId> Callees) {
    if (Ctx.isReachable(Call) && Ctx.Grad.modeAt(Call) == Mode::On)
      Recording.insert(Callees.begin(), Callees.end());
  };

  for (const FrameId F : drop_begin(Flow.Frames.ids()))
    if (Flow.isSummary(F))
      NoteCall(Flow.Frames[F].Caller, Flow.Frames[F].Callee);
  for (const StepId S : Ctx.Order) {
    if (!Flow[S].Opaque)
      continue;
    NoteCall(S, Flow.P.calleesOf(Flow.instruction(S)));
    if (const FrameId Id = crampedBy(Ctx, S)) {
      const Frame &F = Flow.Frames[Id];
      if (F.Callee != Entry)
        Cramped.insert(F.Callee);
      NoteCall(F.Caller, F.Callee);
    }
  }
  // A callee's own context would not know that its model is frozen.
  if (Ctx.Grad.freezesAnyModel())
    Recording.clear();

  return {Reach::of(Flow),
          unguardedCallbacks(Ctx),
          Recording.takeVector(),
          Cramped.takeVector(),
          Flow.OverLimit,
          /*IsAbandoned=*/Flow.Frames.size() == 1 && Entry,
          IsSuspect};
}

} // namespace tensorlife
