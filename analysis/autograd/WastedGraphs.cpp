//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the entries that only infer.
///
//===----------------------------------------------------------------------===//

#include "analysis/autograd/WastedGraphs.h"

using namespace llvm;

namespace tensorlife {

/// The call of the driver's that \p S is under.
static StepId entryOf(const Context &Ctx, StepId S) {
  return Ctx.Flow.liftTo(S, FrameId(0));
}

/// The statement of \p Evaluate, or a loop that puts several models in that
/// mode.
static const Statement &statementOfEvaluate(const Context &Ctx,
                                            StepId Evaluate) {
  const Function &F = Ctx.Flow.function(Evaluate);
  const StatementId Own = Ctx.Flow.instruction(Evaluate).Of;
  const Statement &S = F.Statements[Own];
  const bool IsWholeLoop =
      S.Parent && F.Scopes[S.In].Last == Own && S.Block.Begin == S.Text.Begin;
  return IsWholeLoop ? F.Statements[S.Parent] : S;
}

/// Whether \p S runs under the statements that follow \p Start in its block.
static bool follows(const Context &Ctx, StepId S, StepId Start) {
  const StepId Here = Ctx.Flow.liftTo(S, Ctx.Flow[Start].Frame);
  return Here && Ctx.precedes(Start, Here) &&
         statementOfEvaluate(Ctx, Start).Block.contains(Ctx.locationOf(Here));
}

/// Whether the function in \p F returns a graph that goes out of sight.
static bool handsOutGraph(const Context &Ctx, FrameId F) {
  return any_of(Ctx.Flow.stepsOf(F), [&](StepId S) {
    return Ctx.Flow.instruction(S).Dest.Root == Ctx.Flow.Frames[F].F->Result &&
           any_of(Ctx.withPointees(Ctx.Values.definedBy(S)), [&](ValueId V) {
             return Ctx.Grad.carriesGraph(V) && Ctx.Grad.escapes(V);
           });
  });
}

/// Whether \p Evaluate starts a validation, in a program that may train. That
/// is a function of its own, or the rest of a block in one whose backward pass
/// is in sight. Any other may only freeze a teacher, and train out of sight.
static bool startsValidation(const Context &Ctx, StepId Evaluate) {
  const FrameId F = Ctx.Flow[Evaluate].Frame;
  const Function &Body = Ctx.Flow.function(Evaluate);
  const Statement *Own = Ctx.statementOf(Evaluate);
  if (!Ctx.Flow.P.Written.IsOpenEnded || !Own || Body.IsConstructor ||
      Body.Spelling == "forward" ||
      (!Ctx.Trains.runsBackward(F) &&
       (statementOfEvaluate(Ctx, Evaluate).Parent || Body.IsMain)))
    return false;
  for (const UseKind Training :
       {UseKind::Backward, UseKind::BackwardRetained, UseKind::Optimize,
        UseKind::ZeroGrad, UseKind::RequireGrad})
    for (const StepId S : Ctx.stepsUsing(Training))
      if (Ctx.Trains.runsBackward(F) ? follows(Ctx, S, Evaluate)
                                     : Ctx.Flow[S].Frame == F)
        return false;
  return !handsOutGraph(Ctx, F);
}

WastedGraphs::WastedGraphs(const Context &Ctx) : Ctx(Ctx) {
  for (const StepId S : Ctx.stepsUsing(UseKind::Evaluate))
    if (startsValidation(Ctx, S))
      Validations.push_back(S);
  // A class that only offers eval() may well be trained by its callers.
  if (!Ctx.Trains.isPossible())
    for (const StepId S : Ctx.stepsUsing(UseKind::Evaluate))
      if (!Ctx.Flow.function(S).IsConstructor)
        Inferences.insert(entryOf(Ctx, S));
}

bool WastedGraphs::contains(ValueId V) const {
  auto Follows = [&](StepId Evaluate) {
    return follows(Ctx, Ctx.Values[V].Step, Evaluate);
  };
  return !Ctx.Grad.isDifferentiated(V) &&
         (!Ctx.Grad.escapes(V) || any_of(Validations, Follows) ||
          Inferences.contains(entryOf(Ctx, Ctx.Values[V].Step)));
}

} // namespace tensorlife
