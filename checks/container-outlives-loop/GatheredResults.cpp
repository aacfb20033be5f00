//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds loops that bring their inputs to the device one by one, and leave all
/// the results there only to hand them out.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/ContainerLiveness.h"
#include "checks/Checks.h"
#include "checks/Tracing.h"

using namespace llvm;

namespace tensorlife {

/// Where the loop moves the input of the model whose results it keeps.
static ValueId findUpload(const Context &Ctx, const Fill &F) {
  auto IsInLoop = [&](ValueId V) { return Ctx.isMadeIn(V, F.Loop); };
  for (const ValueId Run : Ctx.Values.upstream(F.Owners, IsInLoop))
    if (IsInLoop(Run) && Ctx.Values.instruction(Run).computes(Origin::Model))
      for (const ValueId V : Ctx.Values.upstream(Run, IsInLoop))
        if (IsInLoop(V) && Ctx.Bytes.movesToDevice(V) &&
            Ctx.Bytes.allocates(V) &&
            Ctx.Values.instruction(V).Op.Alias == Aliasing::MayAlias)
          return V;
  return {};
}

/// The copy by which the container's function returns the entries, if no code
/// in sight computes with them or needs their graphs.
static ValueId findHandOver(const Context &Ctx, const Fill &F) {
  auto OnlyRegroups = [&](ValueId V) {
    return Ctx.Bytes.sharesStorage(V) ||
           Ctx.Values.instruction(V).Op.Shape == ResultShape::Join;
  };
  const FrameId Here = Ctx.Mem[F.Container].Frame;
  ValueId Returned;
  for (const ValueId V : Ctx.Values.downstream(
           Ctx.withPointees(Ctx.Values.definedBy(F.Store)).getArrayRef(),
           OnlyRegroups)) {
    const StepId S = Ctx.Values[V].Step;
    if (Ctx.Grad.carriesGraph(V))
      return {};
    if (S && Ctx.Flow[S].Frame == Here &&
        Ctx.Flow.instruction(S).Dest.Root == Ctx.Flow.function(S).Result)
      Returned = V;
    for (const StepId Reader : Ctx.Values[V].Readers)
      if (Ctx.Flow.isWithin(Reader, F.Loop) ||
          any_of(Ctx.Values.definedBy(Reader), [&](ValueId Result) {
            return !OnlyRegroups(Result) && Ctx.Bytes.allocates(Result) &&
                   Ctx.Bytes.device(Result) != Device::Host;
          }))
        return {};
  }
  return Returned;
}

void findGatheredResults(const Contexts &All, Findings &Found,
                         Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const Fill &F : findFills(Ctx, Silent)) {
      const Cell &Container = Ctx.Mem[F.Container];
      if (!F.Grows || Container.Kind != Cell::Named || Container.Parent ||
          Container.Frame != Ctx.Flow.Regions[F.Loop].Frame)
        continue;
      const ValueId Upload = findUpload(Ctx, F);
      const ValueId Returned = Upload ? findHandOver(Ctx, F) : ValueId();
      if (!Returned)
        continue;
      Finding &Result = Found.emplace_back();
      Result.At = Ctx.locationOf(F.Store);
      Result.Stores = {Result.At};
      Result.Message = quoted(Ctx.Mem.nameOf(F.Container), "the container") +
                       " keeps every iteration's results on the device, "
                       "although they are only joined and returned";
      for (const ValueId Owner : F.Owners)
        Result.Allocations.push_back(Ctx.locationOf(Owner));
      Result.Weighs = Weight::Unbounded;
      Result.Cure = Remedy::MoveToHost;
      traceLoop(Result, Ctx, F.Owners[0], F.Store);
      Result.note(Ctx.locationOf(Upload),
                  "the inputs come to the device one at a time");
      Result.note(Ctx.locationOf(Returned),
                  "unless callers need them on the device, move each to the "
                  "host as it is stored");
    }
}

} // namespace tensorlife
