//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Inclusion-based points-to analysis over access paths.
///
//===----------------------------------------------------------------------===//

#include "analysis/memory/Memory.h"

using namespace llvm;

namespace tensorlife {

CellId Memory::object(Cell::KindType Kind, RegionId Region) {
  const CellId C = All.add({});
  All[C].Kind = Kind;
  All[C].Root = C;
  All[C].Region = Region;
  Watchers.emplace_back();
  return C;
}

void Memory::noteChange(CellId C) {
  for (const StepId S : Watchers[C.index()])
    Pending.set(S.index());
  Watchers[C.index()].clear();
}

CellId Memory::variable(FrameId F, VariableId V) {
  CellId &C = Variables[slotOf(F, V)];
  if (!C)
    C = findVariable(F, V);
  if (C)
    return C;
  std::tie(F, V) = bindingOf(F, V);
  const Variable &Declared = Flow.Frames[F].F->Variables[V];
  if (Declared.Shared) {
    C = Globals[Declared.Shared] = object(Cell::Global, RegionId(0));
    const FunctionId Initialiser = Flow.P.Globals[Declared.Shared].Initialiser;
    All[C].Unknown =
        !Initialiser || Initialiser != Flow.Frames[FrameId(1)].Callee;
  } else {
    C = Variables[slotOf(F, V)] =
        object(Declared.Kind == Storage::Local ? Cell::Named : Cell::Temporary,
               Flow.region(F, Declared.In));
    All[C].Frame = F;
  }
  All[C].Declared = &Declared;
  return C;
}

CellId Memory::part(CellId C, Selector S) {
  if (const CellId Known = findPart(C, S)) {
    // Past the limit a cell stands for all that is below it.
    if (Known == C)
      All[C].Singular = !(All[C].Escaped = true);
    return Known;
  }
  Cell Part = All[C];
  Part.Parent = C;
  Part.From = S;
  ++Part.Depth;
  Part.Parts.clear();
  Part.Targets.clear();
  Part.IsPointer = false;
  Part.Singular &= S != Element;
  const CellId Id = All.add(std::move(Part));
  Watchers.emplace_back();
  All[C].Parts.emplace_back(S, Id);
  noteChange(C);
  return Id;
}

void Memory::addTarget(CellId Pointer, CellId Target) {
  if (is_contained(All[Pointer].Targets, Target))
    return;
  All[Pointer].Targets.push_back(Target);
  Work += All[Pointer].Targets.size();
  noteChange(Pointer);
}

void Memory::markPointer(CellId C) {
  if (!std::exchange(All[C].IsPointer, true))
    noteChange(C);
  if (!All[C].Unknown || ForeignTargets.contains(C))
    return;
  CellId Target = C;
  // With no types to end it, a walk down a nested value would make a tree of
  // unknown objects, so the last of a short chain stands for all below it.
  if (isUntyped() && All[C].Kind == Cell::Foreign &&
      All[All[C].Root].Depth > 2) {
    Target = All[C].Root;
    All[Target].Singular = All[C].Singular = false;
  } else if (All[C].Depth < DepthLimit) {
    Target = object(Cell::Foreign, RegionId(0));
    All[Target].Depth = All[C].Depth + 1;
    All[Target].Singular = All[C].Singular;
    All[Target].Unknown = All[Target].Escaped = true;
  }
  ForeignTargets[C] = Target;
  addTarget(C, Target);
}

/// Parts and targets that come later follow suit by themselves.
void Memory::markUnknown(CellId C) {
  if (std::exchange(All[C].Unknown, true))
    return;
  if (All[C].IsPointer)
    markPointer(C);
  for (unsigned Index = 0; Index != All[C].Parts.size(); ++Index)
    markUnknown(All[C].Parts[Index].second);
}

CellList Memory::resolve(FrameId F, const Place &P) {
  if (!P)
    return {};
  CellList Now{variable(F, P.Root)};
  for (const Selector S : P.Path) {
    for (CellId &C : Now) {
      if (S != Pointee) {
        C = part(C, S);
        continue;
      }
      markPointer(C);
      watch(C);
    }
    if (S == Pointee)
      Now = targetsOf(Now);
  }
  return Now;
}

/// Gives both sides the same parts, and \p Dest the targets of \p Source.
void Memory::copy(CellId Dest, CellId Source) {
  if (Dest == Source)
    return;
  if (All[Dest].IsPointer || All[Source].IsPointer) {
    markPointer(Dest);
    markPointer(Source);
  }
  Work += 1 + All[Source].Targets.size() * All[Dest].Targets.size();
  if (!isSolved())
    return;
  for (const CellId Target : CellList(All[Source].Targets))
    addTarget(Dest, Target);
  watch(Dest);
  watch(Source);
  SmallSetVector<Selector, 8> Selectors;
  for (const CellId Side : {Dest, Source})
    for (auto [From, Part] : All[Side].Parts)
      if (From != Gradient)
        Selectors.insert(From);
  for (const Selector S : Selectors) {
    const CellId DestPart = part(Dest, S), SourcePart = part(Source, S);
    if (DestPart != Dest && SourcePart != Source)
      copy(DestPart, SourcePart);
  }
}

void Memory::apply(StepId S) {
  Applying = S;
  Pending.reset(S.index());
  const Instruction &I = Flow.instruction(S);
  const FrameId F = Flow[S].Frame;
  const CellList Dests = resolve(F, I.Dest);
  CellList Sources;
  for (const Place &Arg : I.Args)
    append_range(Sources, resolve(F, Arg));
  for (const Place &Setting : I.Settings)
    resolve(F, Setting);
  resolve(F, I.Subject);

  if (I.Kind == Opcode::New || I.Kind == Opcode::Closure) {
    if (!Created.contains(S)) {
      const CellId C = object(I.Kind == Opcode::New ? Cell::Heap : Cell::Callee,
                              Flow[S].Region);
      All[C].Runs = I.Callee;
      All[C].Singular = Flow.loopsAround(S).empty();
      Created[S] = C;
    }
    Sources = {Created[S]};
  }
  if (I.Kind == Opcode::Call && !I.Callee)
    resolve(F, I.Args[0] / Pointee / Code / Pointee);
  if (I.isUse(UseKind::EscapeMutable))
    for (const CellId C : Sources)
      markUnknown(C);

  for (const CellId Dest : Dests) {
    if (I.Kind == Opcode::Copy) {
      for (const CellId Source : Sources)
        copy(Dest, Source);
    } else if (I.Kind == Opcode::Bind || I.Kind == Opcode::New ||
               I.Kind == Opcode::Closure) {
      markPointer(Dest);
      for (const CellId Source : Sources)
        addTarget(Dest, Source);
    } else if (Flow[S].Opaque ||
               (I.Kind == Opcode::Compute &&
                (!isUntyped() || I.Op.From <= Origin::Unknown))) {
      markUnknown(Dest);
    }
  }
}

void Memory::solve() {
  Variables.resize(Flow.VariableCount);
  Pending.resize(Flow.Steps.size(), true);
  // Pointers flow down through calls and shapes flow back up, so alternate.
  while (Pending.any() && isSolved()) {
    for (int At = Pending.find_first(); At >= 0; At = Pending.find_next(At))
      apply(StepId(At));
    for (int At = Pending.find_last(); At >= 0; At = Pending.find_prev(At))
      apply(StepId(At));
  }
}

bool Memory::followCallables() {
  bool Grew = false;
  SmallVector<StepId> Unresolved;
  for (const StepId S : Flow.Steps.ids()) {
    const Instruction &I = Flow.instruction(S);
    if (I.Kind != Opcode::Call || I.Callee)
      continue;
    const CellList Targets =
        find(Flow[S].Frame, I.Args[0] / Pointee / Code / Pointee);
    for (const CellId Target : Targets)
      if (All[Target].Runs && Flow.follow(S, All[Target].Runs)) {
        // Past a limit, the call or its return point stands for the callee.
        Pending.set(S.index()).set(Expansion::returnPoint(S).index());
        Grew = true;
      }
    if (!Flow[S].Opaque && !I.IsOptional &&
        (Targets.empty() ||
         any_of(Targets, [&](CellId C) { return !All[C].Runs; })))
      Unresolved.push_back(S);
  }
  if (Grew)
    return true;
  for (const StepId S : Unresolved) {
    Flow.makeOpaque(S);
    Pending.set(S.index());
  }
  return !Unresolved.empty();
}

} // namespace tensorlife
