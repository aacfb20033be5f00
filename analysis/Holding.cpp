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

#include "analysis/Holding.h"
#include "analysis/Aliases.h"

using namespace llvm;

namespace tensorlife {

/// Whether the store runs once, or only after a test of the container's size.
static bool isCapped(const Context &C, const Fill &F) {
  const Statement *Stores = C.statementOf(F.Store);
  if (!Stores || Stores->Runs == Condition::Once)
    return bool(Stores);
  return C.contains(F.Loop, [&](StepId S) {
    const Statement *Tests = C.statementOf(S);
    return C.E.instruction(S).isUse(UseKind::Count) && Tests &&
           Tests != Stores && C.precedes(S, F.Store) &&
           is_contained(C.mentions(S).Read, F.Container) &&
           C.findAfter(
               S,
               [&](StepId Next) {
                 return C.E.instruction(Next).Kind != Opcode::Label &&
                        (C.E.instruction(Next).Kind == Opcode::NextIteration ||
                         !C.E.isWithin(Next, F.Loop));
               },
               [&](StepId Next) { return Next == F.Store; });
  });
}

static std::optional<Fill> asFill(const Context &C, StepId S) {
  const Instruction &I = C.E.instruction(S);
  const Cells &Written = C.mentions(S).Written;
  if (I.Kind != Opcode::Copy || Written.size() != 1)
    return std::nullopt;
  Fill F{S, C.M.containerOf(Written[0]), {}, {}};
  const SmallVector<RegionId, 4> Loops = C.E.loopsAround(S);
  if (!F.Container || Loops.empty() || !C.M.outlives(F.Container, Loops[0]))
    return std::nullopt;
  F.Loop = Loops[0];
  F.Grows = I.Appends &&
            (!I.Key || C.E.sourceOfKey(C.E[S].Frame, I.Key).Counts) &&
            !isCapped(C, F);

  auto IsOwnEntry = [&](ValueId V) {
    return C.M.isPartOf(C.G[V].Cell, F.Container);
  };
  for (const ValueId Entry : C.withPointees(C.G.definedBy(S)))
    for (const ValueId Owner : C.Bytes.owners(Entry)) {
      if (!C.Bytes.allocates(Owner) || !C.E.isWithin(C.G[Owner].Step, F.Loop) ||
          C.Bytes.device(Owner) != Device::Accelerator ||
          C.Bytes.size(Owner) == Size::Small)
        continue;
      // Dropping a bare pointer frees nothing.
      if (C.G.instruction(Owner).computes(Origin::DeviceMalloc) &&
          C.M[C.G[Entry].Cell].From == Element &&
          none_of(C.Bytes.aliases(Owner), [&](ValueId V) {
            return any_of(C.G[V].Readers, [&](StepId Reader) {
              return C.E.instruction(Reader).isUse(UseKind::Adopt);
            });
          }))
        continue;
      // Replacing an entry with its own device copy is a transfer, not a fill.
      const bool Replaces =
          C.G.instruction(Owner).Op.Alias == Aliasing::MayAlias &&
          any_of(C.G.readBy(C.G[Owner].Step), IsOwnEntry);
      if (!Replaces)
        F.Owners.push_back(Owner);
    }
  return F.Owners.empty() ? std::nullopt : std::optional(F);
}

std::vector<Fill> findFills(const Context &C) {
  std::vector<Fill> Fills;
  for (const StepId S : C.Order)
    if (std::optional<Fill> F = asFill(C, S))
      Fills.push_back(std::move(*F));
  return Fills;
}

Holding::Holding(const Context &C, CellId Container)
    : C(C), Container(Container), Owned(C.M.owned(Container)) {
  followAliases();
  findRelevantSteps();
}

bool Holding::hasIndirectUses(RegionId Loop) const {
  return InFlight || any_of(Indirect, [&](StepId S) {
           const Instruction &I = C.E.instruction(S);
           return !(I.isBackward() || I.readsOnlyMetadata()) ||
                  !C.E.isWithin(S, Loop);
         });
}

bool Holding::isLive(StepId At) const {
  if (Live)
    return Live->contains(At);
  Live.emplace();
  SmallVector<StepId> Uses;
  copy_if(Relevant, std::back_inserter(Uses),
          [&](StepId S) { return isUse(S); });
  C.stepsAfter(
      Uses,
      [&](StepId S) {
        Live->insert(S);
        return Relevant.contains(S) && isRelease(S);
      },
      Direction::Backward);
  return Live->contains(At);
}

void Holding::findRelevantSteps() {
  auto Add = [&](const auto &Steps) {
    Relevant.insert(Steps.begin(), Steps.end());
  };
  for (const CellId Part : Owned) {
    Add(C.stepsNaming(Part));
    for (const ValueId V : C.G.storedIn(Part))
      Add(C.G[V].Readers);
  }
  for (CellId Whole = Container; Whole; Whole = C.M[Whole].Parent)
    Add(C.stepsNaming(Whole));
  Add(Indirect);
  if (InFlight) {
    Add(C.stepsUsing(UseKind::Synchronize));
    Add(C.stepsUsing(UseKind::SynchronizeStream));
  }
  if (C.M[Container].Kind == Cell::Heap)
    for (const CellId Pointer : C.M.ids())
      if (C.M[Pointer].Kind == Cell::Named &&
          (C.M[Pointer].IsPointer || !C.M.isLeaf(Pointer)))
        Add(C.stepsNaming(Pointer));
}

static Values storageOwners(const Context &C, ArrayRef<ValueId> Entries) {
  Values Owners = C.Bytes.owners(Entries);
  erase_if(Owners, [&](ValueId V) {
    return C.G.instruction(V).Kind == Opcode::Clear ||
           C.G.instruction(V).computes(Origin::Settings);
  });
  return Owners;
}

void Holding::followAliases() {
  Values Entries, Loans;
  for (const CellId Part : Owned) {
    Shared |= C.M[Part].Escaped || (C.M[Part].Pinned && Part != Container);
    append_range(Entries, C.G.storedIn(Part));
    for (const StepId S : C.stepsNaming(Part))
      if (C.E.instruction(S).computes(Origin::Loan))
        append_range(Loans, C.G.definedBy(S));
  }

  for (const ValueId V : C.Bytes.aliases(storageOwners(C, Entries))) {
    Shared |= C.M[C.G[V].Cell].Escaped &&
              C.M[C.G[V].Cell].Kind != Cell::Temporary && C.G[V].Step;
    if (C.G.instruction(V).lends())
      Loans.push_back(V);
    for (const StepId Reader : C.G[V].Readers) {
      Shared |= C.E.instruction(Reader).isEscape() || C.E[Reader].Opaque;
      InFlight |= C.E.instruction(Reader).isUse(UseKind::InFlight);
    }
    // A graph keeps what it was computed from until its backward pass.
    for (const ValueId User : C.G[V].Users)
      if (C.Grad.carriesGraph(User) && C.Grad.isNeeded(User))
        for (const StepId Pass : C.Grad.neededBy(User))
          Indirect.insert(Pass);
  }
  for (const ValueId V : C.Bytes.aliases(Loans))
    Indirect.insert(C.G[V].Readers.begin(), C.G[V].Readers.end());
  Shared |= any_of(Loans, [&](ValueId V) { return bool(findLossOf(C, V)); });

  InFlight |= !C.stepsUsing(UseKind::SideStream).empty();
  Shared |= InFlight && C.stepsUsing(UseKind::Synchronize).empty() &&
            C.stepsUsing(UseKind::SynchronizeStream).empty();
  // A graph reads what it has captured at each replay.
  Shared |= !C.stepsUsing(UseKind::Capture).empty();
}

bool Holding::covers(ArrayRef<CellId> Cells) const {
  return Cells.size() == 1 && C.M[Cells[0]].Singular &&
         C.M.isPartOf(Container, Cells[0]);
}

bool Holding::isInside(ArrayRef<CellId> Cells) const {
  return any_of(Cells, [&](CellId Part) {
    return Part != Container && Owned.contains(Part);
  });
}

bool Holding::isUse(StepId S) const {
  const Instruction &I = C.E.instruction(S);
  const Mentions &Named = C.mentions(S);
  if (Indirect.contains(S) || (InFlight && I.synchronizes()))
    return true;
  if (isInside(Named.Read) || isInside(Named.Through) ||
      (I.Kind != Opcode::Bind && is_contained(Named.Read, Container)))
    return true;
  if (isInside(Named.Written) && !(I.Appends && !I.Key))
    return true;
  return any_of(C.G.readBy(S), [&](ValueId V) { return holds(V); });
}

bool Holding::isRelease(StepId S) const {
  const Instruction &I = C.E.instruction(S);
  return (I.Kind != Opcode::Call && covers(C.mentions(S).Written)) ||
         (I.Moves && covers(C.mentions(S).Read));
}

bool Holding::isDrain(StepId S) const {
  const Instruction &I = C.E.instruction(S);
  const Mentions &Named = C.mentions(S);
  auto Overlaps = [&](CellId Other) {
    return Owned.contains(Other) || C.M.isPartOf(Container, Other);
  };
  if (I.isUse(UseKind::Remove) || I.Moves)
    return any_of(Named.Read, Overlaps);
  if (I.Kind == Opcode::Clear && !I.Assumed && any_of(Named.Written, Overlaps))
    return !isRelease(S) && C.M[Named.Written[0]].Kind != Cell::Heap;
  if (I.Kind == Opcode::Copy && !I.Appends && isInside(Named.Written))
    return all_of(C.G.definedBy(S),
                  [&](ValueId V) { return C.Bytes.device(V) == Device::Host; });
  // A container on the heap may go with any pointer to it.
  return C.M[Container].Kind == Cell::Heap &&
         (I.Kind == Opcode::End || I.Kind == Opcode::Clear) && !I.Assumed &&
         any_of(Named.Written, [&](CellId Pointer) {
           return C.M[Pointer].Kind == Cell::Named &&
                  C.E.isWithin(C.M[Container].Region, C.M[Pointer].Region) &&
                  C.M.owned(Pointer).contains(Container);
         });
}

bool Holding::hasTwinAt(StepId S) const {
  const Values Held = C.G.heldBefore(S);
  Values Entries;
  copy_if(Held, std::back_inserter(Entries),
          [&](ValueId V) { return holds(V); });
  const ValueSet Sharing = C.Bytes.aliases(storageOwners(C, Entries));
  return any_of(Held, [&](ValueId V) {
    return Sharing.contains(V) && !holds(V) && C.M.containerOf(C.G[V].Cell) &&
           !C.Bytes.isBorrowed(V);
  });
}

} // namespace tensorlife
