//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The conditions on text that another build or instantiation would compile.
///
//===----------------------------------------------------------------------===//

#include "repair/Conditions.h"

using namespace llvm;

namespace tensorlife {

static bool runsIn(const Context &Ctx, const UnseenCode &Code) {
  return any_of(Ctx.Flow.Frames,
                [&](const Frame &F) { return F.F->Text.contains(Code.At); });
}

static bool mayUseAutograd(const UnseenCode &Code) {
  static constexpr StringLiteral Names[] = {
      "GradMode", "backward",      "grad",        "grad_fn",
      "is_leaf",  "register_hook", "retain_grad", "requires_grad"};
  return any_of(Names, [&](StringRef Name) { return Code.names(Name); });
}

static bool mayNeed(const Context &Ctx, const UnseenCode &Code, CellId Holder) {
  // A member or a global can be named from anywhere.
  const StringRef Name = Ctx.Mem.nameOf(Holder);
  const Variable *Root = Ctx.Mem[Ctx.Mem[Holder].Root].Declared;
  const bool IsLocal = Root && Root->Name == Name && !Root->Shared;
  if (!IsLocal && binary_search(Code.Nonlocals, Name))
    return true;
  if (!runsIn(Ctx, Code))
    return false;
  if (Code.names("backward") || (!IsLocal && Code.CallsTensorCode))
    return true;

  for (const FrameId Id : Ctx.Flow.Frames.ids()) {
    const Function &F = *Ctx.Flow.Frames[Id].F;
    if (!F.Text.contains(Code.At))
      continue;
    for (const VariableId V : F.Variables.ids())
      if (Code.names(F.Variables[V].Name) &&
          Ctx.Mem.reachable(Ctx.Mem.find(Id, {V, {}})).contains(Holder))
        return true;
  }
  return false;
}

/// A step that names \p Holder, and that only a constant argument rules out.
static StepId findPrunedUse(const Context &Ctx, CellId Holder) {
  if (!Ctx.Flow.PrunesBranch)
    return {};
  for (const StepId S : Ctx.Flow.Steps.ids())
    if (!Ctx.isReachable(S))
      for (const Place &Arg : Ctx.Flow.instruction(S).Args)
        if (Ctx.Mem.reachable(Ctx.Mem.find(Ctx.Flow[S].Frame, Arg))
                .contains(Holder))
          return S;
  return {};
}

Proof proveForOtherBuilds(const Context &Ctx, const Function &F, CellId Holder,
                          function_ref<bool(const Function &)> Suits) {
  Proof Result;
  for (const UnseenCode &Code : Ctx.Flow.P.Unseen)
    if (mayNeed(Ctx, Code, Holder))
      Result.doubt("code that this build leaves out may need it", Code.At);
  if (const StepId Pruned = findPrunedUse(Ctx, Holder))
    Result.doubt("code that a constant argument rules out may need it",
                 Ctx.locationOf(Pruned));
  if (!F.IsTemplate)
    return Result;
  const size_t Suited =
      count_if(Ctx.Flow.P.Functions, [&](const Function &Other) {
        return Other.Text.Begin == F.Text.Begin && Suits(Other);
      });
  if (F.InHeader || Suited < F.Instantiations)
    Result.doubt("it may not suit every instantiation of this template");
  return Result;
}

static constexpr StringLiteral MayNeedGradient =
    "code that this build leaves out may need a gradient";

Proof proveNoGradientInOtherBuilds(const Context &Ctx) {
  Proof Result;
  for (const UnseenCode &Code : Ctx.Flow.P.Unseen)
    if (mayUseAutograd(Code) && runsIn(Ctx, Code))
      Result.doubt(MayNeedGradient, Code.At);
  return Result;
}

Proof proveNoCallInOtherBuilds(const Program &P, const Function &F) {
  Proof Result;
  for (const UnseenCode &Code : P.Unseen)
    if (F.Text.contains(Code.At) && Code.CallsTensorCode)
      Result.doubt(MayNeedGradient, Code.At);
  return Result;
}

} // namespace tensorlife
