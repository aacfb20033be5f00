//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds assignments whose new value is allocated while the old one is held.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/LargeValues.h"
#include "analysis/lifetimes/Replacement.h"
#include "checks/Checks.h"
#include "repair/Conditions.h"
#include "repair/Speller.h"

using namespace llvm;

namespace tensorlife {

/// The release runs in every context of the assignment.
static Proof proveEverywhere(const Contexts &All, const Replacement &R) {
  Proof Result = proveReleaseBeforeAssignment(R.Ctx, R.Assignment);
  for (const auto &[Ctx, S] : All.storesAt(R.Ctx.locationOf(R.Assignment)))
    if (Ctx->Flow.instruction(S).Target && (Ctx != &R.Ctx || S != R.Assignment))
      Result.addAsDoubt(proveReleaseBeforeAssignment(*Ctx, S));
  return Result;
}

static Finding describe(const Replacement &R, ValueId Old,
                        const Proof &Safety) {
  const Context &Ctx = R.Ctx;
  const Name &Spelled = spellingOf(Ctx, R.Assignment);
  const std::string Holder = quoted(
      Spelled.Text.empty() ? Ctx.Mem.nameOf(R.Target) : StringRef(Spelled.Text),
      "the target");
  Finding F;
  F.At = Ctx.locationOf(R.Assignment);
  F.Message = Holder +
              " holds its old value until this assignment, so the old and "
              "the new one are both allocated at the peak";
  F.Stores = {F.At};
  F.Allocations = {Ctx.locationOf(R.Allocation)};
  F.Bytes = Ctx.Bytes.bytes(R.Allocation);
  if (isSlightBuffer(Ctx, R.Allocation) && !R.isBucket())
    F.Weighs = Weight::Minor;
  F.Cure = Remedy::FreeFirst;
  F.note(Ctx.locationOf(Old),
         Ctx.locationOf(Old) == F.At
             ? "the old value is from the last time that this line ran"
             : "the old value is stored here");
  F.note(F.Allocations[0],
         "the new value is allocated here, and needs none of the old "
         "one's data");
  const Location Start = Ctx.locationOf(R.Boundary);
  if (R.dependence() == Dependence::Metadata)
    F.note(Start,
           "read what is needed of the old value's shape first, then release " +
               Holder);
  else if (R.isOneStatement() && Ctx.Mem[R.Target].Kind != Cell::Temporary)
    F.repair(
        Start, "release " + Holder + " first",
        insertBefore(Ctx.Flow.P, *Ctx.statementOf(R.Boundary), Spelled.Release),
        Safety);
  else
    F.note(Start, "release " + Holder + " before this statement");
  return F;
}

/// Python rebinds something at every turn, and few of those matter.
static bool replacesBuffer(const Replacement &R) {
  const Context &Ctx = R.Ctx;
  const Operation &Made = Ctx.Values.instruction(R.Allocation).Op;
  if (Ctx.Flow[R.Boundary].Frame != Ctx.Flow[R.Assignment].Frame || Made.Loads)
    return false;
  const Cell &Target = Ctx.Mem[R.Target];
  if (Target.From == Gradient)
    return true;
  const bool Lasts = (Target.Parent || Target.Kind != Cell::Named) &&
                     !Ctx.Mem.containerOf(R.Target);
  return Ctx.Bytes.device(R.Allocation) != Device::Host &&
         (Ctx.Bytes.size(R.Allocation) == Size::Large ||
          (Lasts && Made.Shape == ResultShape::Factory));
}

/// A new object may hold hundreds of allocations, and those of one statement
/// all depend on the old value alike.
using Dependences = DenseMap<StepId, Dependence>;

static Objection objectionTo(const Replacement &R, Dependences &Known) {
  const bool IsBucket = R.isBucket();
  if (!IsBucket && !R.showsLargeSize())
    return Objection::unshown(
        "gets a tensor that is not known to be large, and is made",
        R.Ctx.Values[R.Allocation].Step);
  if (R.Ctx.Flow.P.Written.HidesSizes && !IsBucket && !replacesBuffer(R))
    return Objection::unshown("gets a tensor that is not known to be large");
  if (R.isBatch())
    return Objection::unshown("is a batch that each step rebinds");
  if (!Known.contains(R.Boundary))
    Known[R.Boundary] = R.dependence();
  if (Known[R.Boundary] == Dependence::Data)
    return Objection::needed(
        "has its old value read while the new one is made");
  return R.isOneStatement() ? Objection() : whyEscaped(R.Ctx, R.Target);
}

static void examine(const Contexts &All, const Context &Ctx, StepId S,
                    Findings &Found, Silences &Silent) {
  const std::vector<Replacement> Candidates = replacementsAt(Ctx, S);
  if (Candidates.empty() && Silent.wants(Ctx, S))
    for (const CellId Target : Ctx.mentions(S).Written)
      if (!Silent.add(Ctx, S, Target,
                      whyNotHeavy(Ctx, Ctx.Values.definedBy(S))))
        Silent.add(
            Ctx, S, Target,
            Objection::unshown(
                "gets no tensor of known size that is allocated for it"));

  Dependences Known;
  for (const Replacement &R : Candidates) {
    if (Silent.add(Ctx, S, R.Target, objectionTo(R, Known)))
      continue;
    const ValueId Old = R.heldValue();
    if (!Old) {
      Silent.add(Ctx, S, R.Target,
                 Objection::unshown(
                     "is not known to be the only holder of an old value"));
      continue;
    }
    const Proof Safety =
        R.isOneStatement() && Known[R.Boundary] == Dependence::None
            ? proveEverywhere(All, R)
            : Proof();
    if (!Silent.addIfRefuted(Ctx, S, R.Target, Safety))
      Found.push_back(describe(R, Old, Safety));
    return;
  }
}

void findEarlyAllocations(const Contexts &All, Findings &Found,
                          Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const StepId S : Ctx.Order)
      if (Ctx.Flow.instruction(S).Target)
        examine(All, Ctx, S, Found, Silent);
}

} // namespace tensorlife
