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
  // A call that is too large to follow computes, if it takes arguments and its
  // result is used.
  if (Ctx.Flow[S].Opaque && I.Args.size() > 1 &&
      any_of(Ctx.Values.definedBy(S),
             [&](ValueId V) { return !Ctx.Values[V].Readers.empty(); }))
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

/// The try that \p Fallback is a handler of.
static RegionId tryOf(const Context &Ctx, RegionId Fallback) {
  const StepId Catch = Ctx.findAfter(
      Ctx.stepsOver(Fallback).front(),
      [&](StepId S) { return Ctx.Flow.instruction(S).Kind == Opcode::Catch; },
      [](StepId) { return false; }, Direction::Backward);
  return Catch ? Ctx.Flow[Catch].Region : RegionId();
}

/// A call in the try whose frames, with their variables, the traceback keeps.
static StepId findFailedCall(const Context &Ctx, RegionId Fallback) {
  const FrameId Here = Ctx.Flow.Regions[Fallback].Frame;
  return Ctx.Flow.liftTo(
      Ctx.findWithin(tryOf(Ctx, Fallback),
                     [&](StepId S) {
                       const Instruction &I = Ctx.Flow.instruction(S);
                       return isWork(Ctx, S) &&
                              (I.computes(Origin::Model) || I.isEscape() ||
                               Ctx.Flow[S].Frame != Here);
                     }),
      Here);
}

/// The `return run` or `out = run` of a statement of \p Here that takes its
/// value from unknown code at \p S.
static StringRef headOfUnknownCall(const Context &Ctx, StepId S, FrameId Here) {
  const Statement *Own = Ctx.statementOf(S);
  if (!Own || Ctx.Flow[S].Frame != Here ||
      !Ctx.Flow.instruction(S).isUse(UseKind::Unfollowed))
    return {};
  const StringRef Head = Ctx.Flow.P.text(Own->Text).split('(').first;
  return Own->Kind == Statement::Return ||
                 (Own->Kind == Statement::Expression && Head.contains('='))
             ? Head
             : StringRef();
}

/// A call of unknown code in the try, and the one by which the handler repeats
/// it. That it is repeated shows it to be what runs out of memory.
static std::pair<StepId, StepId> findRetry(const Context &Ctx,
                                           RegionId Fallback) {
  const FrameId Here = Ctx.Flow.Regions[Fallback].Frame;
  StepId Failed;
  const StepId Retry = Ctx.findWithin(Fallback, [&](StepId S) {
    const StringRef Head = headOfUnknownCall(Ctx, S, Here);
    if (!Head.empty())
      Failed = Ctx.findWithin(tryOf(Ctx, Fallback), [&](StepId Earlier) {
        return headOfUnknownCall(Ctx, Earlier, Here) == Head;
      });
    return bool(Failed);
  });
  return {Failed, Retry};
}

/// Reports a handler that keeps its exception while the try runs again.
static bool reportKeptException(const Context &Ctx, RegionId Fallback,
                                Findings &Found) {
  const StepId Store = Ctx.findWithin(Fallback, [&](StepId S) {
    return Ctx.Flow.instruction(S).isUse(UseKind::KeepException);
  });
  const StepId Failed = Store ? findFailedCall(Ctx, Fallback) : StepId();
  if (!Failed ||
      !Ctx.findAfter(
          Store, [&](StepId S) { return S == Failed; },
          [&](StepId S) { return !Ctx.Flow.liftTo(S, Ctx.Flow[Store].Frame); }))
    return false;
  Finding &F = Found.emplace_back();
  F.At = Ctx.locationOf(Store);
  F.Stores = {F.At};
  F.Allocations = {Ctx.locationOf(Failed)};
  F.Message = "this keeps the exception through the next attempt, and its "
              "traceback holds the tensors of the one that ran out of memory";
  F.note(F.Allocations[0], "the frames of this call stay alive with it");
  F.note(F.At, "keep only its text, or what its with_traceback(None) returns");
  return true;
}

void findFallbacksInHandlers(const Contexts &All, Findings &Found,
                             Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const RegionId R : Ctx.Flow.Regions.ids()) {
      const Region &Handler = Ctx.Flow.Regions[R];
      if (Handler.S->Kind != Scope::Fallback || Ctx.stepsOver(R).empty() ||
          reportKeptException(Ctx, R, Found))
        continue;
      StepId Work = Ctx.findWithin(R, [&](StepId S) { return isWork(Ctx, S); });
      StepId Failed = Work ? findFailedCall(Ctx, R) : StepId();
      const Objection Why = Objection::unshown(
          Work ? "follows no call that is known to hold tensors"
               : "is not known to allocate");
      if (!Failed)
        std::tie(Failed, Work) = findRetry(Ctx, R);
      if (!Failed) {
        Silent.add(Ctx, Ctx.stepsOver(R).front(), {}, Why);
        continue;
      }
      Finding &F = Found.emplace_back();
      F.At = Ctx.locationOf(Ctx.Flow.liftTo(Work, Handler.Frame));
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
