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

#include "analysis/lifetimes/Replacement.h"

using namespace llvm;

namespace tensorlife {

const Name &spellingOf(const Context &Ctx, StepId Assignment) {
  return Ctx.Flow.function(Assignment)
      .Names[Ctx.Flow.instruction(Assignment).Target];
}

Replacement::Replacement(const Context &Ctx, StepId Assignment,
                         ValueId Allocation)
    : Ctx(Ctx), Assignment(Assignment), Allocation(Allocation),
      Target(Ctx.mentions(Assignment).Written[0]) {
  const StepId Allocates = Ctx.Values[Allocation].Step;
  StepId Here = Assignment;
  while (!Ctx.Flow.liftTo(Allocates, Ctx.Flow[Here].Frame))
    Here = Ctx.Flow.Frames[Ctx.Flow[Here].Frame].Caller;
  const StepId There = Ctx.Flow.liftTo(Allocates, Ctx.Flow[Here].Frame);
  if (!Ctx.precedes(Allocates, Assignment) || !Ctx.statementOf(There) ||
      Ctx.statementOf(There)->In != Ctx.Flow.instruction(Here).In)
    return;
  Boundary = Ctx.boundaryOf(There);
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
  if (Ctx.Mem[Target].From == Gradient)
    AddFrom(Ctx.Order);
  for (CellId Whole = Target; Whole; Whole = Ctx.Mem[Whole].Parent)
    AddFrom(Ctx.stepsNaming(Whole));
  return *Releases;
}

bool Replacement::emptiesTarget(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  const Mentions &Named = Ctx.mentions(S);
  auto Covers = [&](CellId Other) {
    return Ctx.Mem.isPartOf(Target, Other) &&
           (Ctx.Mem[Other].Kind != Cell::Temporary || I.Kind == Opcode::Clear);
  };
  // Any handle of a tensor leads to its gradient.
  if (Ctx.Mem[Target].From == Gradient &&
      (I.isUse(UseKind::ZeroGrad) ||
       (I.Kind == Opcode::Clear && is_contained(I.Dest.Path, Gradient))))
    return true;
  return (I.Kind != Opcode::Call && any_of(Named.Written, Covers)) ||
         (I.Moves && any_of(Named.Read, Covers));
}

bool Replacement::showsLargeSize() const {
  auto IsWeight = [&](ValueId V) {
    return Ctx.Values.instruction(V).computes(Origin::Gradient) ||
           Ctx.Values.instruction(V).computes(Origin::Parameter);
  };
  auto KeepsSize = [&](ValueId V) {
    return isInWindow(V) &&
           (Ctx.Bytes.sharesStorage(V) ||
            Ctx.Values.instruction(V).Op.Shape == ResultShape::Pointwise);
  };
  const Size Extent = Ctx.Bytes.size(Allocation);
  const bool OnHost = Ctx.Bytes.device(Allocation) == Device::Host;
  if (Extent == Size::Small || (OnHost && Extent != Size::Large))
    return false;
  return any_of(Ctx.Values.upstream(Allocation, KeepsSize), [&](ValueId V) {
    const Instruction &I = Ctx.Values.instruction(V);
    if (!isInWindow(V) || I.Kind != Opcode::Compute)
      return false;
    if (I.Op.ChangesType || I.Op.Clones)
      return Ctx.Mem[Target].From == Gradient ||
             (I.Op.ChangesType && Extent == Size::Large &&
              Ctx.Bytes.device(Ctx.Values[V].Operands[0].empty()
                                   ? V
                                   : Ctx.Values[V].Operands[0][0]) ==
                  Ctx.Bytes.device(V)) ||
             any_of(Ctx.Bytes.owners(Ctx.Values[V].Operands[0]), IsWeight);
    // A helper that makes a tensor of moderate size is how batches are made.
    const bool InHelper =
        Ctx.Flow[Ctx.Values[V].Step].Frame != Ctx.Flow[Boundary].Frame &&
        Ctx.Values.instruction(V).Op.From == Origin::Operator &&
        Ctx.Mem.isLeaf(Target) && !Ctx.Mem[Target].IsPointer;
    // So is filling a tensor on the host and moving it.
    if (Ctx.Bytes.device(V) == Device::Host && Ctx.Bytes.size(V) != Size::Large)
      return false;
    return I.Args.empty() &&
           Ctx.Bytes.size(V) >= (InHelper && I.Op.Factors.empty()
                                     ? Size::Dynamic
                                     : Size::Moderate) &&
           !I.computes(Origin::Settings);
  });
}

bool Replacement::isBucket() const {
  const StepId Made = Ctx.Values[Allocation].Step;
  const Cell &Variable = Ctx.Mem[Target];
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Made);
  return Ctx.Flow.P.Written.HidesSizes && Variable.Kind == Cell::Named &&
         !Variable.Parent && Variable.IsPointer &&
         Ctx.Flow[Boundary].Frame == Ctx.Flow[Assignment].Frame &&
         !Ctx.isInForwardPass(Ctx.Flow[Assignment].Frame) &&
         Ctx.Flow.instruction(Made).Op.Shape == ResultShape::Factory &&
         Ctx.Bytes.device(Allocation) == Device::Accelerator &&
         !Loops.empty() && !Ctx.Flow.isWithin(Assignment, Loops[0]);
}

bool Replacement::isBatch() const {
  if (Ctx.Mem[Target].Parent || Ctx.Mem[Target].Kind != Cell::Named)
    return false;
  return any_of(Ctx.Bytes.aliases(Allocation), [&](ValueId V) {
    return any_of(Ctx.Values[V].Users, [&](ValueId User) {
      return Ctx.Values.instruction(User).computes(Origin::Model) ||
             Ctx.Grad.carriesGraph(User);
    });
  });
}

/// Whether the step \p Stored may have filled the very entry that is assigned.
bool Replacement::isSameEntry(StepId Stored) const {
  const Instruction &Store = Ctx.Flow.instruction(Stored);
  const Name &Spelled = spellingOf(Ctx, Assignment);
  // A condition on one of many entries is how a cache is filled.
  if (!Ctx.Mem.containerOf(Target) || Spelled.Release.empty() ||
      runs() != Condition::Always ||
      (Ctx.Mem[Target].From == MapValue && !Spelled.IsFixed))
    return false;
  return !Store.Target || spellingOf(Ctx, Stored).Text == Spelled.Text;
}

/// Whether \p Old is still in the target at the allocation, on a path that the
/// program can be expected to take.
bool Replacement::survives(ValueId Old) const {
  const StepId Stored = Ctx.Values[Old].Step;
  const bool Repeats = Ctx.locationOf(Stored) == Ctx.locationOf(Assignment);
  const bool IsOneOfMany = !Ctx.Mem[Target].Singular;
  if (IsOneOfMany && !isSameEntry(Stored))
    return false;
  // A set-up does not meet what it stored itself.
  const bool FollowsInSetUp =
      Ctx.Flow[Stored].Frame == Ctx.Flow[Assignment].Frame &&
      Ctx.precedes(Assignment, Stored) && Ctx.runsOnlyAtFirst(Stored);
  if ((Repeats || FollowsInSetUp) && Ctx.runsOnlyAtFirst(Assignment))
    return false;

  DenseSet<StepId> Emptying;
  if (IsOneOfMany || Ctx.Mem[Target].From == Gradient)
    for (const StepId S : releases())
      if (S != Stored)
        for (const StepId Loop : Ctx.loopsWithout(S, Assignment))
          Emptying.insert(Loop);
  auto Stops = [&](StepId S) {
    // Only a test before the assignment shows that unknown callers come back.
    const bool IsAssumed = Repeats ? Ctx.isInDriver(S) : Ctx.isReentry(S);
    return (IsAssumed && runs() != Condition::Sometimes) ||
           Emptying.contains(S) ||
           (S != Assignment && S != Stored && isRelease(S));
  };

  // The next iteration of a loop over entries is at the next entry.
  SmallVector<StepId> From{Stored};
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Stored);
  if (IsOneOfMany && Stored == Assignment && !Loops.empty() &&
      !spellingOf(Ctx, Assignment).IsFixed) {
    From = Ctx.exitsOf(Loops[0], Stored);
    erase_if(From, Stops);
  }
  return bool(Ctx.findAfter(
      From, [&](StepId S) { return S == Ctx.Values[Allocation].Step; }, Stops));
}

ValueSet Replacement::aliasesOfOld() const {
  ValueList Held;
  for (const CellId Part : Ctx.Mem.owned(Target))
    append_range(Held, Ctx.Values.storedIn(Part));
  return Ctx.Bytes.aliases(Ctx.Bytes.owners(Held));
}

ValueId Replacement::heldValue() const {
  const ValueList Held = Ctx.Values.heldBefore(Ctx.Values[Allocation].Step);
  const CellSet Owned = Ctx.Mem.owned(Target);
  const bool IsBucket = isBucket();
  auto MayHoldOld = [&](ValueId V) {
    const StepId Store = Ctx.Values[V].Step;
    if (!IsBucket || !Store || !Ctx.statementOf(Store) ||
        !Ctx.Mem.containerOf(Ctx.Values[V].Cell))
      return Ctx.Mem[Ctx.Values[V].Cell].Kind != Cell::Heap;
    // Another list takes the whole bucket, where a cache takes an entry now and
    // then.
    return Ctx.statementOf(Store)->Runs == Condition::Always &&
           (Ctx.Mem[Ctx.Values[V].Cell].Kind != Cell::Heap ||
            Ctx.Flow[Store].Frame == Ctx.Flow[Assignment].Frame);
  };
  for (const ValueId Old : Ctx.Mem[Target].Kind == Cell::Temporary
                               ? ValueList(Ctx.Values.storedIn(Target))
                               : Held) {
    if (!Ctx.Mem.isPartOf(Ctx.Values[Old].Cell, Target) ||
        !Ctx.Values[Old].Step)
      continue;
    // What the target points to at other times says nothing of such a value.
    if (all_of(Ctx.Bytes.owners(Old), [&](ValueId V) {
          const Instruction &I = Ctx.Values.instruction(V);
          return I.computes(Origin::Unknown) || I.computes(Origin::Initial) ||
                 I.isEscape();
        }))
      continue;
    const ValueList Owners =
        Ctx.Bytes.owners(Ctx.withPointees(Old).getArrayRef());
    const ValueSet Aliases = Ctx.Bytes.aliases(Owners);
    const bool IsHeavy = any_of(Owners, [&](ValueId V) {
      return Ctx.Bytes.allocates(V) && Ctx.Bytes.size(V) != Size::Small;
    });
    const bool IsShared = any_of(Held, [&](ValueId V) {
      return Aliases.contains(V) && !Owned.contains(Ctx.Values[V].Cell) &&
             !(isInWindow(V) &&
               Ctx.precedes(Ctx.Values[V].Step, Ctx.Values[Allocation].Step)) &&
             MayHoldOld(V) && !Ctx.Bytes.isBorrowed(V) &&
             Ctx.Values.instruction(V).Kind != Opcode::Clear &&
             !Ctx.Values.instruction(V).computes(Origin::Settings);
    });
    if (IsHeavy && !IsShared && survives(Old))
      return Old;
  }
  return {};
}

Dependence Replacement::dependence() const {
  const ValueSet Aliases = aliasesOfOld();
  const CellSet Owned = Ctx.Mem.owned(Target);
  auto IsOld = [&](ValueId V) {
    return !isInWindow(V) && (Aliases.contains(V) ||
                              Ctx.Mem.isPartOf(Ctx.Values[V].Cell, Target));
  };
  auto LeadsToOld = [&](CellId Pointer) {
    return any_of(Ctx.Mem[Pointer].Targets,
                  [&](CellId To) {
                    return Owned.contains(To) && !Ctx.Mem.isPartOf(To, Target);
                  }) &&
           !all_of(Ctx.Values.storedIn(Pointer),
                   [&](ValueId V) { return isInWindow(V); });
  };
  Dependence Most =
      any_of(Owned, [&](CellId Part) { return Ctx.Mem[Part].Pinned; })
          ? Dependence::Metadata
          : Dependence::None;
  auto ReadsData = [&](StepId S) {
    const Instruction &I = Ctx.Flow.instruction(S);
    const Mentions &Named = Ctx.mentions(S);
    const bool NamesTarget =
        I.Kind != Opcode::Bind && any_of(Named.Read, [&](CellId Read) {
          return Ctx.Mem.isPartOf(Read, Target) ||
                 (Ctx.Mem[Read].From == Gradient &&
                  Ctx.Mem[Target].From == Gradient &&
                  Ctx.Bytes.mayShareStorage(
                      Ctx.Values.storedIn(Ctx.Mem[Read].Parent),
                      Ctx.Values.storedIn(Ctx.Mem[Target].Parent)));
        });
    if (!NamesTarget && none_of(Ctx.Values.readBy(S), IsOld) &&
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
  return bool(Ctx.findAfter(
      Boundary, [&](StepId S) { return !Replaces(S) && Matches(S); },
      Replaces));
}

bool Replacement::isOneStatement() const {
  return Boundary == Ctx.boundaryOf(Assignment) &&
         !reaches([&](StepId S) { return !isInWindow(S); });
}

std::vector<Replacement> replacementsAt(const Context &Ctx, StepId S) {
  std::vector<Replacement> Found;
  // Assigning a raw pointer frees nothing; findLateFrees() looks at those.
  if (Ctx.Flow.instruction(S).Target && spellingOf(Ctx, S).Owns &&
      Ctx.mentions(S).Written.size() == 1)
    for (const ValueId V : Ctx.Bytes.owners(
             Ctx.withPointees(Ctx.Values.definedBy(S)).getArrayRef()))
      if (Ctx.Bytes.allocates(V) && Ctx.Bytes.size(V) != Size::Small &&
          !Ctx.Values.instruction(V).computes(Origin::Model) &&
          Ctx.Mem[Ctx.Values[V].Cell].Root !=
              Ctx.Mem[Ctx.mentions(S).Written[0]].Root)
        if (Replacement R(Ctx, S, V); R.isWellFormed())
          Found.push_back(std::move(R));
  return Found;
}

} // namespace tensorlife
