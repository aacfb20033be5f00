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

#include "analysis/Memory.h"

using namespace llvm;

namespace tensorlife {

/// Recursive types would otherwise have endless paths.
static constexpr unsigned DepthLimit = 10;

Memory::Memory(Expansion &E) : E(E) {
  do
    solve();
  while (followCallables());
  Watchers = decltype(Watchers)();
  markEscapes();
  markShared();
  markShortLived();
}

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

/// A callee's parameters and result are its caller's temporaries.
std::pair<FrameId, VariableId> Memory::bindingOf(FrameId F,
                                                 VariableId V) const {
  const Frame &Here = E.Frames[F];
  if (!Here.Caller)
    return {F, V};
  const Instruction &Call = E.instruction(Here.Caller);
  const FrameId Outer = E[Here.Caller].Frame;
  if (V == Here.F->Result)
    return {Outer, Call.Dest.Root};
  for (auto [Parameter, Argument] : zip(Here.F->Parameters, Call.Args))
    if (Parameter == V && Argument)
      return {Outer, Argument.Root};
  return {F, V};
}

CellId Memory::findVariable(FrameId F, VariableId V) const {
  if (const CellId Known = Variables[slotOf(F, V)])
    return Known;
  if (const GlobalId G = E.Frames[F].F->Variables[V].Shared)
    return Globals.lookup(G);
  std::tie(F, V) = bindingOf(F, V);
  return Variables[slotOf(F, V)];
}

CellId Memory::variable(FrameId F, VariableId V) {
  CellId &C = Variables[slotOf(F, V)];
  if (!C)
    C = findVariable(F, V);
  if (C)
    return C;
  std::tie(F, V) = bindingOf(F, V);
  const Variable &Declared = E.Frames[F].F->Variables[V];
  if (Declared.Shared) {
    C = Globals[Declared.Shared] = object(Cell::Global, RegionId(0));
    All[C].Unknown = true;
  } else {
    C = Variables[slotOf(F, V)] =
        object(Declared.Kind == Storage::Local ? Cell::Named : Cell::Temporary,
               E.region(F, Declared.In));
    All[C].Frame = F;
  }
  All[C].Declared = &Declared;
  return C;
}

CellId Memory::findPart(CellId C, Selector S) const {
  for (auto [From, Part] : All[C].Parts)
    if (From == S)
      return Part;
  return All[C].Depth >= DepthLimit ? C : CellId();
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
  noteChange(Pointer);
}

void Memory::markPointer(CellId C) {
  if (!std::exchange(All[C].IsPointer, true))
    noteChange(C);
  if (!All[C].Unknown || ForeignTargets.contains(C))
    return;
  CellId Target = C;
  if (All[C].Depth < DepthLimit) {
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

Cells Memory::resolve(FrameId F, const Place &P) {
  if (!P)
    return {};
  Cells Now{variable(F, P.Root)};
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

Cells Memory::targetsOf(ArrayRef<CellId> Pointers) const {
  if (Pointers.size() == 1)
    return All[Pointers[0]].Targets;
  CellSet Targets;
  for (const CellId C : Pointers)
    Targets.insert(All[C].Targets.begin(), All[C].Targets.end());
  return Cells(Targets.getArrayRef());
}

Cells Memory::find(FrameId F, const Place &P, Cells *Through) const {
  const CellId Root = P ? findVariable(F, P.Root) : CellId();
  if (!Root)
    return {};
  Cells Now{Root};
  for (const Selector S : P.Path) {
    if (S == Pointee) {
      if (Through)
        append_range(*Through, Now);
      Now = targetsOf(Now);
      continue;
    }
    for (CellId &C : Now)
      C = findPart(C, S);
    erase(Now, CellId());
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
  for (const CellId Target : Cells(All[Source].Targets))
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
  const Instruction &I = E.instruction(S);
  const FrameId F = E[S].Frame;
  const Cells Dests = resolve(F, I.Dest);
  Cells Sources;
  for (const Place &Arg : I.Args)
    append_range(Sources, resolve(F, Arg));
  for (const Place &Setting : I.Settings)
    resolve(F, Setting);
  resolve(F, I.Subject);

  if (I.Kind == Opcode::New || I.Kind == Opcode::Closure) {
    if (!Created.contains(S)) {
      const CellId C = object(I.Kind == Opcode::New ? Cell::Heap : Cell::Callee,
                              E[S].Region);
      All[C].Runs = I.Callee;
      All[C].Singular = E.loopsAround(S).empty();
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
    } else if (E[S].Opaque || I.Kind == Opcode::Compute) {
      markUnknown(Dest);
    }
  }
}

void Memory::solve() {
  Variables.resize(E.VariableCount);
  Pending.resize(E.Steps.size(), true);
  // Pointers flow down through calls and shapes flow back up, so alternate.
  while (Pending.any()) {
    for (int At = Pending.find_first(); At >= 0; At = Pending.find_next(At))
      apply(StepId(At));
    for (int At = Pending.find_last(); At >= 0; At = Pending.find_prev(At))
      apply(StepId(At));
  }
}

bool Memory::followCallables() {
  bool Grew = false;
  SmallVector<StepId> Unresolved;
  for (const StepId S : E.Steps.ids()) {
    const Instruction &I = E.instruction(S);
    if (I.Kind != Opcode::Call || I.Callee)
      continue;
    const Cells Targets =
        find(E[S].Frame, I.Args[0] / Pointee / Code / Pointee);
    for (const CellId Target : Targets)
      if (All[Target].Runs && E.follow(S, All[Target].Runs)) {
        // Past a limit, the call or its return point stands for the callee.
        Pending.set(S.index()).set(Expansion::returnPoint(S).index());
        Grew = true;
      }
    if (!E[S].Opaque && !I.IsOptional &&
        (Targets.empty() ||
         any_of(Targets, [&](CellId C) { return !All[C].Runs; })))
      Unresolved.push_back(S);
  }
  if (Grew)
    return true;
  for (const StepId S : Unresolved) {
    E.makeOpaque(S);
    Pending.set(S.index());
  }
  return !Unresolved.empty();
}

void Memory::escape(ArrayRef<CellId> From, bool Mutable) {
  Cells Exposed;
  for (const CellId C : From) {
    if (Mutable)
      Exposed.push_back(C);
    else
      for (const CellId Leaf : leaves(C))
        append_range(Exposed, All[Leaf].Targets);
  }
  for (const CellId C : reachable(Exposed))
    All[C].Escaped = true;
}

void Memory::markEscapes() {
  for (const StepId S : E.Steps.ids()) {
    const Instruction &I = E.instruction(S);
    if (I.isUse(UseKind::Pin))
      for (const CellId C : find(E[S].Frame, I.Args[0]))
        All[C].Pinned = true;
    if (I.isEscape() || E[S].Opaque)
      for (const Place &Arg : I.Args)
        escape(find(E[S].Frame, Arg), I.isUse(UseKind::EscapeMutable));
  }
  DenseSet<FunctionId> Expanded;
  for (const Frame &F : E.Frames)
    Expanded.insert(F.Callee);
  const bool HasOutsideCallers =
      any_of(E.Frames[FrameId(0)].F->Scopes,
             [](const Scope &S) { return S.Kind == Scope::Reentry; });
  auto IsSeenWhole = [&](FunctionId User) {
    return Expanded.contains(User) && !E.Unfollowed.contains(User);
  };

  // Unknown code can run a closure that has escaped to it, and so reach the
  // globals that the closure uses, which may hold further closures.
  for (bool Grew = true; Grew;) {
    for (auto [Id, C] : Globals) {
      const Global &G = E.P.Globals[Id];
      All[C].Escaped |= G.InHeader || (G.IsExternal && HasOutsideCallers) ||
                        !all_of(G.Users, IsSeenWhole);
    }
    Cells Escaped;
    copy_if(All.ids(), std::back_inserter(Escaped),
            [&](CellId C) { return All[C].Escaped; });
    escape(Escaped, /*Mutable=*/true);
    Grew = false;
    for (const Cell &C : All)
      if (C.Runs && (C.Escaped || !Expanded.contains(C.Runs)))
        Grew |= E.Unfollowed.insert(C.Runs);
  }
}

void Memory::markShared() {
  for (Cell &C : All)
    C.Exposed = C.Escaped;
  for (const StepId S : E.Steps.ids())
    if (const Instruction &I = E.instruction(S); I.isUse(UseKind::Share))
      escape(find(E[S].Frame, I.Args[0]), /*Mutable=*/false);

  // A thread may run while any other function uses a global.
  if (any_of(E.Steps, [](const Step &S) { return S.I->isUse(UseKind::Share); }))
    for (auto [Id, C] : Globals)
      if (!all_equal(E.P.Globals[Id].Users))
        escape(C, /*Mutable=*/true);
}

/// An object that is made in a loop is the only one of its kind at any time, if
/// no pointer to it lasts into the next iteration.
void Memory::markShortLived() {
  DenseMap<CellId, Cells> Pointers;
  for (const CellId C : All.ids())
    for (const CellId Target : All[C].Targets)
      if (All[Target].Kind == Cell::Heap)
        Pointers[All[Target].Root].push_back(C);

  for (const StepId S : E.Steps.ids()) {
    const CellId Object = Created.lookup(S);
    if (!Object || All[Object].Kind != Cell::Heap || All[Object].Singular ||
        All[Object].Escaped)
      continue;
    const RegionId Loop = E.loopsAround(S)[0];
    if (any_of(Pointers[Object], [&](CellId Pointer) {
          return outlives(Pointer, Loop) || !All[All[Pointer].Root].Singular;
        }))
      continue;
    for (Cells Parts{Object}; !Parts.empty();) {
      Cell &Part = All[Parts.pop_back_val()];
      Part.Singular = !Part.Escaped;
      for (auto [From, Inner] : Part.Parts)
        if (From != Element)
          Parts.push_back(Inner);
    }
  }
}

bool Memory::isPartOf(CellId Inner, CellId Outer) const {
  while (Inner && Inner != Outer)
    Inner = All[Inner].Parent;
  return bool(Inner);
}

bool Memory::isLeaf(CellId C) const {
  return all_of(All[C].Parts, [](auto Part) { return Part.first == Gradient; });
}

Cells Memory::leaves(CellId C) const {
  Cells Leaves, Rest{C};
  while (!Rest.empty()) {
    const CellId Next = Rest.pop_back_val();
    if (isLeaf(Next))
      Leaves.push_back(Next);
    for (auto [From, Part] : All[Next].Parts)
      if (From != Gradient)
        Rest.push_back(Part);
  }
  return Leaves;
}

CellSet Memory::closure(ArrayRef<CellId> From, bool HeapOnly) const {
  CellSet Found(From.begin(), From.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index) {
    const Cell &C = All[Found[Index]];
    for (auto [Selected, Part] : C.Parts)
      if (Selected != Gradient)
        Found.insert(Part);
    for (const CellId Target : C.Targets)
      if (!HeapOnly || (All[Target].Kind == Cell::Heap && !All[Target].Parent))
        Found.insert(Target);
  }
  return Found;
}

CellSet Memory::reachable(ArrayRef<CellId> From) const {
  return closure(From, /*HeapOnly=*/false);
}

CellSet Memory::owned(CellId From) const {
  return closure(From, /*HeapOnly=*/true);
}

CellId Memory::containerOf(CellId C) const {
  for (; C; C = All[C].Parent)
    if (All[C].From == Element)
      return All[C].Parent;
  return {};
}

StringRef Memory::nameOf(CellId C) const {
  StringRef Name;
  CellId Root;
  for (; C; C = All[C].Parent) {
    Root = C;
    // The container names its entries better than their fields do.
    if (All[C].From == Element)
      Name = {};
    else if (All[C].From && Name.empty())
      Name = E.P.spelling(All[C].From);
  }
  if (!Name.empty())
    return Name;
  if (All[Root].Declared)
    return All[Root].Declared->Name;
  // An object on the heap goes by the first variable that points to it.
  for (const CellId Pointer : All.ids())
    if (All[Pointer].Declared && All[Pointer].Kind != Cell::Temporary &&
        is_contained(All[Pointer].Targets, Root))
      return nameOf(Pointer);
  return {};
}

} // namespace tensorlife
