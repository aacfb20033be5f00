//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds code that serves both training and evaluation, and whose flag switches
/// the model's mode and the backward pass, but not autograd.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"
#include "support/Identifiers.h"
#include <set>

using namespace llvm;

namespace tensorlife {

using Names = std::set<StringRef>;

static Names testedBy(const Function &F, const Statement &S) {
  Names Tested;
  for (const DatumId D : S.Tested)
    Tested.insert(F.Data[D].Name);
  return Tested;
}

/// The names that decide whether \p Switch puts a model into evaluation mode.
static Names flagOf(const Context &Ctx, StepId Switch) {
  const Statement *S = Ctx.statementOf(Switch);
  if (S && S->Parent && Ctx.Flow.instruction(Switch).isUse(UseKind::Evaluate))
    S = &Ctx.Flow.function(Switch).Statements[S->Parent];
  return S ? testedBy(Ctx.Flow.function(Switch), *S) : Names();
}

/// The text of a loop up to what it goes through.
static StringRef targetsOf(const Program &P, const Scope &Loop) {
  const StringRef Text = P.Files[Loop.At.File].Text.substr(Loop.At.Offset);
  return Text.substr(0, Text.find_first_of(":;\n")).split(" in ").first;
}

/// Whether a loop around \p Switch goes through the flag's values.
static bool loopsOver(const Context &Ctx, StepId Switch, const Names &Flag) {
  bool IsNamed = false;
  for (const RegionId Loop : Ctx.Flow.loopsAround(Switch))
    if (const Region &R = Ctx.Flow.Regions[Loop];
        R.Frame == Ctx.Flow[Switch].Frame && R.S->At)
      forEachWord(targetsOf(Ctx.Flow.P, *R.S),
                  [&](StringRef Word) { IsNamed |= Flag.count(Word); });
  return IsNamed;
}

/// Whether the function of \p Switch has several calls, and none has a guard.
static bool isCalledForBoth(const Contexts &All, const Context &Ctx,
                            StepId Switch) {
  std::set<Location> Calls;
  for (const auto &[Other, F] : All.activationsOf(Ctx.Flow.function(Switch))) {
    const StepId Call = Other->Flow.Frames[F].Caller;
    if (Other->isInDriver(Call))
      continue;
    if (Other->Grad.modeAt(Call) != Mode::On)
      return false;
    Calls.insert(Other->locationOf(Call));
  }
  return Calls.size() > 1;
}

/// The start of the arm that \p S is in, of a test of \p Flag in the frame \p
/// Here.
static Location armOf(const Context &Ctx, StepId S, FrameId Here,
                      const Names &Flag) {
  Location Arm, Inner;
  Ctx.forEachStatementAround(S, [&](FrameId F, const Statement &Around) {
    if (F == Here && testedBy(*Ctx.Flow.Frames[F].F, Around) == Flag)
      Arm = Inner;
    // An arm with no braces is one statement.
    Inner = Around.Block.Begin ? Around.Block.Begin : Around.Text.Begin;
  });
  return Arm;
}

/// Whether the function of \p Switch may keep evaluation from autograd in some
/// other way: by a guard, by a jump, or in a model's own train().
static bool hasOtherMeans(const Context &Ctx, StepId Switch,
                          const Names &Flag) {
  const Function &F = Ctx.Flow.function(Switch);
  return any_of(F.Statements,
                [&](const Statement &S) {
                  return S.isJump() && S.Parent &&
                         testedBy(F, F.Statements[S.Parent]) == Flag;
                }) ||
         any_of(Ctx.Order, [&](StepId S) {
           const Instruction &I = Ctx.Flow.instruction(S);
           return I.isUse(UseKind::Glimpse)
                      ? Ctx.boundaryOf(S) == Ctx.boundaryOf(Switch)
                      : I.Kind == Opcode::EnterGuard && I.To != Mode::On &&
                            Ctx.Flow.liftTo(S, Ctx.Flow[Switch].Frame);
         });
}

/// The backward pass for \p Run, if only one arm of a test of \p Flag needs it.
static StepId findSwitchedPass(const Context &Ctx, StepId Run, FrameId Here,
                               const Names &Flag) {
  const ArrayRef<ValueId> Results = Ctx.Values.definedBy(Run);
  if (none_of(Results, [&](ValueId V) { return Ctx.Grad.carriesGraph(V); }) ||
      armOf(Ctx, Run, Here, Flag))
    return {};
  StepId Pass;
  for (const StepId Need : Ctx.Grad.neededBy(Results)) {
    const Instruction &I = Ctx.Flow.instruction(Need);
    if (I.isUse(UseKind::OpaqueInput))
      continue;
    const Location Arm = armOf(Ctx, Need, Here, Flag);
    if (!I.isBackward() || !Arm ||
        (Pass && Arm != armOf(Ctx, Pass, Here, Flag)))
      return {};
    Pass = Need;
  }
  // Where the flag is a constant, the one arm that is left always runs.
  const bool MayBeSkipped =
      Pass &&
      Ctx.findAfter(
          Run, [&](StepId S) { return S == Run || !Ctx.Flow.liftTo(S, Here); },
          [&](StepId S) { return Ctx.Flow.instruction(S).isBackward(); });
  return MayBeSkipped ? Pass : StepId();
}

static void examine(const Contexts &All, const Context &Ctx, StepId Switch,
                    Findings &Found) {
  const Names Flag = flagOf(Ctx, Switch);
  const FrameId Here = Ctx.Flow[Switch].Frame;
  if (Flag.empty() || !Ctx.Trains.runsBackward(Here) ||
      hasOtherMeans(Ctx, Switch, Flag))
    return;
  StepId Pass;
  const StepId Run = Ctx.findAfter(
      Switch,
      [&](StepId S) {
        return Ctx.Flow.instruction(S).computes(Origin::Model) &&
               (Pass = findSwitchedPass(Ctx, S, Here, Flag));
      },
      [&](StepId S) { return !Ctx.Flow.liftTo(S, Here); });
  if (!Run ||
      !(loopsOver(Ctx, Switch, Flag) || isCalledForBoth(All, Ctx, Switch)))
    return;
  Finding &F = Found.emplace_back();
  F.At = Ctx.locationOf(Ctx.Flow.liftTo(Run, Here));
  F.Stores = {F.At};
  F.Allocations = {Ctx.locationOf(Run)};
  F.Message = "this model runs with autograd on in evaluation too, where its "
              "activations are saved for nothing";
  F.note(Ctx.locationOf(Switch), "a flag chooses the model's mode here");
  F.note(Ctx.locationOf(Pass), "it also decides on the backward pass; let it "
                               "set the grad mode around the run as well");
}

void findSharedPhases(const Contexts &All, Findings &Found, Silences &) {
  for (const Context &Ctx : All.suspects())
    for (const UseKind Kind : {UseKind::Evaluate, UseKind::ChooseMode})
      for (const StepId Switch : Ctx.stepsUsing(Kind))
        examine(All, Ctx, Switch, Found);
}

} // namespace tensorlife
