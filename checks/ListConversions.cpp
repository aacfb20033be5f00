//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds loops that convert a whole list while every original stays alive.
///
//===----------------------------------------------------------------------===//

#include "analysis/Holding.h"
#include "checks/Checks.h"
#include "checks/Tracing.h"

using namespace llvm;

namespace tensorlife {

/// Whether the loop is the last to read the entries that \p Source owns.
static bool consumesList(const Context &C, const Fill &F, CellId Source,
                         ValueId Original) {
  auto Owns = [&](ValueId V) {
    return C.Bytes.allocates(V) && C.Bytes.device(V) == Device::Accelerator;
  };
  if (Source == F.Container || !C.M.outlives(Source, F.Loop) ||
      C.M[Source].Kind == Cell::Temporary ||
      none_of(C.Bytes.owners(Original), Owns))
    return false;
  const Holding H(C, Source);
  auto Frees = [&](StepId S) { return H.isRelease(S) || H.isDrain(S); };
  auto Changes = [&](StepId S) {
    return Frees(S) ||
           any_of(C.G.definedBy(S), [&](ValueId V) { return H.holds(V); });
  };
  if (H.isShared() || H.hasIndirectUses(F.Loop) || H.hasTwinAt(F.Store) ||
      C.contains(F.Loop, Changes))
    return false;
  return none_of(C.exitsOf(F.Loop, F.Store),
                 [&](StepId S) { return H.isUse(S) || H.isLive(S); });
}

/// Whether the program drops its gradients after the loop without a look.
static bool consumesGradients(const Context &C, const Fill &F) {
  auto Drops = [&](StepId S) {
    const Instruction &I = C.E.instruction(S);
    return I.isUse(UseKind::ZeroGrad) ||
           (I.Kind == Opcode::Clear && !I.Assumed &&
            is_contained(I.Dest.Path, Gradient));
  };
  auto MayRead = [&](StepId S) {
    const Instruction &I = C.E.instruction(S);
    return I.computes(Origin::Gradient) || I.trains() || I.isEscape() ||
           C.E[S].Opaque;
  };
  const SmallVector<StepId> Exits = C.exitsOf(F.Loop, F.Store);
  if (C.contains(F.Loop, Drops) || any_of(Exits, MayRead))
    return false;
  const StepId Next = C.findAfter(
      Exits, [&](StepId S) { return Drops(S) || MayRead(S); },
      [](StepId) { return false; });
  return Next && Drops(Next);
}

static Finding describe(const Context &C, const Fill &F, ValueId Conversion,
                        ValueId Original, const Twine &Originals) {
  Finding Result;
  Result.At = C.locationOf(F.Store);
  Result.Message =
      (Originals + " stay allocated until the last one is converted, "
                   "although each is needed only for its own copy")
          .str();
  Result.Stores = {Result.At, C.locationOf(Original)};
  Result.Allocations = {C.locationOf(Conversion)};
  Result.Cure = Remedy::FreeOriginal;
  traceLoop(Result, C, Conversion, F.Store);
  Result.note(C.locationOf(Original), "the originals come from here");
  Result.note(Result.Allocations[0], "each copy is allocated here");
  Result.note(Result.At, "reset() each original as soon as it is converted");
  return Result;
}

static std::optional<Finding> examine(const Context &C, const Fill &F,
                                      ValueId Conversion) {
  for (const ValueId V :
       C.G.upstream(C.G[Conversion].Operands[0], [&](ValueId V) {
         return C.Bytes.sharesStorage(V) && C.E.isWithin(C.G[V].Step, F.Loop);
       })) {
    const CellId Source = C.M.containerOf(C.G[V].Cell);
    if (Source && consumesList(C, F, Source, V))
      return describe(C, F, Conversion, V,
                      "all the tensors in " +
                          quoted(C.M.nameOf(Source), "the list"));
    if (C.G.instruction(V).computes(Origin::Gradient) &&
        any_of(C.mentions(C.G[V].Step).Read,
               [&](CellId Tensor) { return bool(C.M.containerOf(Tensor)); }) &&
        consumesGradients(C, F))
      return describe(C, F, Conversion, V, "all the gradients");
  }
  return std::nullopt;
}

void findListConversions(const Contexts &All, Findings &Found) {
  for (const Context &C : All.suspects())
    for (const Fill &F : findFills(C))
      for (const ValueId Owner : F.Owners)
        if (C.G.instruction(Owner).Op.ChangesType)
          if (std::optional<Finding> Result = examine(C, F, Owner))
            Found.push_back(std::move(*Result));
}

} // namespace tensorlife
