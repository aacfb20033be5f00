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

/// The names that the branches around \p S test, in its own function.
static SmallVector<StringRef> namesTestedFor(const Context &Ctx, StepId S) {
  SmallVector<StringRef> Names;
  Ctx.forEachStatementAround(S, [&](FrameId F, const Statement &Around) {
    if (F == Ctx.Flow[S].Frame)
      append_range(Names, Around.Tested);
  });
  return Names;
}

/// Whether the parameter \p Name of \p F has a constant for its argument.
static bool isConstantArgument(const Context &Ctx, FrameId F, StringRef Name) {
  const Function &Callee = *Ctx.Flow.Frames[F].F;
  return any_of(zip(Callee.Parameters, Callee.KeyParameters), [&](auto Pair) {
    const auto [Parameter, Key] = Pair;
    return Key && Callee.Variables[Parameter].Name == Name &&
           Ctx.Flow.sourceOfKey(F, Key).Constant;
  });
}

bool repeatsValidation(const Context &Ctx, StepId Throw, StepId Start) {
  const SmallVector<StringRef> Tested = namesTestedFor(Ctx, Throw);
  if (Tested.empty() || Ctx.Flow.liftTo(Start, Ctx.Flow[Throw].Frame))
    return false;
  return all_of(Tested,
                [&](StringRef Name) {
                  return isConstantArgument(Ctx, Ctx.Flow[Throw].Frame, Name);
                }) ||
         any_of(Ctx.stepsUsing(UseKind::Throw), [&](StepId Earlier) {
           const StepId Here = Ctx.Flow.liftTo(Start, Ctx.Flow[Earlier].Frame);
           return Here && Ctx.locationOf(Earlier) < Ctx.locationOf(Here) &&
                  any_of(
                      namesTestedFor(Ctx, Earlier),
                      [&](StringRef Name) {
                        return is_contained(Tested, Name);
                      });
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
