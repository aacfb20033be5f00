//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the cells of a place, and their parts, owners and names.
///
//===----------------------------------------------------------------------===//

#include "analysis/memory/Memory.h"

using namespace llvm;

namespace tensorlife {

Memory::Memory(Expansion &Flow, size_t Budget) : Flow(Flow), Budget(Budget) {
  do
    solve();
  while (isSolved() && followCallables());
  if (!isSolved())
    return;
  Watchers = decltype(Watchers)();
  markEscapes();
  markShared();
  markShortLived();
}

/// A callee's parameters and result are its caller's temporaries.
std::pair<FrameId, VariableId> Memory::bindingOf(FrameId F,
                                                 VariableId V) const {
  const Frame &Here = Flow.Frames[F];
  if (!Here.Caller)
    return {F, V};
  const Instruction &Call = Flow.instruction(Here.Caller);
  const FrameId Outer = Flow[Here.Caller].Frame;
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
  if (const GlobalId Shared = Flow.Frames[F].F->Variables[V].Shared)
    return Globals.lookup(Shared);
  std::tie(F, V) = bindingOf(F, V);
  return Variables[slotOf(F, V)];
}

CellId Memory::findPart(CellId C, Selector S) const {
  for (auto [From, Part] : All[C].Parts)
    if (From == S)
      return Part;
  return All[C].Depth >= DepthLimit ? C : CellId();
}

CellList Memory::targetsOf(ArrayRef<CellId> Pointers) const {
  if (Pointers.size() == 1)
    return All[Pointers[0]].Targets;
  CellSet Targets;
  for (const CellId C : Pointers)
    Targets.insert(All[C].Targets.begin(), All[C].Targets.end());
  return CellList(Targets.getArrayRef());
}

CellList Memory::find(FrameId F, const Place &P, CellList *Through) const {
  const CellId Root = P ? findVariable(F, P.Root) : CellId();
  if (!Root)
    return {};
  CellList Now{Root};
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

bool Memory::runsUnknownLayer(StepId S) const {
  const Instruction &I = Flow.instruction(S);
  return I.IsOptional &&
         any_of(find(Flow[S].Frame, I.Args[0] / Pointee / Code / Pointee),
                [&](CellId Layer) { return !All[Layer].Runs; });
}

bool Memory::isPartOf(CellId Inner, CellId Outer) const {
  while (Inner && Inner != Outer)
    Inner = All[Inner].Parent;
  return bool(Inner);
}

bool Memory::isLeaf(CellId C) const {
  return all_of(All[C].Parts, [](auto Part) { return Part.first == Gradient; });
}

CellList Memory::leaves(CellId C) const {
  CellList Leaves, Rest{C};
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

CellSet Memory::owned(ArrayRef<CellId> From) const {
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
      Name = Flow.P.spelling(All[C].From);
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
