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
