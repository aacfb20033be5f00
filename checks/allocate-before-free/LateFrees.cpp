//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds a cudaFree() or a delete that comes only after its replacement.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"
#include "repair/Speller.h"

using namespace llvm;

namespace tensorlife {

static bool isBetween(const Context &Ctx, StepId S, StepId First, StepId Last) {
  return S && Ctx.precedes(First, S) && Ctx.precedes(S, Last);
}

/// Whether the function of \p Free goes on to allocate into the pointer that it
/// frees. That is a replacement of its own, in the right order.
static bool makesRoom(const Context &Ctx, StepId Free) {
  return bool(Ctx.findAfter(
      Free,
      [&](StepId S) {
        return Ctx.Flow.instruction(S).computes(Origin::DeviceMalloc) &&
               any_of(Ctx.mentions(S).Written, [&](CellId Pointer) {
                 return is_contained(Ctx.mentions(Free).Read, Pointer);
               });
      },
      [&](StepId S) {
        return !Ctx.Flow.liftTo(S, Ctx.Flow[Free].Frame) ||
               Ctx.Flow.instruction(S).Kind == Opcode::NextIteration;
      }));
}

/// Whether the block \p New takes the place of the one that \p Free frees, and
/// nothing in between needs that one.
static bool replaces(const Context &Ctx, ValueId New, StepId Free) {
  const StepId Malloc = Ctx.Values[New].Step;
  auto IsCopy = [&](ValueId V) { return Ctx.Values.isCopy(V); };
  // In a loop both blocks come from one call; only the order tells them apart.
  ValueSet Fresh;
  Fresh.insert(New);
  for (size_t Done = 0; Done != Fresh.size(); ++Done) {
    const Value &From = Ctx.Values[Fresh[Done]];
    for (const ValueId V : From.Users)
      if (IsCopy(V) && isBetween(Ctx, Ctx.Values[V].Step, From.Step, Free))
        Fresh.insert(V);
  }
  const ArrayRef<ValueId> Freed = Ctx.Values.readBy(Free);
  auto IsNoOlder = [&](ValueId V) {
    return isBetween(Ctx, Ctx.Values[V].Step, Malloc, Free) &&
           Ctx.Bytes.allocates(V) &&
           Ctx.Values.instruction(New).Kind != Opcode::New;
  };
  if (any_of(Freed, [&](ValueId V) { return Fresh.contains(V); }) ||
      any_of(Ctx.Bytes.owners(Freed), IsNoOlder) ||
      all_of(Freed,
             [&](ValueId V) { return Ctx.Bytes.size(V) <= Size::Small; }))
    return false;

  CellSet OldHomes;
  for (const ValueId V : Ctx.Values.upstream(Freed, [&](ValueId V) {
         return IsCopy(V) &&
                (Ctx.Mem[Ctx.Values[V].Cell].Kind == Cell::Temporary ||
                 Ctx.precedes(Ctx.Values[V].Step, Free));
       }))
    if (Ctx.Mem[Ctx.Values[V].Cell].Kind != Cell::Temporary &&
        Ctx.Mem[Ctx.Values[V].Cell].Singular)
      OldHomes.insert(Ctx.Values[V].Cell);
  if (none_of(Ctx.Values.downstream(New, IsCopy),
              [&](ValueId V) { return OldHomes.contains(Ctx.Values[V].Cell); }))
    return false;

  if (any_of(OldHomes, [&](CellId Pointer) {
        return any_of(Ctx.stepsNaming(Pointer), [&](StepId S) {
          return isBetween(Ctx, S, Malloc, Free) &&
                 is_contained(Ctx.mentions(S).Through, Pointer);
        });
      }))
    return false;
  for (const ValueId V : Ctx.Bytes.aliases(Ctx.Bytes.owners(Freed)))
    if (!Fresh.contains(V))
      for (const StepId Reader : Ctx.Values[V].Readers)
        if (Ctx.Flow.instruction(Reader).Kind != Opcode::Copy &&
            isBetween(Ctx, Reader, Malloc, Free))
          return false;
  return true;
}

/// A block from cudaMalloc(), or an object from `new` that holds device memory.
static bool isLargeBlock(const Context &Ctx, ValueId V) {
  if (!Ctx.Values.instruction(V).computes(Origin::DeviceMalloc) &&
      Ctx.Values.instruction(V).Kind != Opcode::New)
    return false;
  return any_of(Ctx.withPointees(V), [&](ValueId Part) {
    return Ctx.Bytes.size(Part) >= Size::Moderate &&
           Ctx.Bytes.device(Part) == Device::Accelerator;
  });
}

/// Whether the pointer that \p Free names gets its value only after \p Malloc.
static bool isRenamed(const Context &Ctx, StepId Malloc, StepId Free) {
  auto IsTemporary = [&](ValueId V) {
    return Ctx.Mem[Ctx.Values[V].Cell].Kind == Cell::Temporary;
  };
  return any_of(Ctx.Values.upstream(Ctx.Values.readBy(Free), IsTemporary),
                [&](ValueId V) {
                  return !IsTemporary(V) &&
                         isBetween(Ctx, Ctx.Values[V].Step, Malloc, Free);
                });
}

static Edits freeFirst(const Context &Ctx, StepId Malloc, StepId Free) {
  const Statement *First = Ctx.statementOf(Malloc),
                  *Second = Ctx.statementOf(Free);
  if (!First || !Second || Ctx.Flow[Malloc].Frame != Ctx.Flow[Free].Frame ||
      !Second->Editable || Second->NeedsBraces || Second->Runs != First->Runs ||
      isRenamed(Ctx, Malloc, Free))
    return {};
  return Speller::of(Ctx.Flow.P).moveBefore(Ctx.Flow.P, *Second, *First);
}

static Finding describe(const Context &Ctx, StepId Malloc, StepId Free) {
  Finding F;
  F.At = Ctx.locationOf(Malloc);
  F.Message = "this block is allocated before the one that it replaces is "
              "freed, so both are allocated at the peak";
  F.Stores = F.Allocations = {F.At};
  F.Bytes = Ctx.Bytes.bytes(Ctx.Values.definedBy(Malloc));
  F.Cure = Remedy::FreeFirst;
  F.note(Ctx.locationOf(Free),
         "the old block is freed here, and not read in between");
  F.repair(F.At, "free the old block first", freeFirst(Ctx, Malloc, Free),
           "a failed allocation would leave no block");
  return F;
}

void findLateFrees(const Contexts &All, Findings &Found, Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const ValueId New : Ctx.Values.ids()) {
      if (!isLargeBlock(Ctx, New))
        continue;
      const StepId Malloc = Ctx.Values[New].Step;
      const StepId Free = Ctx.findAfter(
          Malloc,
          [&](StepId S) {
            return Ctx.Flow.instruction(S).isUse(UseKind::Free) &&
                   replaces(Ctx, New, S) && !makesRoom(Ctx, S);
          },
          [&](StepId S) {
            return Ctx.Flow.instruction(S).Kind == Opcode::NextIteration ||
                   Ctx.isInDriver(S);
          });
      if (Free)
        Found.push_back(describe(Ctx, Malloc, Free));
      else
        Silent.add(
            Ctx, Malloc, {},
            Objection::unshown(
                "replaces no block that is freed later and unread in between"));
    }
}

} // namespace tensorlife
