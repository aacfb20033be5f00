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
#include "checks/Fixes.h"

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

static bool mayBeUndefined(const Context &C, ValueId V) {
  const Instruction &I = C.G.instruction(V);
  if (I.Kind == Opcode::Clear)
    return !C.M.containerOf(C.G[V].Cell) ||
           is_contained(C.mentions(C.G[V].Step).Written, C.G[V].Cell);
  return I.Kind == Opcode::Call || I.isEscape() ||
         I.computes(Origin::Initial) || I.computes(Origin::Unknown) ||
         I.computes(Origin::Gradient);
}

Detaching::Detaching(const Contexts &All) {
  for (const Context &C : make_pointee_range(All)) {
    Values Undefined;
    for (const ValueId V : C.G.ids()) {
      if (C.G.isCopy(V) && C.Grad.isNeeded(V))
        Needed.insert(keyOf(C, V));
      if (mayBeUndefined(C, V))
        Undefined.push_back(V);
    }
    for (const ValueId V :
         C.G.downstream(Undefined, [&](ValueId V) { return C.G.isCopy(V); }))
      if (C.G.isCopy(V))
        MaybeUndefined.insert(keyOf(C, V));
  }
}

ValueId Detaching::blame(const Context &C, ValueId Kept) const {
  auto IsCandidate = [&](ValueId V) {
    return C.G.isCopy(V) && C.Grad.carriesGraph(V) && !C.Grad.isNeeded(V);
  };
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
  const StepId S = C.G[Copy].Step;
  if (Read->InMacro)
    Result.Hazard = "it is the argument of a macro";
  else if (!Read->IsTensor || MaybeUndefined.count(keyOf(C, Copy)))
    Result.Hazard = "detach() throws on an undefined tensor";
  else
    Result.Hazard = hazardInUnseenCode(
        C.E.P, C.E.function(S), C.M.nameOf(Holder),
        !C.M[C.M[Holder].Root].Declared ? false
                                        : C.M[Holder].Frame == C.E[S].Frame,
        [&](const Function &Other) {
          return any_of(Other.Sites, [&](const Site &Same) {
            return Same.Detach == Read->Detach;
          });
        });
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
  const Repair Here = repairAt(C, Copy, Holder);
  if (!Here.Changes.empty() && Here.Hazard.empty())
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
    if (!Part.Hazard.empty())
      Earlier.Hazard = Part.Hazard;
  }
  const bool IsBetter = !Earlier.Changes.empty() &&
                        (Earlier.Hazard.empty() || Here.Changes.empty());
  return IsBetter ? Earlier : Here;
}

Detaching::Repair Detaching::repair(const Context &C, ValueId Kept,
                                    CellId Holder) const {
  ValueSet Seen;
  return repairUpstream(C, Kept, Holder, Seen);
}

} // namespace tensorlife
