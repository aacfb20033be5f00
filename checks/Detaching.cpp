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

using namespace llvm;

namespace tensorlife {

const Site *siteOf(const Context &C, ValueId V) {
  const SiteId Source = C.G.instruction(V).Source;
  return Source ? &C.E.function(C.G[V].Step).Sites[Source] : nullptr;
}

/// One copy of an aggregate may be needed for some members and not for others.
Detaching::Key Detaching::keyOf(const Context &C, ValueId Copy) {
  const Site *Read = siteOf(C, Copy);
  if (Read && Read->IsTensor)
    return {Read->At, {}};
  const Selector Member = C.M[C.G[Copy].Cell].From;
  return {C.locationOf(Copy), Member ? Member : Pointee};
}

/// The member of its object that \p Part is in, if it is in one.
static Selector fieldOf(const Context &C, CellId Part) {
  while (C.M[Part].Parent && C.M[Part].Parent != C.M[Part].Root)
    Part = C.M[Part].Parent;
  return C.M[Part].From;
}

static bool isDifferentiated(const Context &C, ValueId V) {
  return C.M[C.G[V].Cell].Parent && any_of(C.Grad.neededBy(V), [&](StepId S) {
           return C.E.instruction(S).isBackward();
         });
}

Detaching::Detaching(const Contexts &All) : All(All) {
  for (const Context &C : All) {
    for (const ValueId V : C.G.ids()) {
      if (C.G.isCopy(V) && C.Grad.isNeeded(V))
        Needed.insert(keyOf(C, V));
      if (!C.G[V].Step && C.M[C.G[V].Cell].Kind == Cell::Foreign &&
          isDifferentiated(C, V))
        NeededFields.insert(fieldOf(C, C.G[V].Cell));
    }
  }
}

ValueId Detaching::blame(const Context &C, ValueId Kept) const {
  auto IsCandidate = [&](ValueId V) {
    return C.G.isCopy(V) && (V == Kept || C.Grad.carriesGraph(V)) &&
           !C.Grad.isNeeded(V);
  };
  const Selector Field = fieldOf(C, C.G[Kept].Cell);
  if (C.M[C.G[Kept].Cell].Kind == Cell::Heap &&
      !C.E.P.spelling(Field ? Field : Pointee).empty() &&
      NeededFields.contains(Field))
    return {};
  const FrameId Store = C.E[C.G[Kept].Step].Frame;
  for (const ValueId V : C.G.upstream(Kept, IsCandidate))
    if (IsCandidate(V) && !Needed.count(keyOf(C, V)) &&
        (V == Kept || (C.E[C.G[V].Step].Frame != Store &&
                       C.E.liftTo(C.G[Kept].Step, C.E[C.G[V].Step].Frame))))
      return V;
  return {};
}

Detaching::Repair Detaching::repairAt(const Context &C, ValueId Copy,
                                      CellId Holder) const {
  const Site *Read = siteOf(C, Copy);
  if (!Read || Read->Detach.empty())
    return {};
  Repair Result{Read->At, Edits(Read->Detach.begin(), Read->Detach.end()), {}};
  const Function &F = C.E.function(C.G[Copy].Step);
  Proof &Safety = Result.Safety;
  if (Read->InMacro)
    Safety.doubt("it is the argument of a macro");
  if (Read->PicksOverload)
    Safety.doubt("the call would go to another overload");
  if (!Read->IsTensor)
    Safety.doubt("detach() throws on an undefined tensor");
  Safety.add(proveDetach(C, Copy));
  All.forEachValueAt(F, C.locationOf(Copy), [&](const Context &In, ValueId V) {
    if (In.G.isCopy(V) && keyOf(In, V) == keyOf(C, Copy) &&
        (&In != &C || V != Copy))
      Safety.addAsDoubt(proveDetach(In, V));
  });
  Safety.add(proveForOtherBuilds(C, F, Holder, [&](const Function &Other) {
    return any_of(Other.Sites, [&](const Site &Same) {
      return Same.Detach == Read->Detach;
    });
  }));
  return Result;
}

/// Whether a function returns \p V other than by way of \p Except.
static bool isAlsoReturned(const Context &C, ValueId V, ValueId Except) {
  const FrameId Here = C.E[C.G[V].Step].Frame;
  auto IsLocalCopy = [&](ValueId User) {
    return User != Except && C.G.isCopy(User) &&
           C.E[C.G[User].Step].Frame == Here;
  };
  return any_of(drop_begin(C.G.downstream(V, IsLocalCopy)), [&](ValueId User) {
    return C.G.instruction(User).Dest.Root == C.E.Frames[Here].F->Result;
  });
}

/// Prefers the copy itself; failing that, all the copies that lead to it.
Detaching::Repair Detaching::repairUpstream(const Context &C, ValueId Copy,
                                            CellId Holder,
                                            ValueSet &Seen) const {
  Repair Here = repairAt(C, Copy, Holder);
  if (!Here.Changes.empty() && Here.Safety.outcome() != Proof::Open)
    return Here;

  Repair Earlier;
  for (const ValueId Input : C.G[Copy].Operands[0]) {
    if (!C.Grad.carriesGraph(Input) || !Seen.insert(Input))
      continue;
    if (!C.G.isCopy(Input) || Needed.count(keyOf(C, Input)) ||
        isAlsoReturned(C, Input, Copy))
      return Here;
    const Repair Part = repairUpstream(C, Input, Holder, Seen);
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

Detaching::Repair Detaching::repair(const Context &C, ValueId Kept,
                                    CellId Holder) const {
  ValueSet Seen;
  return repairUpstream(C, Kept, Holder, Seen);
}

} // namespace tensorlife
