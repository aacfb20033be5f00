//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The conditions for dropping a container's entry at the end of its iteration.
///
//===----------------------------------------------------------------------===//

#include "repair/Conditions.h"

using namespace llvm;

namespace tensorlife {

/// Whether the variable or the member \p Pointer leads to \p Entries, and lasts
/// from one iteration of \p Loop into the next.
static bool isLastingPointer(const Context &Ctx, CellId Pointer, CellId Entries,
                             RegionId Loop) {
  const Cell &P = Ctx.Mem[Pointer];
  return Ctx.Mem.outlives(Pointer, Loop) && any_of(P.Targets, [&](CellId To) {
           return Ctx.Mem.isPartOf(To, Entries);
         });
}

/// The steps that lead to the entry that \p Access names, through the
/// references that each iteration of \p Loop binds anew.
static SmallSetVector<StepId, 4> wayTo(const Context &Ctx, StepId Access,
                                       RegionId Loop) {
  SmallSetVector<StepId, 4> Way;
  Way.insert(Access);
  for (unsigned Index = 0; Index != Way.size(); ++Index)
    for (const CellId Pointer : Ctx.mentions(Way[Index]).Through)
      if (!Ctx.Mem.outlives(Pointer, Loop))
        for (const ValueId V : Ctx.Values.storedIn(Pointer))
          if (Ctx.Values.instruction(V).Kind == Opcode::Bind)
            Way.insert(Ctx.Values[V].Step);
  return Way;
}

Proof proveEntryIsDone(const Context &Ctx, StepId Store, CellId Container,
                       RegionId Loop, StepId Reference) {
  const Region &Repeated = Ctx.Flow.Regions[Loop];
  const CellId Entries = Ctx.Mem.findPart(Container, Element);
  auto IsEntry = [&](CellId Part) { return Ctx.Mem.isPartOf(Part, Entries); };
  auto IsLasting = [&](CellId Pointer) {
    return isLastingPointer(Ctx, Pointer, Entries, Loop);
  };
  auto IsCounter = [&](StepId S) {
    const VariableId Key = Ctx.Flow.instruction(S).Key;
    return Key && Repeated.S->Counter &&
           &Ctx.Flow.sourceOfKey(Ctx.Flow[S].Frame, Key) ==
               &Ctx.Flow.Frames[Repeated.Frame]
                    .F->Variables[Repeated.S->Counter];
  };
  const auto Way = wayTo(Ctx, Reference ? Reference : Store, Loop);
  CellList Own; // The iterators that the loop reaches its entry through.
  for (const StepId S : Way)
    copy_if(Ctx.mentions(S).Through, std::back_inserter(Own), IsLasting);

  Proof Result;
  if (any_of(Own, [&](CellId Iterator) {
        return !Ctx.Mem[Iterator].Declared ||
               !Ctx.Mem[Iterator].Declared->Counts;
      }))
    Result.doubt("the loop may come to the same entry again");
  for (const StepId S : Ctx.stepsOver(Loop)) {
    const Instruction &I = Ctx.Flow.instruction(S);
    const Mentions &Named = Ctx.mentions(S);
    if (!Ctx.Flow.isWithin(S, Loop))
      continue;
    if (I.Kind == Opcode::NextIteration && Ctx.Flow[S].Region == Loop)
      Result.add(
          proveUnobserved(Ctx, S, Container, [](StepId) { return false; }));
    if (I.Kind == Opcode::Bind && I.may(Access::Identity) &&
        any_of(Named.Read, IsEntry))
      Result.doubt("the address of an entry is taken", I.At);
    if (any_of(Named.Written, IsLasting) &&
        none_of(Named.Written,
                [&](CellId To) { return is_contained(Own, To); }))
      Result.refute("a pointer to an entry is kept", I.At);
    if ((I.isUse(UseKind::Keyed) && is_contained(Named.Read, Container) &&
         !IsCounter(S)) ||
        (I.Appends && any_of(Named.Written, IsEntry) &&
         Ctx.Mem.containerOf(Named.Written[0]) == Container && !IsCounter(S)))
      Result.doubt("the loop may reach another entry", I.At);

    // Moving an iterator on, or comparing it, reads no entry.
    if (Way.contains(S) || I.isUse(UseKind::Count) || I.isUse(UseKind::Entries))
      continue;
    for (const CellId Pointer : concat<const CellId>(Named.Through, Named.Read))
      if (IsLasting(Pointer) && is_contained(Own, Pointer))
        Result.doubt("the loop may reach another entry", I.At);
      else if (IsLasting(Pointer))
        Result.refute("a pointer to an entry is kept", I.At);
  }

  if (isKeptByCallee(Ctx, Container))
    Result.refute("a pointer to an entry is kept");
  if (Aliases(Ctx, Container).findReader([&](StepId S) {
        return Ctx.Flow.instruction(S).isUse(UseKind::Keep);
      }))
    Result.refute("a pointer into an entry is kept");
  const StepId Escape =
      Aliases(Ctx, Ctx.Values.definedBy(Store)).findReader([&](StepId S) {
        return Ctx.Flow.letsEscape(S) && Ctx.Flow.isWithin(S, Loop);
      });
  Result.add(unless(Ctx, Escape,
                    "code that was not analysed may keep a pointer into it"));
  return Result;
}

} // namespace tensorlife
