//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the class of a virtual call's receiver.
///
//===----------------------------------------------------------------------===//

#include "analysis/calls/Dispatch.h"

using namespace llvm;

namespace tensorlife {

Dispatch::Dispatch(const Expansion &Flow, const Memory &Mem)
    : Flow(Flow), Mem(Mem) {
  for (const FrameId F : Flow.Frames.ids())
    if (const Function &Callee = *Flow.Frames[F].F; Callee.IsConstructor)
      for (const CellId Object : receiversOf(F))
        Constructed.insert({Object, Callee.Owner});
}

CellList Dispatch::receiversOf(FrameId F) const {
  const Step &Call = Flow[Flow.Frames[F].Caller];
  return Mem.find(Call.Frame, Call.I->Args[0] / Pointee);
}

SmallVector<FrameId> Dispatch::alternativesTo(FrameId F) const {
  const Step &Call = Flow[Flow.Frames[F].Caller];
  SmallVector<FrameId> Callees;
  for (const StepId Next : Call.Successors)
    if (Flow[Next].Frame != Call.Frame)
      Callees.push_back(Flow[Next].Frame);
  return Callees;
}

bool Dispatch::hasMethod(CellId Object, FrameId Method) const {
  return Constructed.contains({Object, Flow.Frames[Method].F->Owner});
}

Dispatch::Reach Dispatch::reachOf(FrameId F) const {
  if (!Flow.instruction(Flow.Frames[F].Caller).IsVirtual)
    return Reach::Reached;
  const SmallVector<FrameId> Alternatives = alternativesTo(F);
  auto OverridesIt = [&](FrameId Other) {
    return is_contained(Flow.Frames[Other].F->Overrides, Flow.Frames[F].Callee);
  };
  Reach Result = Reach::Never;
  for (const CellId Object : receiversOf(F)) {
    const auto Methods = make_filter_range(
        Alternatives, [&](FrameId Other) { return hasMethod(Object, Other); });
    if (hasMethod(Object, F) && none_of(Methods, OverridesIt))
      return Reach::Reached;
    if (Methods.empty())
      Result = Reach::Unknown;
  }
  return Result;
}

} // namespace tensorlife
