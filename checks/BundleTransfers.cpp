//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds loops over a list of batches whose layout is not known, and whose
/// parts are replaced by their device copies.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"

using namespace llvm;

namespace tensorlife {

/// What \p S reads in its operand at \p Position, and all that this is a copy
/// of.
static ValueSet sourcesOf(const Context &Ctx, StepId S, unsigned Position) {
  const CellList Cells =
      Ctx.Mem.find(Ctx.Flow[S].Frame, Ctx.Flow.instruction(S).Args[Position]);
  ValueList Read;
  copy_if(Ctx.Values.readBy(S), std::back_inserter(Read),
          [&](ValueId V) { return is_contained(Cells, Ctx.Values[V].Cell); });
  return Ctx.Values.upstream(Read,
                             [&](ValueId V) { return Ctx.Values.isCopy(V); });
}

/// The to() whose result \p Store puts back into the bundle that \p Entry is.
static ValueId findMove(const Context &Ctx, StepId Store, ValueId Entry) {
  auto MovesEntry = [&](ValueId V) {
    return Ctx.Values.instruction(V).Op.Alias == Aliasing::MayAlias &&
           Ctx.Bytes.movesToDevice(V) &&
           Ctx.Values.upstream(V, [](ValueId) { return true; }).contains(Entry);
  };
  for (const ValueId Stored : sourcesOf(Ctx, Store, 1)) {
    if (MovesEntry(Stored))
      return Stored;
    // A walk down nested bundles does to each part what it does to a leaf.
    const FunctionId Callee = Ctx.Values.instruction(Stored).Callee;
    if (Callee && Ctx.Flow.P.Functions[Callee].Text.Begin ==
                      Ctx.Flow.function(Store).Text.Begin)
      for (const StepId S : Ctx.Flow.stepsOf(Ctx.Flow[Store].Frame))
        for (const ValueId V : Ctx.Values.definedBy(S))
          if (MovesEntry(V))
            return V;
  }
  return {};
}

/// The loop around \p Store that takes each entry of \p List once, if nothing
/// else reads any.
static RegionId findOnlyWalk(const Context &Ctx, StepId Store, CellId List) {
  RegionId Walk;
  for (const RegionId Loop : Ctx.Flow.loopsAround(Store))
    if (Ctx.Mem.outlives(List, Loop))
      Walk = Loop;
  if (!Walk)
    return {};
  for (const StepId S : Ctx.stepsNaming(List)) {
    const Instruction &I = Ctx.Flow.instruction(S);
    if (!Ctx.Flow.isWithin(S, Walk) && Ctx.precedes(S, Store))
      continue;
    const bool TakesNext =
        I.isUse(UseKind::Keyed) && Ctx.Flow[S].Region == Walk &&
        Ctx.Flow.sourceOfKey(Ctx.Flow[S].Frame, I.Key).Counts;
    if (!TakesNext && !I.isUse(UseKind::Count) && !I.isUse(UseKind::Mention) &&
        I.Kind != Opcode::End)
      return {};
  }
  return Walk;
}

static Objection examine(const Context &Ctx, StepId Store, ValueId Entry,
                         Findings &Found) {
  const CellId List = Ctx.Mem[Ctx.Values[Entry].Cell].Parent;
  const ValueId Move = findMove(Ctx, Store, Entry);
  if (!Move)
    return Objection::unshown("is not known to get its entries' device copies");
  if (const Objection Why = whyEscaped(Ctx, List))
    return Why;
  const RegionId Walk = findOnlyWalk(Ctx, Store, List);
  if (!Walk)
    return Objection::needed("is not known to have each entry read only once");
  if (!Ctx.contains(Walk, [&](StepId S) {
        const Instruction &I = Ctx.Flow.instruction(S);
        return I.isBackward() || I.computes(Origin::Model);
      }))
    return Objection::unshown(
        "is moved as a whole, with no work on its entries");

  const Region &Loop = Ctx.Flow.Regions[Walk];
  Finding &F = Found.emplace_back();
  F.At = Ctx.locationOf(Ctx.Flow.liftTo(Store, Loop.Frame));
  F.Stores = {F.At, Loop.S->At};
  F.Allocations = {Ctx.locationOf(Move)};
  F.Cure = Remedy::DropEntry;
  F.Message = "the parts of each entry of " +
              quoted(Ctx.Mem.nameOf(List), "the container") +
              " are replaced by their device copies and used only in its own "
              "iteration, so all of them end up on the device";
  if (const FrameId Here = Ctx.Flow[Store].Frame; Here != Loop.Frame)
    F.note(Ctx.locationOf(Ctx.Flow.Frames[Here].Caller),
           "this call changes its argument");
  F.note(Ctx.locationOf(Store), "put the copies into a new container");
  return {};
}

void findBundleTransfers(const Contexts &All, Findings &Found,
                         Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const StepId S : Ctx.stepsUsing(UseKind::Metadata)) {
      if (!Ctx.Flow.instruction(S).Op.IsPart)
        continue;
      for (const ValueId V : sourcesOf(Ctx, S, 0))
        if (const Cell &Entry = Ctx.Mem[Ctx.Values[V].Cell];
            Entry.Kind == Cell::Named && Entry.From == Element &&
            Entry.Parent == Entry.Root)
          Silent.add(Ctx, S, Entry.Parent, examine(Ctx, S, V, Found));
    }
}

} // namespace tensorlife
