//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds models that run with autograd on although nothing differentiates the
/// result.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/LargeValues.h"
#include "checks/Checks.h"
#include "checks/Tracing.h"
#include "checks/missing-no-grad/WastedRuns.h"
#include "repair/Speller.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace tensorlife {

/// The calls that lead from the function of the guard to the model, innermost
/// first.
static SmallVector<StepId> wayTo(const WastedRun &R) {
  SmallVector<StepId> Way;
  for (StepId S = R.Model; S != R.Call;
       S = R.Ctx->Flow.Frames[R.Ctx->Flow[S].Frame].Caller)
    Way.push_back(S);
  return Way;
}

/// Notes the calls on the way to the first layer, up to the module that it is
/// in.
static void noteWay(Finding &F, const WastedRun &R) {
  for (const StepId S : reverse(wayTo(R)))
    if (S != R.Model && !R.Ctx->isInForwardPass(R.Ctx->Flow[S].Frame))
      F.note(R.Ctx->locationOf(S), "by way of this call");
}

static void explain(Finding &F, const WastedRun &R) {
  const Context &Ctx = *R.Ctx;
  noteWay(F, R);
  if (R.Model != R.Call)
    F.note(Ctx.locationOf(R.Model), "the graph starts here");
  // The habit may be a guard around the call, and not in the function.
  if (const StepId Caller = Ctx.Flow.Frames[Ctx.Flow[R.Call].Frame].Caller;
      Ctx.Flow.P.Written.IsOpenEnded && !Ctx.isInDriver(Caller))
    F.note(Ctx.locationOf(Caller), "its function is called here with no guard");
  for (StepId S = R.Call; !Ctx.isInDriver(S);
       S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller) {
    const Function &In = Ctx.Flow.function(S);
    if (const ScopeId Threads = In.threadsOf(Ctx.Flow.instruction(S).In))
      F.note(In.Scopes[Threads].At,
             "this runs on several threads, and a guard covers only its own");
    if (Ctx.Flow.startsThread(Ctx.Flow[S].Frame))
      F.note(Ctx.locationOf(Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller),
             "this starts a thread, and a guard covers only its own");
  }
}

namespace {

class MissingGuards {
public:
  MissingGuards(const GuardPlaces &Places, Findings &Found)
      : Places(Places), Found(Found) {}

  /// Reports \p Runs, whose guards go into one function.
  void report(std::vector<WastedRun> Runs);
  /// Comes last, and follows all the runs of a finding in one search.
  void trace();

private:
  void cover(size_t Index, const WastedRun &R);
  bool isAnswered(const WastedRun &R);
  StepId idleGuardFor(const WastedRun &R) const;
  bool reviveIdleGuard(Finding &F, const WastedRun &R);
  void repair(Finding &F, ArrayRef<WastedRun> Runs);
  void offer(Finding &F, const Context &Ctx, const Function &In, Location At,
             StringRef Advice, GuardPlan Plan);

  const GuardPlaces &Places;
  Findings &Found;
  /// The statements that the guards so far cover, and the finding of each.
  std::map<Location, std::pair<Range, size_t>> Guarded;
  /// The models' runs that each finding covers in each context.
  MapVector<std::pair<size_t, const Context *>, SmallVector<StepId>> Models;
};

} // namespace

void MissingGuards::cover(size_t Index, const WastedRun &R) {
  Finding &F = Found[Index];
  F.Covers.emplace_back(R.Ctx, R.Model);
  for (const StepId Repeat : R.Repeats)
    F.Covers.emplace_back(R.Ctx, Repeat);
  appendMissing(F.Allocations, ArrayRef(R.Ctx->locationOf(R.Model)));
  Models[{Index, R.Ctx}].push_back(R.Model);
}

void MissingGuards::trace() {
  for (const auto &[Key, Runs] : Models)
    traceRuns(Found[Key.first], *Key.second, Runs);
}

/// Lets an earlier finding's guard answer for \p R, if it covers that too.
bool MissingGuards::isAnswered(const WastedRun &R) {
  const Context &Ctx = *R.Ctx;
  SmallVector<StepId> Way = wayTo(R);
  Way.push_back(R.Call);
  for (const StepId S : Way) {
    const Function &F = Ctx.Flow.function(S);
    for (StatementId Of = Ctx.Flow.instruction(S).Of;
         Of && F.threadsOf(F.Statements[Of].In) ==
                   F.threadsOf(Ctx.Flow.instruction(S).In);
         Of = F.Statements[Of].Parent)
      if (const auto Known = Guarded.find(F.Statements[Of].Text.Begin);
          Known != Guarded.end() &&
          Known->second.first.End == F.Statements[Of].Text.End) {
        cover(Known->second.second, R);
        return true;
      }
  }
  return false;
}

/// A guard that was meant to cover \p R, and could if it had a name.
StepId MissingGuards::idleGuardFor(const WastedRun &R) const {
  const Context &Ctx = *R.Ctx;
  for (const StepId S : Ctx.stepsUsing(UseKind::IdleGuard)) {
    const StepId Here = Ctx.Flow.liftTo(R.Model, Ctx.Flow[S].Frame);
    if (Here && Ctx.precedes(S, Here) &&
        Ctx.statementOf(S)->Block.contains(Ctx.locationOf(Here)) &&
        Ctx.Flow.isParallel(S) == Ctx.Flow.isParallel(Here) &&
        Places.isFree(
            *Places.reachOf(Ctx.Flow.function(S), *Ctx.statementOf(S)).back()))
      return S;
  }
  return {};
}

void MissingGuards::offer(Finding &F, const Context &Ctx, const Function &In,
                          Location At, StringRef Advice, GuardPlan Plan) {
  Plan.Safety.add(proveNoGradientInOtherBuilds(Ctx));
  Plan.Safety.add(proveNoCallInOtherBuilds(Ctx.Flow.P, In));
  if (In.IsTemplate && In.InHeader)
    Plan.Safety.doubt("it may not suit every instantiation of this template");
  for (const Statement *S : Plan.Covered) {
    F.Within.push_back(S->Text);
    if (!Plan.Changes.empty())
      Guarded.try_emplace(S->Text.Begin, S->Text, Found.size() - 1);
  }
  F.repair(At, Advice, std::move(Plan.Changes), Plan.Safety);
}

bool MissingGuards::reviveIdleGuard(Finding &F, const WastedRun &R) {
  const StepId Idle = idleGuardFor(R);
  if (!Idle)
    return false;
  const Context &Ctx = *R.Ctx;
  const Statement &Old = *Ctx.statementOf(Idle);
  const Function &In = Ctx.Flow.function(Idle);
  GuardPlan Plan;
  Plan.Covered = Places.reachOf(In, Old);
  Plan.Safety = Places.prove(Plan.Covered);
  // A tensor that is made in inference mode can never be used in training.
  if (Old.Editable)
    Plan.Changes =
        Speller::of(Ctx.Flow.P)
            .reviveGuard(Ctx.Flow.P, In, Old,
                         /*KeepsKind=*/Ctx.Flow.instruction(Idle).To ==
                             Mode::Off);
  F.Stores.push_back(Old.Text.Begin);
  offer(F, Ctx, In, Old.Text.Begin,
        "this guard ends at once; make it a variable", std::move(Plan));
  return true;
}

void MissingGuards::repair(Finding &F, ArrayRef<WastedRun> Runs) {
  const WastedRun &First = Runs[0];
  if (!Places.isFree(*First.Within)) {
    F.note(F.At, "move this run out of its statement, which also trains, and "
                 "under a guard");
    return;
  }
  if (reviveIdleGuard(F, First))
    return;
  SmallVector<const Instruction *> Calls;
  for (const WastedRun &R : Runs)
    Calls.push_back(&R.Ctx->Flow.instruction(R.Call));
  stable_sort(Calls, [](const Instruction *A, const Instruction *B) {
    return A->Of < B->Of;
  });
  const Function &In = First.Ctx->Flow.function(First.Call);
  GuardPlan Plan =
      Places.plan(First.Ctx->Flow.P, In, First.Within->Parent, Calls);
  const Statement *Start =
      Plan.Covered.empty() ? First.Within : Plan.Covered[0];
  offer(F, *First.Ctx, In, Start->Text.Begin, "switch autograd off from here",
        std::move(Plan));
}

void MissingGuards::report(std::vector<WastedRun> Runs) {
  stable_sort(Runs, [](const WastedRun &A, const WastedRun &B) {
    return A.Within < B.Within;
  });
  for (ArrayRef Rest(Runs); !Rest.empty();) {
    if (isAnswered(Rest[0])) {
      Rest = Rest.drop_front();
      continue;
    }
    // A guard reaches as far as its block is free.
    const WastedRun &First = Rest[0];
    const Statements Reach =
        Places.reachOf(First.Ctx->Flow.function(First.Call), *First.Within);
    const ArrayRef Reached = Rest.take_while([&](const WastedRun &R) {
      return is_contained(Reach, R.Within) &&
             Places.isFree(*R.Within) == Places.isFree(*Reach[0]);
    });
    Rest = Rest.drop_front(Reached.size());
    const auto Shared = to_vector<2>(make_filter_range(
        Reached, [&](const WastedRun &R) { return !isAnswered(R); }));

    Finding &F = Found.emplace_back();
    F.At = First.Ctx->locationOf(First.Call);
    F.Message =
        "a model runs here with autograd on, but nothing differentiates the "
        "result, so its activations are saved for nothing";
    F.Cure = Remedy::Guard;
    if (all_of(Shared, [](const WastedRun &R) {
          return R.Repeats.empty() && isSlightRun(*R.Ctx, R.Model, R.Call);
        }))
      F.Weighs = Weight::Minor;
    for (const WastedRun &R : Shared) {
      cover(Found.size() - 1, R);
      appendMissing(F.Stores, ArrayRef(R.Within->Text.Begin));
      F.Within.push_back(R.Within->Text);
      if (const Location At = R.Ctx->locationOf(R.Call); At != F.At) {
        F.note(At, "a model also runs here");
        noteWay(F, R);
      }
    }
    explain(F, First);
    repair(F, Shared);
  }
}

void findMissingGuards(const Contexts &All, Findings &Found, Silences &Silent) {
  std::optional<GuardPlaces> Known;
  auto Places = [&]() -> const GuardPlaces & {
    return Known ? *Known : Known.emplace(All);
  };
  // One function's guards are planned together, whoever calls it.
  struct Place {
    size_t Depth = SIZE_MAX; ///< Of the nearest model below it.
    std::vector<WastedRun> Runs;
  };
  MapVector<const Function *, Place> ByFunction;
  for (const Context &Ctx : All.suspects())
    for (WastedRun &R : findWastedRuns(Ctx, Places, Silent)) {
      Place &In = ByFunction[&Ctx.Flow.function(R.Call)];
      In.Depth = std::min(In.Depth, wayTo(R).size());
      In.Runs.push_back(std::move(R));
    }

  // A guard in a callee may leave its callers nothing to do.
  auto Functions = ByFunction.takeVector();
  stable_sort(Functions, [](const auto &A, const auto &B) {
    return A.second.Depth < B.second.Depth;
  });
  if (Functions.empty())
    return;
  MissingGuards Finder(Places(), Found);
  for (Place &In : make_second_range(Functions))
    Finder.report(std::move(In.Runs));
  Finder.trace();
}

} // namespace tensorlife
