//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds a fallback that runs while the exception still holds the tensors of
/// the attempt that ran out of memory.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"

using namespace llvm;

namespace tensorlife {

static bool isWork(const Context &Ctx, StepId S) {
  const Instruction &I = Ctx.Flow.instruction(S);
  // A call that is too large to follow computes, if its result is used.
  if (Ctx.Flow[S].Opaque && any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
        return !Ctx.Values[V].Readers.empty();
      }))
    return true;
  // Unknown code that is given a tensor on the device is taken to compute.
  if (I.isEscape() && any_of(Ctx.Values.readBy(S), [&](ValueId V) {
        return Ctx.Bytes.device(V) == Device::Accelerator;
      }))
    return Ctx.Flow.doubtAt(S)->Kind != Doubt::Untracked;
  return I.isBackward() || I.computes(Origin::Model) ||
         any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
           return Ctx.Bytes.allocates(V) && Ctx.Bytes.size(V) != Size::Small &&
                  Ctx.Bytes.device(V) != Device::Host &&
                  I.Op.Shape != ResultShape::Pointwise &&
                  I.Op.Shape != ResultShape::Reduction;
         });
}

/// A call in the try whose frames, with their variables, the traceback keeps.
static StepId findFailedCall(const Context &Ctx, RegionId Fallback) {
  const FrameId Here = Ctx.Flow.Regions[Fallback].Frame;
  const StepId Catch = Ctx.findAfter(
      Ctx.stepsOver(Fallback).front(),
      [&](StepId S) { return Ctx.Flow.instruction(S).Kind == Opcode::Catch; },
      [](StepId) { return false; }, Direction::Backward);
  for (const StepId S :
       Catch ? Ctx.stepsOver(Ctx.Flow[Catch].Region) : ArrayRef<StepId>()) {
    const Instruction &I = Ctx.Flow.instruction(S);
    if (Ctx.Flow.isWithin(S, Ctx.Flow[Catch].Region) && isWork(Ctx, S) &&
        (I.computes(Origin::Model) || I.isEscape() ||
         Ctx.Flow[S].Frame != Here))
      return Ctx.Flow.liftTo(S, Here);
  }
  return {};
}

void findFallbacksInHandlers(const Contexts &All, Findings &Found,
                             Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const RegionId R : Ctx.Flow.Regions.ids()) {
      const Region &Handler = Ctx.Flow.Regions[R];
      if (Handler.S->Kind != Scope::Fallback || Ctx.stepsOver(R).empty())
        continue;
      const ArrayRef<StepId> Steps = Ctx.stepsOver(R);
      const auto *Work = find_if(Steps, [&](StepId S) {
        return Ctx.Flow.isWithin(S, R) && isWork(Ctx, S);
      });
      const StepId Failed =
          Work == Steps.end() ? StepId() : findFailedCall(Ctx, R);
      if (!Failed) {
        Silent.add(Ctx, Steps.front(), {},
                   Objection::unshown(
                       Work == Steps.end()
                           ? "is not known to allocate"
                           : "follows no call that is known to hold tensors"));
        continue;
      }
      Finding &F = Found.emplace_back();
      F.At = Ctx.locationOf(Ctx.Flow.liftTo(*Work, Handler.Frame));
      F.Stores = {Handler.S->At};
      F.Allocations = {Ctx.locationOf(Failed)};
      F.Message = "this fallback runs inside the handler, while the "
                  "exception's traceback still holds the tensors of the "
                  "attempt that ran out of memory";
      F.note(F.Allocations[0],
             "the frames of this call stay alive until the handler ends");
      F.note(Handler.S->At, "only set a flag here, and run the fallback after "
                            "the 'try' statement");
    }
}

} // namespace tensorlife
