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

#include "analysis/memory/Memory.h"

using namespace llvm;

namespace tensorlife {

void Memory::escape(ArrayRef<CellId> From, bool Mutable, StepId At) {
  CellList Exposed;
  for (const CellId C : From) {
    if (Mutable)
      Exposed.push_back(C);
    else
      for (const CellId Leaf : leaves(C))
        append_range(Exposed, All[Leaf].Targets);
  }
  while (!Exposed.empty()) {
    const CellId C = Exposed.pop_back_val();
    if (Spread.test(C.index()))
      continue;
    Spread.set(C.index());
    All[C].Escaped = true;
    All[C].EscapedAt = At;
    for (auto [Selected, Part] : All[C].Parts)
      if (Selected != Gradient)
        Exposed.push_back(Part);
    append_range(Exposed, All[C].Targets);
  }
}

void Memory::markGlimpsed(CellList From, StepId At) {
  while (!From.empty()) {
    Cell &C = All[From.pop_back_val()];
    if (C.GlimpsedAt)
      continue;
    C.GlimpsedAt = At;
    append_range(From, make_second_range(C.Parts));
    append_range(From, C.Targets);
  }
}

/// The fields that the functions under \p Calls name.
static BitVector fieldsUnder(const Expansion &Flow, ArrayRef<StepId> Calls) {
  BitVector Fields(Flow.P.selectors().size()), Seen(Flow.P.Functions.size());
  SmallVector<FunctionId> Pending;
  for (const StepId S : Calls)
    Pending.push_back(Flow.instruction(S).Callee);
  while (!Pending.empty()) {
    const unsigned Next = Pending.pop_back_val().index();
    if (Seen.test(Next))
      continue;
    Seen.set(Next);
    append_range(Pending, Flow.P.UsesByFunction[Next].Callees);
    for (const Selector Field : Flow.P.UsesByFunction[Next].Fields)
      Fields.set(Field.index());
  }
  return Fields;
}

void Memory::escapeNamedMembers() {
  const auto Calls = to_vector(make_filter_range(
      Flow.Steps.ids(), [&](StepId S) { return isKnownByMembers(S); }));
  const BitVector Named = fieldsUnder(Flow, Calls);
  DenseSet<CellId> Seen;
  for (const StepId S : Calls) {
    CellList Objects =
        targetsOf(find(Flow[S].Frame, Flow.instruction(S).Args[0]));
    markGlimpsed(Objects, S);
    while (!Objects.empty())
      if (const CellId Object = Objects.pop_back_val();
          Seen.insert(Object).second)
        for (const auto &[Field, Part] : All[Object].Parts) {
          // A member that is an object is known by its members in turn.
          const bool IsMember = !Flow.P.spelling(Field).empty();
          if (IsMember && !All[Part].Targets.empty() &&
              Named.test(Field.index()))
            append_range(Objects, All[Part].Targets);
          else if (!IsMember || Named.test(Field.index()))
            escape(Part, /*Mutable=*/true, S);
        }
  }
}

void Memory::markEscapes() {
  Spread.resize(All.size());
  if (isUntyped())
    escapeNamedMembers();
  for (const StepId S : Flow.Steps.ids()) {
    const Instruction &I = Flow.instruction(S);
    if (I.isUse(UseKind::Pin))
      for (const CellId C : find(Flow[S].Frame, I.Args[0]))
        All[C].Pinned = true;
    if (I.isUse(UseKind::Glimpse))
      markGlimpsed(find(Flow[S].Frame, I.Args[0]), S);
    if (I.isEscape() || Flow[S].Opaque)
      for (const Place &Arg : drop_begin(I.Args, isKnownByMembers(S)))
        escape(find(Flow[S].Frame, Arg), I.isUse(UseKind::EscapeMutable), S);
  }
  DenseSet<FunctionId> Expanded;
  for (const Frame &F : Flow.Frames)
    Expanded.insert(F.Callee);
  const bool HasOutsideCallers =
      any_of(Flow.Frames[FrameId(0)].F->Scopes,
             [](const Scope &S) { return S.Kind == Scope::Reentry; });
  auto IsSeenWhole = [&](FunctionId User) {
    return Expanded.contains(User) && !Flow.Unfollowed.contains(User);
  };

  // Unknown code can run a closure that has escaped to it, and so reach the
  // globals that the closure uses, which may hold further closures.
  for (bool Grew = true; Grew;) {
    for (auto [Id, C] : Globals) {
      const Global &Shared = Flow.P.Globals[Id];
      All[C].Escaped |= Shared.InHeader ||
                        (Shared.IsExternal && HasOutsideCallers) ||
                        !all_of(Shared.Users, IsSeenWhole);
    }
    CellList Escaped;
    copy_if(All.ids(), std::back_inserter(Escaped),
            [&](CellId C) { return All[C].Escaped; });
    escape(Escaped, /*Mutable=*/true, {});
    Grew = false;
    for (const Cell &C : All)
      if (C.Runs && (C.Escaped || !Expanded.contains(C.Runs)))
        Grew |= Flow.Unfollowed.insert(C.Runs);
  }
}

void Memory::markShared() {
  for (Cell &C : All)
    C.Exposed = C.Escaped;
  for (const StepId S : Flow.Steps.ids())
    if (const Instruction &I = Flow.instruction(S); I.isUse(UseKind::Share))
      escape(find(Flow[S].Frame, I.Args[0]), /*Mutable=*/false, S);

  // A thread may run while any other function uses a global.
  if (any_of(Flow.Steps,
             [](const Step &S) { return S.I->isUse(UseKind::Share); }))
    for (auto [Id, C] : Globals)
      if (!all_equal(Flow.P.Globals[Id].Users))
        escape(C, /*Mutable=*/true, {});
}

/// An object that is made in a loop is the only one of its kind at any time, if
/// no pointer to it lasts into the next iteration.
void Memory::markShortLived() {
  DenseMap<CellId, CellList> Pointers;
  for (const CellId C : All.ids())
    for (const CellId Target : All[C].Targets)
      if (All[Target].Kind == Cell::Heap)
        Pointers[All[Target].Root].push_back(C);

  for (const StepId S : Flow.Steps.ids()) {
    const CellId Object = Created.lookup(S);
    if (!Object || All[Object].Kind != Cell::Heap || All[Object].Singular ||
        All[Object].Escaped)
      continue;
    const RegionId Loop = Flow.loopsAround(S)[0];
    if (any_of(Pointers[Object], [&](CellId Pointer) {
          return outlives(Pointer, Loop) || !All[All[Pointer].Root].Singular;
        }))
      continue;
    for (CellList Parts{Object}; !Parts.empty();) {
      Cell &Part = All[Parts.pop_back_val()];
      Part.Singular = !Part.Escaped;
      for (auto [From, Inner] : Part.Parts)
        if (From != Element)
          Parts.push_back(Inner);
    }
  }
}

} // namespace tensorlife
