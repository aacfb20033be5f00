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

#include "analysis/Dispatch.h"
#include "checks/Checks.h"
#include "checks/Fixes.h"
#include "checks/GuardPlaces.h"
#include "checks/Hazards.h"
#include "checks/Tracing.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace tensorlife {
namespace {

class MissingGuards {
public:
  MissingGuards(const Context &C, const GuardPlaces &Places)
      : C(C), Places(Places), Calls(C.E, C.M) {
    findPlainModels();
  }

  void find(Findings &Found) const;

private:
  /// A run of a model, and the statement that a guard for it has to cover.
  struct Run {
    StepId Model;
    const Statement *Within;
  };

  const Function &function(FrameId F) const { return *C.E.Frames[F].F; }
  FrameId callerOf(FrameId F) const { return C.E[C.E.Frames[F].Caller].Frame; }

  bool startsGraph(ValueId V) const;
  void findPlainModels();
  bool runsModel(ValueId V) const;
  bool followsBackward(StepId S) const;
  SmallVector<StepId> findWastedRuns() const;
  bool isMeantToThrow(StepId Call) const;
  bool callerAnswersFor(FrameId F, bool IsLayer) const;
  FrameId innermostPlace(StepId Run) const;
  FrameId outermostPlace(FrameId Innermost) const;
  const Statement *statementFor(StepId Run, FrameId F) const;
  StepId idleGuardFor(StepId Run) const;
  StringRef hazard(FrameId F, ArrayRef<const Statement *> Covered) const;
  Finding describe(FrameId F, ArrayRef<Run> Runs, StringRef Guard) const;

  const Context &C;
  const GuardPlaces &Places;
  const Dispatch Calls;
  DenseSet<const Function *> PlainModels;
};

} // namespace

bool MissingGuards::startsGraph(ValueId V) const {
  return C.G.instruction(V).Kind == Opcode::Compute && C.Grad.carriesGraph(V) &&
         C.Grad.startOfGraph(V) == V;
}

/// A model need not be a module. A function is one if it computes with several
/// trainable tensors, and a caller differentiates that.
void MissingGuards::findPlainModels() {
  DenseMap<const Function *, Location> FirstStart;
  for (const ValueId V : C.G.ids()) {
    if (!startsGraph(V) || !C.Grad.isDifferentiated(V) ||
        !C.G.instruction(V).computes(Origin::Operator) ||
        C.trains(C.E[C.G[V].Step].Frame))
      continue;
    const Function &F = C.E.function(C.G[V].Step);
    if (FirstStart.try_emplace(&F, C.locationOf(V)).first->second !=
        C.locationOf(V))
      PlainModels.insert(&F);
  }
}

/// A layer, or a model's own arithmetic on its weights and its input.
bool MissingGuards::runsModel(ValueId V) const {
  const Instruction &I = C.G.instruction(V);
  if (!startsGraph(V))
    return false;
  return I.computes(Origin::Model) ||
         PlainModels.contains(&C.E.function(C.G[V].Step)) ||
         (C.isInForwardPass(C.E[C.G[V].Step].Frame) && I.Args.size() > 1 &&
          !C.E.function(C.G[V].Step).IsConstructor);
}

/// Whether a backward pass has come since the last run that was needed.
bool MissingGuards::followsBackward(StepId S) const {
  return bool(C.findAfter(
      S, [&](StepId Earlier) { return C.E.instruction(Earlier).isBackward(); },
      [&](StepId Earlier) {
        return any_of(C.G.definedBy(Earlier), [&](ValueId V) {
          return runsModel(V) && !Places.isWasted(C, V);
        });
      },
      Direction::Backward));
}

SmallVector<StepId> MissingGuards::findWastedRuns() const {
  // A branch off a graph that awaits its backward pass adds little to it.
  Values Needed;
  for (const ValueId V : C.G.ids())
    if (runsModel(V) && !Places.isWasted(C, V))
      Needed.push_back(V);
  const ValueSet Branches = C.G.downstream(
      Needed, [&](ValueId V) { return C.Grad.passesGradient(V); });

  SmallVector<StepId> Runs;
  for (const ValueId V : C.G.ids())
    if (runsModel(V) &&
        (!Branches.contains(V) ||
         (Places.isWasted(C, V) && followsBackward(C.G[V].Step))))
      Runs.push_back(C.G[V].Step);
  return Runs;
}

/// A macro that puts a try around a call, and keeps no result, is a test's
/// assertion about its exception.
bool MissingGuards::isMeantToThrow(StepId Call) const {
  const RegionId Try = C.E[Call].Region;
  return C.E.Regions[Try].S->Kind == Scope::Try &&
         !C.statementOf(Call)->Editable && !C.contains(Try, [&](StepId S) {
           return C.E[S].Frame == C.E[Call].Frame &&
                  any_of(C.mentions(S).Written, [&](CellId Written) {
                    return C.M[Written].Kind != Cell::Temporary;
                  });
         });
}

/// The outermost statement of \p F around \p Run that needs no autograd, if
/// any.
const Statement *MissingGuards::statementFor(StepId Run, FrameId F) const {
  const Statement *Best = nullptr;
  for (StatementId Of = C.E.instruction(C.E.liftTo(Run, F)).Of;
       Of && Places.isFree(function(F).Statements[Of]); Of = Best->Parent)
    Best = &function(F).Statements[Of];
  return Best;
}

/// Whether a run in \p F is a run by its caller. With a receiver of unknown
/// class, that takes a model in every overrider.
bool MissingGuards::callerAnswersFor(FrameId F, bool IsLayer) const {
  const Dispatch::Reach Reach = Calls.reachOf(F);
  if (Reach != Dispatch::Reach::Unknown)
    return Reach == Dispatch::Reach::Reached;
  return IsLayer || all_of(Calls.alternativesTo(F), [&](FrameId Other) {
           return Other == F || C.runsLayer(Other);
         });
}

/// None if the run is part of a larger one that is needed, or may not happen.
FrameId MissingGuards::innermostPlace(StepId Run) const {
  for (FrameId F = C.E[Run].Frame; F.index() != 0; F = callerOf(F)) {
    // A module's forward pass is left to its caller, if we see one.
    const bool IsLayer = C.isInForwardPass(F) && callerOf(F).index() != 0 &&
                         !C.E.startsThread(F);
    if (!IsLayer && C.statementOf(C.E.liftTo(Run, F)) &&
        Places.isFree(C.locationOf(C.E.liftTo(Run, F))) &&
        (statementFor(Run, F) || C.trains(F)))
      return F;
    if (C.E.startsThread(F) || !callerAnswersFor(F, IsLayer))
      break;
  }
  return {};
}

FrameId MissingGuards::outermostPlace(FrameId F) const {
  while (Places.isFree(function(F)) && !C.E.startsThread(F) &&
         callerOf(F).index() != 0 && Places.isFree(function(callerOf(F))))
    F = callerOf(F);
  return F;
}

/// A guard that was meant to cover \p Run, and could if it had a name.
StepId MissingGuards::idleGuardFor(StepId Run) const {
  for (const StepId S : C.stepsUsing(UseKind::IdleGuard)) {
    const StepId Here = C.E.liftTo(Run, C.E[S].Frame);
    if (Here && C.precedes(S, Here) &&
        C.statementOf(S)->Block.contains(C.locationOf(Here)) &&
        Places.isFree(
            *Places.reachOf(C.E.function(S), *C.statementOf(S)).back()))
      return S;
  }
  return {};
}

StringRef MissingGuards::hazard(FrameId F,
                                ArrayRef<const Statement *> Covered) const {
  for (const Statement *S : Covered)
    if (!Places.hazard(*S).empty())
      return Places.hazard(*S);
  for (const UnseenCode &Code : C.E.P.Unseen)
    if ((Code.names("backward") || Code.names("grad")) &&
        any_of(C.E.Frames, [&](const Frame &Other) {
          return Other.F->Text.contains(Code.At);
        }))
      return "code that this build leaves out may need a gradient";
  if (function(F).IsTemplate && function(F).InHeader)
    return "it may not suit every instantiation of this template";
  return {};
}

Finding MissingGuards::describe(FrameId F, ArrayRef<Run> Runs,
                                StringRef Guard) const {
  Finding Result;
  Result.At = C.locationOf(C.E.liftTo(Runs[0].Model, F));
  Result.Message =
      "a model runs here with autograd on, but nothing differentiates the "
      "result, so its activations are saved for nothing";
  Result.Cure = Remedy::Guard;
  SmallSetVector<const Statement *, 4> Statements;
  for (const Run &R : Runs) {
    Statements.insert(R.Within);
    Result.Stores.push_back(R.Within->Text.Begin);
    Result.Covers.emplace_back(&C, R.Model);
    Result.Allocations.push_back(C.locationOf(R.Model));
    traceRun(Result, C, R.Model);
    Result.Within.push_back(R.Within->Text);
    if (const Location At = C.locationOf(C.E.liftTo(R.Model, F));
        At != Result.At)
      Result.note(At, "a model also runs here");
  }
  // The calls on the way to the first layer, up to the module that it is in.
  SmallVector<StepId> Way;
  for (StepId S = Runs[0].Model; C.E[S].Frame != F;
       S = C.E.Frames[C.E[S].Frame].Caller)
    Way.push_back(S);
  for (const StepId S : reverse(Way))
    if (S == Runs[0].Model || !C.isInForwardPass(C.E[S].Frame))
      Result.note(C.locationOf(S), S == Runs[0].Model ? "the graph starts here"
                                                      : "by way of this call");
  for (FrameId Up = F; Up.index() != 0; Up = callerOf(Up))
    if (C.E.startsThread(Up))
      Result.note(C.locationOf(C.E.Frames[Up].Caller),
                  "this starts a thread, and a guard covers only its own");

  if (!Places.isFree(*Statements[0])) {
    Result.note(Result.At, "move this run out of its statement, which also "
                           "trains, and under a guard");
    return Result;
  }
  SmallVector<const Statement *> Covered;
  if (const StepId Idle = idleGuardFor(Runs[0].Model)) {
    const Statement &Old = *C.statementOf(Idle);
    const Function &In = C.E.function(Idle);
    Result.Stores.push_back(Old.Text.Begin);
    Result.repair(Old.Text.Begin, "this guard ends at once; make it a variable",
                  Old.Editable ? nameTheGuard(C.E.P, In, Old) : Edits(),
                  hazard(C.E[Idle].Frame, Places.reachOf(In, Old)));
    return Result;
  }
  Edits Changes = Places.guard(C.E.P, function(F), Guard,
                               Statements.getArrayRef(), Covered);
  for (const Statement *S : Covered)
    Result.Within.push_back(S->Text);
  Result.repair(Statements[0]->Text.Begin, "switch autograd off from here",
                std::move(Changes), hazard(F, Covered));
  return Result;
}

void MissingGuards::find(Findings &Found) const {
  // One guard does for all the runs under a function that needs no autograd.
  // It goes into the innermost function that has them all.
  MapVector<FrameId, std::pair<FrameId, SmallVector<StepId>>> Groups;
  for (const StepId Model : findWastedRuns()) {
    const FrameId Innermost = innermostPlace(Model);
    if (!Innermost || isMeantToThrow(C.E.liftTo(Model, Innermost)))
      continue;
    auto &[Common, Models] = Groups[outermostPlace(Innermost)];
    if (!Common)
      Common = Innermost;
    while (!C.E.liftTo(C.E.Frames[Innermost].Caller, Common) &&
           Innermost != Common && &function(Innermost) != &function(Common))
      Common = callerOf(Common);
    Models.push_back(Model);
  }

  for (const auto &[Common, Models] : make_second_range(Groups)) {
    SmallVector<Run> Runs;
    for (const StepId Model : Models)
      if (const StepId Call = C.E.liftTo(Model, Common)) {
        const Statement *Within = statementFor(Model, Common);
        Runs.push_back({Model, Within ? Within : C.statementOf(Call)});
      }
    stable_sort(Runs,
                [](const Run &A, const Run &B) { return A.Within < B.Within; });

    const std::string Guard = noGradGuard(C.E.P, function(Common));
    // A guard reaches as far as its block is free.
    for (ArrayRef Rest(Runs); !Rest.empty();) {
      const SmallVector<const Statement *> Reach =
          Places.reachOf(function(Common), *Rest[0].Within);
      const ArrayRef Shared = Rest.take_while([&](const Run &R) {
        return is_contained(Reach, R.Within) &&
               Places.isFree(*R.Within) == Places.isFree(*Reach[0]);
      });
      Found.push_back(describe(Common, Shared, Guard));
      // Another call of the same function gets the same guard.
      for (const StepId Model : Models)
        if (!C.E.liftTo(Model, Common))
          Found.back().Covers.emplace_back(&C, Model);
      Rest = Rest.drop_front(Shared.size());
    }
  }
}

void findMissingGuards(const Contexts &All, Findings &Found) {
  const GuardPlaces Places(All);
  for (const Context &C : All.suspects())
    MissingGuards(C, Places).find(Found);
}

} // namespace tensorlife
