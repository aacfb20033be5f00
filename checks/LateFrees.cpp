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
#include "checks/Fixes.h"

using namespace llvm;

namespace tensorlife {

static bool isBetween(const Context &C, StepId S, StepId First, StepId Last) {
  return S && C.precedes(First, S) && C.precedes(S, Last);
}

/// Whether the block \p New takes the place of the one that \p Free frees, and
/// nothing in between needs that one.
static bool replaces(const Context &C, ValueId New, StepId Free) {
  const StepId Malloc = C.G[New].Step;
  auto IsCopy = [&](ValueId V) { return C.G.isCopy(V); };
  // In a loop both blocks come from one call; only the order tells them apart.
  const ValueSet Fresh = C.G.downstream(New, [&](ValueId V) {
    return IsCopy(V) && isBetween(C, C.G[V].Step, Malloc, Free);
  });
  const ArrayRef<ValueId> Freed = C.G.readBy(Free);
  auto IsNoOlder = [&](ValueId V) {
    return isBetween(C, C.G[V].Step, Malloc, Free) && C.Bytes.allocates(V) &&
           C.G.instruction(New).Kind != Opcode::New;
  };
  if (any_of(Freed, [&](ValueId V) { return Fresh.contains(V); }) ||
      any_of(C.Bytes.owners(Freed), IsNoOlder) ||
      all_of(Freed, [&](ValueId V) { return C.Bytes.size(V) <= Size::Small; }))
    return false;

  CellSet OldHomes;
  for (const ValueId V : C.G.upstream(Freed, [&](ValueId V) {
         return IsCopy(V) && (C.M[C.G[V].Cell].Kind == Cell::Temporary ||
                              C.precedes(C.G[V].Step, Free));
       }))
    if (C.M[C.G[V].Cell].Kind != Cell::Temporary && C.M[C.G[V].Cell].Singular)
      OldHomes.insert(C.G[V].Cell);
  if (none_of(C.G.downstream(New, IsCopy),
              [&](ValueId V) { return OldHomes.contains(C.G[V].Cell); }))
    return false;

  if (any_of(OldHomes, [&](CellId Pointer) {
        return any_of(C.stepsNaming(Pointer), [&](StepId S) {
          return isBetween(C, S, Malloc, Free) &&
                 is_contained(C.mentions(S).Through, Pointer);
        });
      }))
    return false;
  for (const ValueId V : C.Bytes.aliases(C.Bytes.owners(Freed)))
    if (!Fresh.contains(V))
      for (const StepId Reader : C.G[V].Readers)
        if (C.E.instruction(Reader).Kind != Opcode::Copy &&
            isBetween(C, Reader, Malloc, Free))
          return false;
  return true;
}

/// A block from cudaMalloc(), or an object from `new` that holds device memory.
static bool isLargeBlock(const Context &C, ValueId V) {
  if (!C.G.instruction(V).computes(Origin::DeviceMalloc) &&
      C.G.instruction(V).Kind != Opcode::New)
    return false;
  return any_of(C.withPointees(V), [&](ValueId Part) {
    return C.Bytes.size(Part) >= Size::Moderate &&
           C.Bytes.device(Part) == Device::Accelerator;
  });
}

/// Whether the pointer that \p Free names gets its value only after \p Malloc.
static bool isRenamed(const Context &C, StepId Malloc, StepId Free) {
  auto IsTemporary = [&](ValueId V) {
    return C.M[C.G[V].Cell].Kind == Cell::Temporary;
  };
  return any_of(C.G.upstream(C.G.readBy(Free), IsTemporary), [&](ValueId V) {
    return !IsTemporary(V) && isBetween(C, C.G[V].Step, Malloc, Free);
  });
}

static Edits freeFirst(const Context &C, StepId Malloc, StepId Free) {
  const Statement *First = C.statementOf(Malloc), *Second = C.statementOf(Free);
  if (!First || !Second || C.E[Malloc].Frame != C.E[Free].Frame ||
      !Second->Editable || Second->NeedsBraces || Second->Runs != First->Runs ||
      isRenamed(C, Malloc, Free))
    return {};
  const Range Text = Second->Text;
  Edits Changes = insertBefore(
      C.E.P, *First,
      C.E.P.Files[Text.Begin.File].Text.slice(Text.Begin.Offset, Text.End));
  if (!Changes.empty())
    Changes.push_back(removeStatement(C.E.P, *Second));
  return Changes;
}

static Finding describe(const Context &C, StepId Malloc, StepId Free) {
  Finding F;
  F.At = C.locationOf(Malloc);
  F.Message = "this block is allocated before the one that it replaces is "
              "freed, so both are allocated at the peak";
  F.Stores = F.Allocations = {F.At};
  F.Cure = Remedy::FreeFirst;
  F.note(C.locationOf(Free),
         "the old block is freed here, and not read in between");
  F.repair(F.At, "free the old block first", freeFirst(C, Malloc, Free),
           "a failed allocation would leave no block");
  return F;
}

void findLateFrees(const Contexts &All, Findings &Found) {
  for (const Context &C : All.suspects())
    for (const ValueId New : C.G.ids()) {
      if (!isLargeBlock(C, New))
        continue;
      const StepId Malloc = C.G[New].Step;
      const StepId Free = C.findAfter(
          Malloc,
          [&](StepId S) {
            return C.E.instruction(S).isUse(UseKind::Free) &&
                   replaces(C, New, S);
          },
          [&](StepId S) {
            return C.E.instruction(S).Kind == Opcode::NextIteration ||
                   C.isInDriver(S);
          });
      if (Free)
        Found.push_back(describe(C, Malloc, Free));
    }
}

} // namespace tensorlife
