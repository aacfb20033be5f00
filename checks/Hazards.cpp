//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks for code that a repair could affect.
///
//===----------------------------------------------------------------------===//

#include "checks/Hazards.h"

using namespace llvm;

namespace tensorlife {

static bool declares(const Function &F, StringRef Name) {
  return any_of(F.Variables, [&](const Variable &V) {
    return V.Name == Name && V.Kind != Storage::Global;
  });
}

static bool mayNeed(const Context &C, const UnseenCode &Code, CellId Holder) {
  // A member or a global can be named from anywhere.
  const StringRef Name = C.M.nameOf(Holder);
  const Variable *Root = C.M[C.M[Holder].Root].Declared;
  if (Code.names(Name) && (!Root || Root->Name != Name || Root->Shared) &&
      none_of(C.E.P.Functions, [&](const Function &F) {
        return F.Text.contains(Code.At) && declares(F, Name);
      }))
    return true;

  for (const FrameId Id : C.E.Frames.ids()) {
    const Function &F = *C.E.Frames[Id].F;
    if (!F.Text.contains(Code.At))
      continue;
    if (Code.names("backward"))
      return true;
    for (const VariableId V : F.Variables.ids())
      if (Code.names(F.Variables[V].Name) &&
          C.M.reachable(C.M.find(Id, {V, {}})).contains(Holder))
        return true;
  }
  return false;
}

StringRef hazardInUnseenCode(const Context &C, const Function &F, CellId Holder,
                             function_ref<bool(const Function &)> Suits) {
  if (any_of(C.E.P.Unseen,
             [&](const UnseenCode &Code) { return mayNeed(C, Code, Holder); }))
    return "code that this build leaves out may need it";
  if (!F.IsTemplate)
    return {};
  const size_t Suited = count_if(C.E.P.Functions, [&](const Function &Other) {
    return Other.Text.Begin == F.Text.Begin && Suits(Other);
  });
  if (F.InHeader || Suited < F.Instantiations)
    return "it may not suit every instantiation of this template";
  return {};
}

static StringRef hazardOfException(const Context &C, StepId S, CellId Holder) {
  auto ReadsWhileUnwinding = [&](StepId Other) {
    return C.E.function(Other).IsDestructor &&
           !C.E.instruction(Other).isUse(UseKind::Free) &&
           any_of(C.mentions(Other).Read,
                  [&](CellId Read) { return C.M.isPartOf(Read, Holder); });
  };
  for (RegionId R = C.E[S].Region; R; R = C.E.Regions[R].Parent) {
    const Scope::KindType Kind = C.E.Regions[R].S->Kind;
    if (Kind == Scope::Reentry && C.M.outlives(Holder, R))
      return "a caller in another file may catch an exception and see the "
             "emptied value";
    if (Kind == Scope::Try &&
        (C.M.outlives(Holder, R) || C.contains(R, ReadsWhileUnwinding)))
      return "an exception handler may see the emptied value";
  }
  return {};
}

StringRef hazardOfRelease(const Context &C, StepId S, const Name &N,
                          CellId Holder) {
  if (!N.Hazard.empty())
    return N.Hazard;
  if (C.M[Holder].Escaped)
    return "code that was not analysed may see the emptied value";
  if (const StringRef Hazard = hazardOfException(C, S, Holder); !Hazard.empty())
    return Hazard;
  const CellSet Owned = C.M.owned(Holder);
  auto Lends = [&](StepId Other) {
    return C.E.instruction(Other).isUse(UseKind::Lend) &&
           any_of(C.mentions(Other).Read,
                  [&](CellId Read) { return Owned.contains(Read); });
  };
  for (StepId Call = C.E.Frames[C.E[S].Frame].Caller; Call;
       Call = C.E.Frames[C.E[Call].Frame].Caller)
    if (C.findAfter(Expansion::returnPoint(Call), Lends, [&](StepId Next) {
          return C.E.instruction(Next).Kind != Opcode::Use;
        }))
      return "an argument may point into it";
  return hazardInUnseenCode(
      C, C.E.function(S), Holder, [&](const Function &Other) {
        return any_of(Other.Names, [&](const Name &Same) {
          return Same.Release == N.Release && Same.Hazard.empty();
        });
      });
}

} // namespace tensorlife
