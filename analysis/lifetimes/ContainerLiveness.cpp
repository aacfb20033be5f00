//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the loops that fill containers, and each container's live range.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/ContainerLiveness.h"
#include "analysis/lifetimes/LargeValues.h"
#include "analysis/memory/Aliases.h"

using namespace llvm;

namespace tensorlife {

/// Whether the store runs once, or only after a test of the container's size.
static bool isCapped(const Context &Ctx, const Fill &F) {
  const Statement *Stores = Ctx.statementOf(F.Store);
  if (!Stores || Stores->Runs == Condition::Once)
    return bool(Stores);
  return Ctx.contains(F.Loop, [&](StepId S) {
    const Statement *Tests = Ctx.statementOf(S);
    return Ctx.Flow.instruction(S).isUse(UseKind::Count) && Tests &&
           Tests != Stores && Ctx.precedes(S, F.Store) &&
           is_contained(Ctx.mentions(S).Read, F.Container) &&
           Ctx.findAfter(
               S,
               [&](StepId Next) {
                 return Ctx.Flow.instruction(Next).Kind != Opcode::Label &&
                        (Ctx.Flow.instruction(Next).Kind ==
                             Opcode::NextIteration ||
                         !Ctx.Flow.isWithin(Next, F.Loop));
               },
               [&](StepId Next) { return Next == F.Store; });
  });
}

/// The allocations in \p Loop that the entries of \p F keep alive.
static ValueList ownersIn(const Context &Ctx, const Fill &F, RegionId Loop) {
  auto IsOwnEntry = [&](ValueId V) {
    return Ctx.Mem.isPartOf(Ctx.Values[V].Cell, F.Container);
  };
  ValueList Bare, Wrapped, Owners;
  for (const ValueId Entry : Ctx.withPointees(Ctx.Values.definedBy(F.Store)))
    if (Ctx.Bytes.device(Entry) == Device::Accelerator)
      (Ctx.Mem[Ctx.Values[Entry].Cell].From == Element ? Bare : Wrapped)
          .push_back(Entry);
  for (const ValueList *Entries : {&Bare, &Wrapped})
    for (const ValueId Owner : Ctx.Bytes.owners(*Entries)) {
      if (!Ctx.Bytes.allocates(Owner) ||
          !Ctx.Flow.isWithin(Ctx.Values[Owner].Step, Loop) ||
          Ctx.Bytes.device(Owner) != Device::Accelerator ||
          Ctx.Bytes.size(Owner) == Size::Small || !isSubstantial(Ctx, Owner))
        continue;
      // Dropping a bare pointer frees nothing.
      if (Ctx.Values.instruction(Owner).computes(Origin::DeviceMalloc) &&
          Entries == &Bare && none_of(Ctx.Bytes.aliases(Owner), [&](ValueId V) {
            return any_of(Ctx.Values[V].Readers, [&](StepId Reader) {
              return Ctx.Flow.instruction(Reader).isUse(UseKind::Adopt);
            });
          }))
        continue;
      // Replacing an entry with its own device copy is a transfer, not a fill.
      const bool Replaces =
          Ctx.Values.instruction(Owner).Op.Alias == Aliasing::MayAlias &&
          any_of(Ctx.Values.readBy(Ctx.Values[Owner].Step), IsOwnEntry);
      if (!Replaces)
        Owners.push_back(Owner);
    }
  return Owners;
}

/// The cells that \p Store writes, without those in objects that its variable
/// points to only at other times, as after `results = [results]`.
static CellList entriesWrittenBy(const Context &Ctx, StepId Store) {
  const Mentions &Named = Ctx.mentions(Store);
  CellList Written = Named.Written;
  if (Written.size() < 2 || Named.Through.size() != 1)
    return Written;
  ValueList Pointers;
  copy_if(Ctx.Values.storedIn(Named.Through[0]), std::back_inserter(Pointers),
          [&](ValueId V) { return Ctx.Values.isHeldBefore(Store, V); });
  CellSet Objects;
  for (const ValueId V : Ctx.Bytes.owners(Pointers))
    Objects.set_union(Ctx.Mem[Ctx.Values[V].Cell].Targets);
  erase_if(Written,
           [&](CellId C) { return !Objects.contains(Ctx.Mem[C].Root); });
  return Written;
}

static std::optional<Fill> asFill(const Context &Ctx, StepId S,
                                  Silences &Silent) {
  const Instruction &I = Ctx.Flow.instruction(S);
  if (I.Kind != Opcode::Copy)
    return std::nullopt;
  const CellList Written = entriesWrittenBy(Ctx, S);
  if (Written.size() != 1)
    return std::nullopt;
  Fill F{S, Ctx.Mem.containerOf(Written[0]), {}, {}};
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(S);
  if (!F.Container || Loops.empty() || !Ctx.Mem.outlives(F.Container, Loops[0]))
    return std::nullopt;
  // An inner loop may only take a batch's result apart.
  const bool IsUnconditional =
      Ctx.statementOf(S) && Ctx.statementOf(S)->Runs == Condition::Always;
  for (const RegionId Loop :
       ArrayRef(Loops).take_front(IsUnconditional ? 2 : 1)) {
    if (Ctx.Flow.Regions[Loop].Frame != Ctx.Flow.Regions[Loops[0]].Frame ||
        !Ctx.Mem.outlives(F.Container, Loop))
      break;
    F.Loop = Loop;
    F.Owners = ownersIn(Ctx, F, Loop);
    if (F.Owners.empty())
      continue;
    const Variable *Key =
        I.Key ? &Ctx.Flow.sourceOfKey(Ctx.Flow[S].Frame, I.Key) : nullptr;
    // The inner loop's keys come again in the next batch.
    const bool Adds =
        I.Appends && (!Key || Loop == Loops[0]) && !isCapped(Ctx, F);
    F.Grows = Adds && (!Key || Key->Counts);
    F.MayGrow =
        Adds && Key && !Key->Constant && Ctx.Mem[Written[0]].From == MapValue;
    return F;
  }
  if (Silent.wants(Ctx, S) &&
      !Silent.add(Ctx, S, F.Container,
                  whyNotHeavy(Ctx, Ctx.Values.definedBy(S))))
    Silent.add(Ctx, S, F.Container,
               Objection::unshown(
                   "gets no tensor that the loop is known to allocate"));
  return std::nullopt;
}

std::vector<Fill> findFills(const Context &Ctx, Silences &Silent) {
  std::vector<Fill> Fills;
  for (const StepId S : Ctx.Order)
    if (std::optional<Fill> F = asFill(Ctx, S, Silent))
      Fills.push_back(std::move(*F));
  return Fills;
}

ContainerLiveness::ContainerLiveness(const Context &Ctx, CellId Container)
    : Ctx(Ctx), Container(Container), Owned(Ctx.Mem.owned(Container)) {
  followAliases();
  findRelevantSteps();
}

bool ContainerLiveness::hasIndirectUses(RegionId Loop) const {
  return InFlight || any_of(Indirect, [&](StepId S) {
           const Instruction &I = Ctx.Flow.instruction(S);
           return !(I.isBackward() || I.readsOnlyMetadata()) ||
                  !Ctx.Flow.isWithin(S, Loop);
         });
}

bool ContainerLiveness::isLive(StepId At) const {
  if (Live)
    return Live->contains(At);
  Live.emplace();
  SmallVector<StepId> Uses;
  copy_if(Relevant, std::back_inserter(Uses),
          [&](StepId S) { return isUse(S); });
  Ctx.stepsAfter(
      Uses,
      [&](StepId S) {
        Live->insert(S);
        return Relevant.contains(S) && isRelease(S);
      },
      Direction::Backward);
  return Live->contains(At);
}

void ContainerLiveness::findRelevantSteps() {
  auto Add = [&](const auto &Steps) {
    Relevant.insert(Steps.begin(), Steps.end());
  };
  for (const CellId Part : Owned) {
    Add(Ctx.stepsNaming(Part));
    for (const ValueId V : Ctx.Values.storedIn(Part))
      Add(Ctx.Values[V].Readers);
  }
  for (CellId Whole = Container; Whole; Whole = Ctx.Mem[Whole].Parent)
    Add(Ctx.stepsNaming(Whole));
  Add(Indirect);
  if (InFlight) {
    Add(Ctx.stepsUsing(UseKind::Synchronize));
    Add(Ctx.stepsUsing(UseKind::SynchronizeStream));
  }
  if (Ctx.Mem[Container].Kind == Cell::Heap)
    for (const CellId Pointer : Ctx.Mem.ids())
      if (Ctx.Mem[Pointer].Kind == Cell::Named &&
          (Ctx.Mem[Pointer].IsPointer || !Ctx.Mem.isLeaf(Pointer)))
        Add(Ctx.stepsNaming(Pointer));
}

static ValueList storageOwners(const Context &Ctx, ArrayRef<ValueId> Entries) {
  ValueList Owners = Ctx.Bytes.owners(Entries);
  erase_if(Owners, [&](ValueId V) {
    return Ctx.Values.instruction(V).Kind == Opcode::Clear ||
           Ctx.Values.instruction(V).computes(Origin::Settings);
  });
  return Owners;
}

void ContainerLiveness::followAliases() {
  constexpr StringLiteral Elsewhere =
      "holds a tensor that may be kept elsewhere";
  ValueList Entries, Loans, Nodes;
  for (const CellId Part : Owned) {
    share(whyEscaped(Ctx, Part));
    if (Ctx.Mem[Part].Pinned && Part != Container)
      share(Objection::needed("has entries that a box or a view also holds"));
    append_range(Entries, Ctx.Values.storedIn(Part));
    for (const StepId S : Ctx.stepsNaming(Part))
      if (Ctx.Flow.instruction(S).computes(Origin::Loan))
        append_range(Loans, Ctx.Values.definedBy(S));
  }

  for (const ValueId V : Ctx.Bytes.aliases(storageOwners(Ctx, Entries))) {
    if (const Cell &Home = Ctx.Mem[Ctx.Values[V].Cell];
        Home.Escaped && Home.Kind != Cell::Temporary && Ctx.Values[V].Step)
      share(Objection::needed(Elsewhere, Home.EscapedAt ? Home.EscapedAt
                                                        : Ctx.Values[V].Step));
    if (Ctx.Values.instruction(V).lends())
      Loans.push_back(V);
    for (const StepId Reader : Ctx.Values[V].Readers) {
      // A caller who gets one tensor back has no hold on the others.
      const bool IsSoleResult =
          Ctx.isInDriver(Reader) && !Ctx.Mem[Ctx.Values[V].Cell].Parent &&
          Ctx.Mem[Ctx.Values[V].Cell].Kind == Cell::Temporary;
      if (Ctx.Flow.letsEscape(Reader) && !IsSoleResult)
        share(Objection::needed(Elsewhere, Reader));
      InFlight |= Ctx.Flow.instruction(Reader).isUse(UseKind::InFlight);
    }
    // A graph keeps what it was computed from until its backward pass.
    for (const ValueId User : Ctx.Values[V].Users)
      if (Ctx.Grad.carriesGraph(User) && Ctx.Grad.isNeeded(User))
        Nodes.push_back(User);
  }
  for (const StepId Pass : Ctx.Grad.neededBy(Nodes))
    Indirect.insert(Pass);
  for (const ValueId V : Ctx.Bytes.aliases(Loans))
    Indirect.insert(Ctx.Values[V].Readers.begin(), Ctx.Values[V].Readers.end());
  for (const ValueId Loan : Loans)
    if (const StepId Lost = Sharing ? StepId() : findLossOf(Ctx, Loan))
      share(Objection::needed("lends an address that is not followed", Lost));

  InFlight |= !Ctx.stepsUsing(UseKind::SideStream).empty();
  if (InFlight && Ctx.stepsUsing(UseKind::Synchronize).empty() &&
      Ctx.stepsUsing(UseKind::SynchronizeStream).empty())
    share(Objection::needed("may be read by work that nothing waits for"));
  for (const StepId S : Ctx.stepsUsing(UseKind::Capture))
    share(Objection::needed("may be read by a CUDA graph", S));
}

bool ContainerLiveness::covers(ArrayRef<CellId> Cells) const {
  return Cells.size() == 1 && Ctx.Mem[Cells[0]].Singular &&
         Ctx.Mem.isPartOf(Container, Cells[0]);
}

bool ContainerLiveness::isInside(ArrayRef<CellId> Cells) const {
  return any_of(Cells, [&](CellId Part) {
    return Part != Container && Owned.contains(Part);
  });
}

bool ContainerLiveness::isUse(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  const Mentions &Named = Ctx.mentions(S);
  if (Indirect.contains(S) || (InFlight && I.synchronizes()))
    return true;
  if (isInside(Named.Read) || isInside(Named.Through) ||
      (I.Kind != Opcode::Bind && is_contained(Named.Read, Container)))
    return true;
  if (isInside(Named.Written) && !(I.Appends && !I.Key))
    return true;
  return any_of(Ctx.Values.readBy(S), [&](ValueId V) { return holds(V); });
}

bool ContainerLiveness::isRelease(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  return (I.Kind != Opcode::Call && covers(Ctx.mentions(S).Written)) ||
         (I.Moves && covers(Ctx.mentions(S).Read));
}

bool ContainerLiveness::isDrain(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  const Mentions &Named = Ctx.mentions(S);
  auto Overlaps = [&](CellId Other) {
    return Owned.contains(Other) || Ctx.Mem.isPartOf(Container, Other);
  };
  if (I.isUse(UseKind::Remove) || I.Moves)
    return any_of(Named.Read, Overlaps);
  if (I.Kind == Opcode::Clear && !I.Assumed && any_of(Named.Written, Overlaps))
    return !isRelease(S) && Ctx.Mem[Named.Written[0]].Kind != Cell::Heap;
  if (I.Kind == Opcode::Copy && !I.Appends && isInside(Named.Written))
    return all_of(Ctx.Values.definedBy(S), [&](ValueId V) {
      return Ctx.Bytes.device(V) == Device::Host;
    });
  // A container on the heap may go with any pointer to it.
  return Ctx.Mem[Container].Kind == Cell::Heap &&
         (I.Kind == Opcode::End || I.Kind == Opcode::Clear) && !I.Assumed &&
         any_of(Named.Written, [&](CellId Pointer) {
           return Ctx.Mem[Pointer].Kind == Cell::Named &&
                  Ctx.Flow.isWithin(Ctx.Mem[Container].Region,
                                    Ctx.Mem[Pointer].Region) &&
                  Ctx.Mem.owned(Pointer).contains(Container);
         });
}

bool ContainerLiveness::hasTwinAt(StepId S) const {
  const ValueList Held = Ctx.aliveBefore(S);
  ValueList Entries;
  copy_if(Ctx.Values.heldBefore(S), std::back_inserter(Entries),
          [&](ValueId V) { return holds(V); });
  const ValueSet Sharing = Ctx.Bytes.aliases(storageOwners(Ctx, Entries));
  return any_of(Held, [&](ValueId V) {
    return Sharing.contains(V) && !holds(V) &&
           Ctx.Mem.containerOf(Ctx.Values[V].Cell) && !Ctx.Bytes.isBorrowed(V);
  });
}

} // namespace tensorlife
