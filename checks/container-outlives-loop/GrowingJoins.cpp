//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds a tensor that gains each iteration's results by concatenation on the
/// device, and is read only on the host.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"
#include "checks/Tracing.h"

using namespace llvm;

namespace tensorlife {

/// Whether a model's run in \p Loop, and more than a few numbers of it, go into
/// \p Join.
static bool addsResults(const Context &Ctx, ValueId Join, RegionId Loop) {
  auto IsBulk = [&](ValueId V) {
    return Ctx.isMadeIn(V, Loop) && Ctx.Bytes.size(V) != Size::Small;
  };
  return any_of(Ctx.Values[Join].Operands, [&](const ValueList &Operand) {
    return any_of(Ctx.Values.upstream(Operand, IsBulk), [&](ValueId V) {
      return IsBulk(V) && Ctx.Values.instruction(V).computes(Origin::Model);
    });
  });
}

/// Sets \p OnHost to a step after the loop that takes the whole to the host.
static Objection objectionTo(const Context &Ctx, ValueId Join,
                             const ValueSet &Handles, RegionId Loop,
                             StepId &OnHost) {
  if (Ctx.Grad.carriesGraph(Join) && Ctx.Grad.isNeeded(Join))
    return Objection::needed("may need its graph", Ctx.Grad.needOf(Join));
  if (!addsResults(Ctx, Join, Loop))
    return Objection::unshown("is not known to gain a model's results");
  for (const ValueId V : Handles) {
    const CellId Home = Ctx.Values[V].Cell;
    if (Ctx.isMadeIn(V, Loop) &&
        Ctx.Values.instruction(V).Op.Alias == Aliasing::View)
      return Objection::needed("may be cut back within the loop",
                               Ctx.Values[V].Step);
    if (Ctx.Mem[Home].Escaped &&
        !(Ctx.Mem[Home].EscapedAt && Ctx.isInDriver(Ctx.Mem[Home].EscapedAt)))
      return whyEscaped(Ctx, Home);
    for (const StepId S : Ctx.Values[V].Readers) {
      const Instruction &I = Ctx.Flow.instruction(S);
      const ArrayRef<ValueId> Results = Ctx.Values.definedBy(S);
      if (I.readsOnlyMetadata() || I.isUse(UseKind::Mention) ||
          Ctx.isInDriver(S) ||
          any_of(Results, [&](ValueId R) { return Handles.contains(R); }))
        continue;
      if (Ctx.Flow.isWithin(S, Loop) ||
          !(I.isUse(UseKind::Export) || I.Op.Target == Device::Host))
        return Objection::needed("is read on the device", S);
      OnHost = S;
    }
  }
  return OnHost ? Objection()
                : Objection::unshown("is not known to be read on the host");
}

static Finding describe(const Context &Ctx, ValueId Join, StepId OnHost) {
  Finding F;
  F.At = Ctx.locationOf(Join);
  F.Stores = F.Allocations = {F.At};
  F.Message = "this tensor gains each iteration's results on the device, and "
              "is copied whole each time, although it is only read on the host";
  F.Weighs = Weight::Unbounded;
  F.Cure = Remedy::MoveToHost;
  traceLoop(F, Ctx, Join, Ctx.Values[Join].Step);
  F.note(Ctx.locationOf(OnHost), "it is copied to the host here");
  F.note(F.At, "collect each result on the host, and join them after the loop");
  return F;
}

void findGrowingJoins(const Contexts &All, Findings &Found, Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const ValueId Join : Ctx.Values.ids()) {
      if (Ctx.Values.instruction(Join).Op.Shape != ResultShape::Join ||
          Ctx.Bytes.device(Join) != Device::Accelerator)
        continue;
      const StepId S = Ctx.Values[Join].Step;
      const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(S);
      if (Loops.empty() || Ctx.isOverLayers(Loops[0]))
        continue;
      const ValueSet Handles = Ctx.Values.downstream(Join, [&](ValueId V) {
        return Ctx.Bytes.sharesStorage(V) ||
               Ctx.Values.instruction(V).Op.Shape == ResultShape::Join;
      });
      if (none_of(Ctx.Values.readBy(S),
                  [&](ValueId V) { return Handles.contains(V); }))
        continue;
      StepId OnHost;
      if (!Silent.add(Ctx, S, {},
                      objectionTo(Ctx, Join, Handles, Loops[0], OnHost)))
        Found.push_back(describe(Ctx, Join, OnHost));
    }
}

} // namespace tensorlife
