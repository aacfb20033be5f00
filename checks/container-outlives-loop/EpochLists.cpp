//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds containers that a framework's steps fill for the end of an epoch, and
/// that nothing empties for the next one.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/ContainerLiveness.h"
#include "checks/Checks.h"

using namespace llvm;

namespace tensorlife {

static bool isAtEndOfEpoch(const Context &Ctx, StepId S) {
  return any_of(Ctx.stepsUsing(UseKind::EndEpoch), [&](StepId End) {
    return bool(Ctx.Flow.liftTo(S, Ctx.Flow[End].Frame));
  });
}

static bool mayBeEmptied(const Context &Ctx, CellId Container) {
  const ContainerLiveness H(Ctx, Container);
  return Ctx.Mem[Container].Escaped || any_of(H.relevantSteps(), [&](StepId S) {
           return (H.isDrain(S) || H.isRelease(S)) &&
                  !Ctx.Flow.function(S).IsConstructor;
         });
}

/// The method that empties it may appear only in another context.
static bool mayBeEmptiedAnywhere(const Contexts &All, Location Store) {
  for (const auto &[Ctx, S] : All.storesAt(Store))
    for (const CellId Written : Ctx->mentions(S).Written)
      if (const CellId Container = Ctx->Mem.containerOf(Written);
          Container && mayBeEmptied(*Ctx, Container))
        return true;
  return false;
}

static void examine(const Contexts &All, const Context &Ctx, const Fill &F,
                    Findings &Found) {
  // What lies behind a pointer may go with that pointer.
  if (!F.Grows || Ctx.Mem[F.Container].Kind != Cell::Named ||
      isAtEndOfEpoch(Ctx, F.Store))
    return;
  const ContainerLiveness H(Ctx, F.Container);
  const auto *Read = find_if(H.relevantSteps(), [&](StepId S) {
    return H.isUse(S) && isAtEndOfEpoch(Ctx, S);
  });
  if (Read == H.relevantSteps().end() ||
      mayBeEmptiedAnywhere(All, Ctx.locationOf(F.Store)))
    return;
  Finding &Result = Found.emplace_back();
  Result.At = Ctx.locationOf(F.Store);
  Result.Stores = {Result.At};
  Result.Allocations = {Ctx.locationOf(F.Owners[0])};
  Result.Weighs = Weight::Unbounded;
  Result.Message = quoted(Ctx.Mem.nameOf(F.Container), "the container") +
                   " collects device tensors for the end of an epoch, but is "
                   "never emptied, so it keeps those of every epoch";
  Result.note(Ctx.locationOf(*Read), "clear it once this function has read it");
}

void findEpochLists(const Contexts &All, Findings &Found, Silences &) {
  Silences Ignored;
  for (const Context &Ctx : All.suspects())
    if (!Ctx.stepsUsing(UseKind::EndEpoch).empty())
      for (const Fill &F : findFills(Ctx, Ignored))
        examine(All, Ctx, F, Found);
}

} // namespace tensorlife
