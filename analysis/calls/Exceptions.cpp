//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows exceptions through the try scopes of a context.
///
//===----------------------------------------------------------------------===//

#include "analysis/calls/Exceptions.h"
#include "analysis/calls/Conditions.h"

using namespace llvm;

namespace tensorlife {

bool mayThrow(const Context &Ctx, StepId S) {
  const Instruction &I = Ctx.Flow.instruction(S);
  return I.isUse(UseKind::Throw) || I.isUse(UseKind::CallOut) || I.trains() ||
         Ctx.Flow[S].Opaque || I.computes(Origin::Operator) ||
         I.computes(Origin::Model) || I.Kind == Opcode::Mutate;
}

StepId handlerOf(const Context &Ctx, StepId S) {
  for (RegionId R = Ctx.Flow[S].Region; R; R = Ctx.Flow.Regions[R].Parent)
    if (const StepId Handler = Ctx.Flow.catchOf(R))
      return Handler;
  return {};
}

/// The statements around \p S that test something, in its own function.
static SmallVector<const Statement *> branchesAround(const Context &Ctx,
                                                     StepId S) {
  SmallVector<const Statement *> Branches;
  Ctx.forEachStatementAround(S, [&](FrameId F, const Statement &Around) {
    if (F == Ctx.Flow[S].Frame && !Around.Tested.empty())
      Branches.push_back(&Around);
  });
  return Branches;
}

static Conditions conditionsOf(const Context &Ctx, StepId S) {
  Conditions All(Ctx.Flow);
  for (const Statement *Branch : branchesAround(Ctx, S))
    All.add(Ctx.Flow[S].Frame, *Branch);
  return All;
}

bool repeatsValidation(const Context &Ctx, StepId Throw, StepId Start) {
  const FrameId Callee = Ctx.Flow[Throw].Frame;
  const SmallVector<const Statement *> Branches = branchesAround(Ctx, Throw);
  if (Branches.empty() || Ctx.Flow.liftTo(Start, Callee))
    return false;
  if (all_of(Branches, [&](const Statement *Branch) {
        return testsConstants(Ctx.Flow, Callee, *Branch);
      }))
    return true;
  const Conditions Tested = conditionsOf(Ctx, Throw);
  return any_of(Ctx.stepsUsing(UseKind::Throw), [&](StepId Earlier) {
    const StepId Here = Ctx.Flow.liftTo(Start, Ctx.Flow[Earlier].Frame);
    return Here && Ctx.locationOf(Earlier) < Ctx.locationOf(Here) &&
           conditionsOf(Ctx, Earlier).overlaps(Tested);
  });
}

bool goesOnAfter(const Context &Ctx, StepId S) {
  return bool(Ctx.findAfter(
      S,
      [&](StepId Next) {
        const Instruction &I = Ctx.Flow.instruction(Next);
        if (Ctx.isInDriver(Next))
          return !Ctx.Flow.runsMain();
        return I.computes(Origin::DeviceMalloc) ||
               (mayThrow(Ctx, Next) && !I.isUse(UseKind::Throw));
      },
      [](StepId) { return false; }));
}

SmallVector<StepId, 2> normalSuccessors(const Context &Ctx, StepId S) {
  return to_vector<2>(
      make_filter_range(Ctx.Flow[S].Successors, [&](StepId Next) {
        return Ctx.Flow.instruction(Next).Kind != Opcode::Catch;
      }));
}

} // namespace tensorlife
