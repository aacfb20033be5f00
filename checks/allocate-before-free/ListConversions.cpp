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

#include "analysis/lifetimes/ContainerLiveness.h"
#include "checks/Checks.h"
#include "checks/Tracing.h"

using namespace llvm;

namespace tensorlife {

/// Whether the loop is the last to read the entries that \p Source owns.
static bool consumesList(const Context &Ctx, const Fill &F, CellId Source,
                         ValueId Original) {
  auto Owns = [&](ValueId V) {
    return Ctx.Bytes.allocates(V) && Ctx.Bytes.device(V) == Device::Accelerator;
  };
  if (Source == F.Container || !Ctx.Mem.outlives(Source, F.Loop) ||
      Ctx.Mem[Source].Kind == Cell::Temporary ||
      none_of(Ctx.Bytes.owners(Original), Owns))
    return false;
  const ContainerLiveness H(Ctx, Source);
  auto Frees = [&](StepId S) { return H.isRelease(S) || H.isDrain(S); };
  auto Changes = [&](StepId S) {
    return Frees(S) || any_of(Ctx.Values.definedBy(S),
                              [&](ValueId V) { return H.holds(V); });
  };
  if (H.isShared() || H.hasIndirectUses(F.Loop) || H.hasTwinAt(F.Store) ||
      Ctx.contains(F.Loop, Changes))
    return false;
  return none_of(Ctx.exitsOf(F.Loop, F.Store),
                 [&](StepId S) { return H.isUse(S) || H.isLive(S); });
}

/// Whether the program drops its gradients after the loop without a look.
static bool consumesGradients(const Context &Ctx, const Fill &F) {
  auto Drops = [&](StepId S) {
    const Instruction &I = Ctx.Flow.instruction(S);
    return I.isUse(UseKind::ZeroGrad) ||
           (I.Kind == Opcode::Clear && !I.Assumed &&
            is_contained(I.Dest.Path, Gradient));
  };
  auto MayRead = [&](StepId S) {
    const Instruction &I = Ctx.Flow.instruction(S);
    return I.computes(Origin::Gradient) || I.trains() || I.isEscape() ||
           Ctx.Flow[S].Opaque;
  };
  const SmallVector<StepId> Exits = Ctx.exitsOf(F.Loop, F.Store);
  if (Ctx.contains(F.Loop, Drops) || any_of(Exits, MayRead))
    return false;
  const StepId Next = Ctx.findAfter(
      Exits, [&](StepId S) { return Drops(S) || MayRead(S); },
      [](StepId) { return false; });
  return Next && Drops(Next);
}

static Finding describe(const Context &Ctx, const Fill &F, ValueId Conversion,
                        ValueId Original, const Twine &Originals) {
  Finding Result;
  Result.At = Ctx.locationOf(F.Store);
  Result.Message =
      (Originals + " stay allocated until the last one is converted, "
                   "although each is needed only for its own copy")
          .str();
  Result.Stores = {Result.At, Ctx.locationOf(Original)};
  Result.Allocations = {Ctx.locationOf(Conversion)};
  Result.Cure = Remedy::FreeOriginal;
  traceLoop(Result, Ctx, Conversion, F.Store);
  Result.note(Ctx.locationOf(Original), "the originals come from here");
  Result.note(Result.Allocations[0], "each copy is allocated here");
  Result.note(Result.At, "release each original as soon as it is converted");
  return Result;
}

static std::optional<Finding> examine(const Context &Ctx, const Fill &F,
                                      ValueId Conversion) {
  for (const ValueId V :
       Ctx.Values.upstream(Ctx.Values[Conversion].Operands[0], [&](ValueId V) {
         return Ctx.Bytes.sharesStorage(V) &&
                Ctx.Flow.isWithin(Ctx.Values[V].Step, F.Loop);
       })) {
    const CellId Source = Ctx.Mem.containerOf(Ctx.Values[V].Cell);
    if (Source && consumesList(Ctx, F, Source, V))
      return describe(Ctx, F, Conversion, V,
                      "all the tensors in " +
                          quoted(Ctx.Mem.nameOf(Source), "the list"));
    if (Ctx.Values.instruction(V).computes(Origin::Gradient) &&
        any_of(
            Ctx.mentions(Ctx.Values[V].Step).Read,
            [&](CellId Tensor) { return bool(Ctx.Mem.containerOf(Tensor)); }) &&
        consumesGradients(Ctx, F))
      return describe(Ctx, F, Conversion, V, "all the gradients");
  }
  return std::nullopt;
}

/// Whether \p S gives one tensor a converted copy of another's gradient, in a
/// loop that drops no gradient.
static std::optional<Finding> examineGradient(const Context &Ctx, StepId S) {
  const Instruction &I = Ctx.Flow.instruction(S);
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(S);
  auto Drops = [&](StepId Other) {
    const Instruction &Next = Ctx.Flow.instruction(Other);
    return Next.isUse(UseKind::ZeroGrad) ||
           (Next.Kind == Opcode::Clear && !Next.Assumed &&
            is_contained(Next.Dest.Path, Gradient));
  };
  if (I.Kind != Opcode::Copy || !is_contained(I.Dest.Path, Gradient) ||
      Loops.empty() || Ctx.Flow.Regions[Loops[0]].Frame != Ctx.Flow[S].Frame ||
      Ctx.contains(Loops[0], Drops))
    return std::nullopt;
  for (const ValueId Conversion : Ctx.Bytes.owners(Ctx.Values.definedBy(S)))
    if (Ctx.Values.instruction(Conversion).Op.ChangesType &&
        Ctx.isMadeIn(Conversion, Loops[0]))
      for (const ValueId Original :
           Ctx.Bytes.owners(Ctx.Values[Conversion].Operands[0]))
        if (const Instruction &Read = Ctx.Values.instruction(Original);
            Read.computes(Origin::Gradient) &&
            !(Read.Args[0] / Gradient == I.Dest))
          return describe(Ctx, {S, {}, Loops[0], {}}, Conversion, Original,
                          "all the gradients");
  return std::nullopt;
}

void findListConversions(const Contexts &All, Findings &Found, Silences &) {
  Silences Ignored; // Why a store is no fill is the containers' concern.
  for (const Context &Ctx : All.suspects())
    for (const StepId S : Ctx.Order)
      if (Ctx.Flow.instruction(S).Target)
        if (std::optional<Finding> Result = examineGradient(Ctx, S))
          Found.push_back(std::move(*Result));
  for (const Context &Ctx : All.suspects())
    for (const Fill &F : findFills(Ctx, Ignored))
      for (const ValueId Owner : F.Owners)
        if (Ctx.Values.instruction(Owner).Op.ChangesType)
          if (std::optional<Finding> Result = examine(Ctx, F, Owner))
            Found.push_back(std::move(*Result));
}

} // namespace tensorlife
