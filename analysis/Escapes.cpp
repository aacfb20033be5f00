//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Marks the cells that unknown code, a thread or a later iteration can reach.
///
//===----------------------------------------------------------------------===//

#include "analysis/Memory.h"

using namespace llvm;

namespace tensorlife {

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

} // namespace tensorlife
