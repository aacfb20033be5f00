//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decides whether an old value is held, and needed, while its successor is
/// made.
///
//===----------------------------------------------------------------------===//

#include "analysis/Replacement.h"

using namespace llvm;

namespace tensorlife {

const Name &spellingOf(const Context &C, StepId Assignment) {
  return C.E.function(Assignment).Names[C.E.instruction(Assignment).Target];
}

Replacement::Replacement(const Context &C, StepId Assignment,
                         ValueId Allocation)
    : C(C), Assignment(Assignment), Allocation(Allocation),
      Target(C.mentions(Assignment).Written[0]) {
  const StepId Allocates = C.G[Allocation].Step;
  StepId Here = Assignment;
  while (!C.E.liftTo(Allocates, C.E[Here].Frame))
    Here = C.E.Frames[C.E[Here].Frame].Caller;
  const StepId There = C.E.liftTo(Allocates, C.E[Here].Frame);
  if (!C.precedes(Allocates, Assignment) || !C.statementOf(There) ||
      C.statementOf(There)->In != C.E.instruction(Here).In)
    return;
  Boundary = C.boundaryOf(There);
}

/// A search may ask this of every step, and few of them name the target.
const DenseSet<StepId> &Replacement::releases() const {
  if (Releases)
    return *Releases;
  Releases.emplace();
  auto AddFrom = [&](ArrayRef<StepId> Steps) {
    for (const StepId S : Steps)
      if (emptiesTarget(S))
        Releases->insert(S);
  };
  if (C.M[Target].From == Gradient)
    AddFrom(C.Order);
  for (CellId Whole = Target; Whole; Whole = C.M[Whole].Parent)
    AddFrom(C.stepsNaming(Whole));
  return *Releases;
}

bool Replacement::emptiesTarget(StepId S) const {
  const Instruction &I = C.E.instruction(S);
  const Mentions &Named = C.mentions(S);
  auto Covers = [&](CellId Other) {
    return C.M.isPartOf(Target, Other) &&
           (C.M[Other].Kind != Cell::Temporary || I.Kind == Opcode::Clear);
  };
  // Any handle of a tensor leads to its gradient.
  if (C.M[Target].From == Gradient &&
      (I.isUse(UseKind::ZeroGrad) ||
       (I.Kind == Opcode::Clear && is_contained(I.Dest.Path, Gradient))))
    return true;
  return (I.Kind != Opcode::Call && any_of(Named.Written, Covers)) ||
         (I.Moves && any_of(Named.Read, Covers));
}

bool Replacement::showsLargeSize() const {
  auto IsWeight = [&](ValueId V) {
    return C.G.instruction(V).computes(Origin::Gradient) ||
           C.G.instruction(V).computes(Origin::Parameter);
  };
  auto KeepsSize = [&](ValueId V) {
    return isInWindow(V) &&
           (C.Bytes.sharesStorage(V) ||
            C.G.instruction(V).Op.Shape == ResultShape::Pointwise);
  };
  const Size Extent = C.Bytes.size(Allocation);
  const bool OnHost = C.Bytes.device(Allocation) == Device::Host;
  if (Extent == Size::Small || (OnHost && Extent != Size::Large))
    return false;
  return any_of(C.G.upstream(Allocation, KeepsSize), [&](ValueId V) {
    const Instruction &I = C.G.instruction(V);
    if (!isInWindow(V) || I.Kind != Opcode::Compute)
      return false;
    if (I.Op.ChangesType || I.Op.Clones)
      return C.M[Target].From == Gradient ||
             (I.Op.ChangesType && Extent == Size::Large &&
              C.Bytes.device(
                  C.G[V].Operands[0].empty() ? V : C.G[V].Operands[0][0]) ==
                  C.Bytes.device(V)) ||
             any_of(C.Bytes.owners(C.G[V].Operands[0]), IsWeight);
    // A helper that makes a tensor of moderate size is how batches are made.
    const bool InHelper = C.E[C.G[V].Step].Frame != C.E[Boundary].Frame &&
                          C.G.instruction(V).Op.From == Origin::Operator &&
                          C.M.isLeaf(Target) && !C.M[Target].IsPointer;
    // So is filling a tensor on the host and moving it.
    if (C.Bytes.device(V) == Device::Host && C.Bytes.size(V) != Size::Large)
      return false;
    return I.Args.empty() &&
           C.Bytes.size(V) >= (InHelper && I.Op.Factors.empty()
                                   ? Size::Dynamic
                                   : Size::Moderate) &&
           !I.computes(Origin::Settings);
  });
}

bool Replacement::isBatch() const {
  if (C.M[Target].Parent || C.M[Target].Kind != Cell::Named)
    return false;
  return any_of(C.Bytes.aliases(Allocation), [&](ValueId V) {
    return any_of(C.G[V].Users, [&](ValueId User) {
      return C.G.instruction(User).computes(Origin::Model) ||
             C.Grad.carriesGraph(User);
    });
  });
}

/// Whether the step \p Stored may have filled the very entry that is assigned.
bool Replacement::isSameEntry(StepId Stored) const {
  const Instruction &Store = C.E.instruction(Stored);
  const Name &Spelled = spellingOf(C, Assignment);
  // A condition on one of many entries is how a cache is filled.
  if (!C.M.containerOf(Target) || Spelled.Release.empty() ||
      runs() != Condition::Always ||
      (C.M[Target].From == MapValue && !Spelled.IsFixed))
    return false;
  return !Store.Target || spellingOf(C, Stored).Text == Spelled.Text;
}

/// Whether \p Old is still in the target at the allocation, on a path that the
/// program can be expected to take.
bool Replacement::survives(ValueId Old) const {
  const StepId Stored = C.G[Old].Step;
  const bool Repeats = C.locationOf(Stored) == C.locationOf(Assignment);
  const bool IsOneOfMany = !C.M[Target].Singular;
  if (IsOneOfMany && !isSameEntry(Stored))
    return false;
  // A set-up does not meet what it stored itself.
  const bool FollowsInSetUp = C.E[Stored].Frame == C.E[Assignment].Frame &&
                              C.precedes(Assignment, Stored) &&
                              C.runsOnlyAtFirst(Stored);
  if ((Repeats || FollowsInSetUp) && C.runsOnlyAtFirst(Assignment))
    return false;

  DenseSet<StepId> Emptying;
  if (IsOneOfMany || C.M[Target].From == Gradient)
    for (const StepId S : releases())
      if (S != Stored)
        for (const StepId Loop : C.loopsWithout(S, Assignment))
          Emptying.insert(Loop);
  auto Stops = [&](StepId S) {
    // Only a test before the assignment shows that unknown callers come back.
    const bool IsAssumed = Repeats ? C.isInDriver(S) : C.isReentry(S);
    return (IsAssumed && runs() != Condition::Sometimes) ||
           Emptying.contains(S) ||
           (S != Assignment && S != Stored && isRelease(S));
  };

  // The next iteration of a loop over entries is at the next entry.
  SmallVector<StepId> From{Stored};
  const SmallVector<RegionId, 4> Loops = C.E.loopsAround(Stored);
  if (IsOneOfMany && Stored == Assignment && !Loops.empty() &&
      !spellingOf(C, Assignment).IsFixed) {
    From = C.exitsOf(Loops[0], Stored);
    erase_if(From, Stops);
  }
  return bool(C.findAfter(
      From, [&](StepId S) { return S == C.G[Allocation].Step; }, Stops));
}

ValueSet Replacement::aliasesOfOld() const {
  Values Held;
  for (const CellId Part : C.M.owned(Target))
    append_range(Held, C.G.storedIn(Part));
  return C.Bytes.aliases(C.Bytes.owners(Held));
}

ValueId Replacement::heldValue() const {
  const Values Held = C.G.heldBefore(C.G[Allocation].Step);
  const CellSet Owned = C.M.owned(Target);
  for (const ValueId Old : C.M[Target].Kind == Cell::Temporary
                               ? Values(C.G.storedIn(Target))
                               : Held) {
    if (!C.M.isPartOf(C.G[Old].Cell, Target) || !C.G[Old].Step)
      continue;
    const Values Owners = C.Bytes.owners(C.withPointees(Old).getArrayRef());
    const ValueSet Aliases = C.Bytes.aliases(Owners);
    const bool IsHeavy = any_of(Owners, [&](ValueId V) {
      return C.Bytes.allocates(V) && C.Bytes.size(V) != Size::Small;
    });
    const bool IsShared = any_of(Held, [&](ValueId V) {
      return Aliases.contains(V) && !Owned.contains(C.G[V].Cell) &&
             !(isInWindow(V) &&
               C.precedes(C.G[V].Step, C.G[Allocation].Step)) &&
             C.M[C.G[V].Cell].Kind != Cell::Heap && !C.Bytes.isBorrowed(V) &&
             C.G.instruction(V).Kind != Opcode::Clear &&
             !C.G.instruction(V).computes(Origin::Settings);
    });
    if (IsHeavy && !IsShared && survives(Old))
      return Old;
  }
  return {};
}

Dependence Replacement::dependence() const {
  const ValueSet Aliases = aliasesOfOld();
  const CellSet Owned = C.M.owned(Target);
  auto IsOld = [&](ValueId V) {
    return !isInWindow(V) &&
           (Aliases.contains(V) || C.M.isPartOf(C.G[V].Cell, Target));
  };
  auto LeadsToOld = [&](CellId Pointer) {
    return any_of(C.M[Pointer].Targets,
                  [&](CellId To) {
                    return Owned.contains(To) && !C.M.isPartOf(To, Target);
                  }) &&
           !all_of(C.G.storedIn(Pointer),
                   [&](ValueId V) { return isInWindow(V); });
  };
  Dependence Most = any_of(Owned, [&](CellId Part) { return C.M[Part].Pinned; })
                        ? Dependence::Metadata
                        : Dependence::None;
  auto ReadsData = [&](StepId S) {
    const Instruction &I = C.E.instruction(S);
    const Mentions &Named = C.mentions(S);
    const bool NamesTarget =
        I.Kind != Opcode::Bind && any_of(Named.Read, [&](CellId Read) {
          return C.M.isPartOf(Read, Target) ||
                 (C.M[Read].From == Gradient && C.M[Target].From == Gradient &&
                  C.Bytes.mayShareStorage(C.G.storedIn(C.M[Read].Parent),
                                          C.G.storedIn(C.M[Target].Parent)));
        });
    if (!NamesTarget && none_of(C.G.readBy(S), IsOld) &&
        none_of(Named.Through, LeadsToOld))
      return false;
    Most = Dependence::Metadata;
    return !I.readsOnlyMetadata() && !I.isUse(UseKind::Count) &&
           !I.computes(Origin::Settings);
  };
  return reaches(ReadsData) ? Dependence::Data : Most;
}

bool Replacement::reaches(StepPredicate Matches) const {
  auto Replaces = [&](StepId S) { return S == Assignment || isRelease(S); };
  return bool(C.findAfter(
      Boundary, [&](StepId S) { return !Replaces(S) && Matches(S); },
      Replaces));
}

bool Replacement::isOneStatement() const {
  return Boundary == C.boundaryOf(Assignment) &&
         !reaches([&](StepId S) { return !isInWindow(S); });
}

std::vector<Replacement> replacementsAt(const Context &C, StepId S) {
  std::vector<Replacement> Found;
  // Assigning a raw pointer frees nothing; findLateFrees() looks at those.
  if (C.E.instruction(S).Target && spellingOf(C, S).Owns &&
      C.mentions(S).Written.size() == 1)
    for (const ValueId V :
         C.Bytes.owners(C.withPointees(C.G.definedBy(S)).getArrayRef()))
      if (C.Bytes.allocates(V) && C.Bytes.size(V) != Size::Small &&
          !C.G.instruction(V).computes(Origin::Model) &&
          C.M[C.G[V].Cell].Root != C.M[C.mentions(S).Written[0]].Root)
        if (Replacement R(C, S, V); R.isWellFormed())
          Found.push_back(std::move(R));
  return Found;
}

} // namespace tensorlife
