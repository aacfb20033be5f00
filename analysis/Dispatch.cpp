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

#include "analysis/Dispatch.h"

using namespace llvm;

namespace tensorlife {

Dispatch::Dispatch(const Expansion &E, const Memory &M) : E(E), M(M) {
  for (const FrameId F : E.Frames.ids())
    if (const Function &Callee = *E.Frames[F].F; Callee.IsConstructor)
      for (const CellId Object : receiversOf(F))
        Constructed.insert({Object, Callee.Owner});
}

Cells Dispatch::receiversOf(FrameId F) const {
  const Step &Call = E[E.Frames[F].Caller];
  return M.find(Call.Frame, Call.I->Args[0] / Pointee);
}

SmallVector<FrameId> Dispatch::alternativesTo(FrameId F) const {
  const Step &Call = E[E.Frames[F].Caller];
  SmallVector<FrameId> Callees;
  for (const StepId Next : Call.Successors)
    if (E[Next].Frame != Call.Frame)
      Callees.push_back(E[Next].Frame);
  return Callees;
}

bool Dispatch::hasMethod(CellId Object, FrameId Method) const {
  return Constructed.contains({Object, E.Frames[Method].F->Owner});
}

bool Dispatch::isFinalOverrider(CellId Object, FrameId Method) const {
  return hasMethod(Object, Method) &&
         none_of(alternativesTo(Method), [&](FrameId Other) {
           return hasMethod(Object, Other) &&
                  is_contained(E.Frames[Other].F->Overrides,
                               E.Frames[Method].Callee);
         });
}

Dispatch::Reach Dispatch::reachOf(FrameId F) const {
  if (!E.instruction(E.Frames[F].Caller).IsVirtual)
    return Reach::Reached;
  Reach Result = Reach::Never;
  for (const CellId Object : receiversOf(F)) {
    if (isFinalOverrider(Object, F))
      return Reach::Reached;
    if (none_of(alternativesTo(F),
                [&](FrameId Other) { return hasMethod(Object, Other); }))
      Result = Reach::Unknown;
  }
  return Result;
}

} // namespace tensorlife
