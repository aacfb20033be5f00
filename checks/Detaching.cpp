//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the expression at which a stored tensor can be detached.
///
//===----------------------------------------------------------------------===//

#include "checks/Detaching.h"
#include "repair/Conditions.h"
#include "repair/Speller.h"

using namespace llvm;

namespace tensorlife {

const Site *siteOf(const Context &Ctx, ValueId V) {
  const SiteId Source = Ctx.Values.instruction(V).Source;
  return Source ? &Ctx.Flow.function(Ctx.Values[V].Step).Sites[Source]
                : nullptr;
}

/// One copy of an aggregate may be needed for some members and not for others.
Detaching::Key Detaching::keyOf(const Context &Ctx, ValueId Copy) {
  const Site *Read = siteOf(Ctx, Copy);
  if (Read && Read->IsTensor)
    return {Read->At, {}};
  const Selector Member = Ctx.Mem[Ctx.Values[Copy].Cell].From;
  return {Ctx.locationOf(Copy), Member ? Member : Pointee};
}

/// The member of its object that \p Part is in, if it is in one.
static Selector fieldOf(const Context &Ctx, CellId Part) {
  while (Ctx.Mem[Part].Parent && Ctx.Mem[Part].Parent != Ctx.Mem[Part].Root)
    Part = Ctx.Mem[Part].Parent;
  return Ctx.Mem[Part].From;
}

static bool isDifferentiated(const Context &Ctx, ValueId V) {
  return Ctx.Mem[Ctx.Values[V].Cell].Parent &&
         any_of(Ctx.Grad.neededBy(V),
                [&](StepId S) { return Ctx.Flow.instruction(S).isBackward(); });
}

/// Whether no more than code out of sight needs \p V, where that is weak
/// evidence.
static bool isWeaklyNeeded(const Context &Ctx, ValueId V) {
  return Ctx.Flow.P.Written.IsOpenEnded && Ctx.Values[V].Step &&
         !Ctx.isInForwardPass(Ctx.Flow[Ctx.Values[V].Step].Frame) &&
         !Ctx.Grad.isDifferentiated(V);
}

Detaching::Detaching(const Contexts &All) : All(All) {
  for (const Context &Ctx : All) {
    for (const ValueId V : Ctx.Values.ids()) {
      if (Ctx.Values.isCopy(V) && Ctx.Grad.isNeeded(V)) {
        Needed.insert(keyOf(Ctx, V));
        const bool IsWeak = isWeaklyNeeded(Ctx, V);
        if (!IsWeak)
          Essential.insert(keyOf(Ctx, V));
        // A function may have further callers. That it returns V to them leaves
        // a fix in doubt, but does not excuse what the known ones do.
        if (!IsWeak || !Ctx.isInDriver(Ctx.Grad.needOf(V)))
          Unblamable.insert(keyOf(Ctx, V));
      }
      if (!Ctx.Values[V].Step &&
          Ctx.Mem[Ctx.Values[V].Cell].Kind == Cell::Foreign &&
          isDifferentiated(Ctx, V))
        NeededFields.insert(fieldOf(Ctx, Ctx.Values[V].Cell));
    }
  }
}

ValueId Detaching::blame(const Context &Ctx, ValueId Kept) const {
  auto IsCandidate = [&](ValueId V) {
    return Ctx.Values.isCopy(V) && (V == Kept || Ctx.Grad.carriesGraph(V)) &&
           !Ctx.Grad.isNeeded(V);
  };
  const Selector Field = fieldOf(Ctx, Ctx.Values[Kept].Cell);
  if (Ctx.Mem[Ctx.Values[Kept].Cell].Kind == Cell::Heap &&
      !Ctx.Flow.P.spelling(Field ? Field : Pointee).empty() &&
      NeededFields.contains(Field))
    return {};
  const FrameId Store = Ctx.Flow[Ctx.Values[Kept].Step].Frame;
  const ValueSet Sources = Ctx.Values.upstream(Kept, IsCandidate);
  for (const ValueId V : Sources)
    if (IsCandidate(V) && !Unblamable.count(keyOf(Ctx, V)) &&
        (V == Kept || (Ctx.Flow[Ctx.Values[V].Step].Frame != Store &&
                       Ctx.Flow.liftTo(Ctx.Values[Kept].Step,
                                       Ctx.Flow[Ctx.Values[V].Step].Frame))))
      return V;
  // Failing that, an escape for another caller leaves only the fix of a growing
  // list in doubt. A part of a bundle may be no tensor, and needs the better
  // evidence.
  const bool IsTensor = any_of(Sources, [&](ValueId V) {
    return Ctx.Grad.carriesGraph(V) && !Ctx.Values.isCopyOrPart(V);
  });
  return IsTensor && Ctx.Values.instruction(Kept).Appends &&
                 IsCandidate(Kept) && !Essential.count(keyOf(Ctx, Kept))
             ? Kept
             : ValueId();
}

Detaching::Repair Detaching::repairAt(const Context &Ctx, ValueId Copy,
                                      CellId Holder) const {
  const Site *Read = siteOf(Ctx, Copy);
  if (!Read || Read->Detach.empty())
    return {};
  Repair Result{Read->At, Edits(Read->Detach.begin(), Read->Detach.end()), {}};
  const Function &F = Ctx.Flow.function(Ctx.Values[Copy].Step);
  Proof &Safety = Result.Safety;
  if (Needed.count(keyOf(Ctx, Copy)))
    Safety.doubt("a caller that is out of sight may need its graph");
  if (Read->InMacro)
    Safety.doubt("it is the argument of a macro");
  if (Read->PicksOverload)
    Safety.doubt("the call would go to another overload");
  if (!Read->IsTensor)
    Safety.doubt(Speller::of(Ctx.Flow.P).detachHazard());
  Safety.add(proveDetach(Ctx, Copy));
  All.forEachValueAt(
      F, Ctx.locationOf(Copy), [&](const Context &In, ValueId V) {
        if (In.Values.isCopy(V) && keyOf(In, V) == keyOf(Ctx, Copy) &&
            (&In != &Ctx || V != Copy))
          Safety.addAsDoubt(proveDetach(In, V));
      });
  Safety.add(proveForOtherBuilds(Ctx, F, Holder, [&](const Function &Other) {
    return any_of(Other.Sites, [&](const Site &Same) {
      return Same.Detach == Read->Detach;
    });
  }));
  return Result;
}

/// Whether a function returns \p V other than by way of \p Except.
static bool isAlsoReturned(const Context &Ctx, ValueId V, ValueId Except) {
  const FrameId Here = Ctx.Flow[Ctx.Values[V].Step].Frame;
  auto IsLocalCopy = [&](ValueId User) {
    return User != Except && Ctx.Values.isCopy(User) &&
           Ctx.Flow[Ctx.Values[User].Step].Frame == Here;
  };
  return any_of(drop_begin(Ctx.Values.downstream(V, IsLocalCopy)),
                [&](ValueId User) {
                  return Ctx.Values.instruction(User).Dest.Root ==
                         Ctx.Flow.Frames[Here].F->Result;
                });
}

/// Prefers the copy itself; failing that, all the copies that lead to it.
Detaching::Repair Detaching::repairUpstream(const Context &Ctx, ValueId Copy,
                                            CellId Holder,
                                            ValueSet &Seen) const {
  Repair Here = repairAt(Ctx, Copy, Holder);
  if (!Here.Changes.empty() && Here.Safety.outcome() != Proof::Open)
    return Here;

  Repair Earlier;
  for (const ValueId Input : Ctx.Values[Copy].Operands[0]) {
    if (!Ctx.Grad.carriesGraph(Input) || !Seen.insert(Input))
      continue;
    if (!Ctx.Values.isCopy(Input) || Needed.count(keyOf(Ctx, Input)) ||
        isAlsoReturned(Ctx, Input, Copy))
      return Here;
    const Repair Part = repairUpstream(Ctx, Input, Holder, Seen);
    if (Part.Changes.empty())
      return Here;
    Earlier.At = Part.At;
    append_range(Earlier.Changes, Part.Changes);
    Earlier.Safety.add(Part.Safety);
  }
  const bool IsBetter = !Earlier.Changes.empty() &&
                        (Earlier.Safety.holds() || Here.Changes.empty());
  return IsBetter ? Earlier : Here;
}

Detaching::Repair Detaching::repair(const Context &Ctx, ValueId Kept,
                                    CellId Holder) const {
  ValueSet Seen;
  return repairUpstream(Ctx, Kept, Holder, Seen);
}

} // namespace tensorlife
