//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells a model's needless runs from its needed ones.
///
//===----------------------------------------------------------------------===//

#include "checks/WastedRuns.h"
#include "analysis/Dispatch.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace tensorlife {
namespace {

class RunFinder {
public:
  RunFinder(const Context &C, const GuardPlaces &Places)
      : C(C), Places(Places), Conditions(Places.conditionsIn(C)),
        Calls(C.E, C.M) {
    findPlainModels();
  }

  std::vector<WastedRun> find() const;

private:
  const Function &function(FrameId F) const { return *C.E.Frames[F].F; }
  FrameId callerOf(FrameId F) const { return C.E[C.E.Frames[F].Caller].Frame; }

  bool startsGraph(ValueId V) const;
  void findPlainModels();
  bool runsModel(ValueId V) const;
  bool followsBackward(StepId S) const;
  SmallVector<StepId> findModels() const;
  bool isMeantToThrow(StepId Call) const;
  bool callerAnswersFor(FrameId F, bool IsLayer) const;
  FrameId innermostPlace(StepId Run) const;
  FrameId outermostPlace(StepId Run, FrameId Innermost) const;
  const Statement *statementFor(StepId Run, FrameId F) const;

  const Context &C;
  const GuardPlaces &Places;
  const GuardConditions &Conditions;
  const Dispatch Calls;
  DenseSet<const Function *> PlainModels;
};

} // namespace

bool RunFinder::startsGraph(ValueId V) const {
  return C.G.instruction(V).Kind == Opcode::Compute && C.Grad.carriesGraph(V) &&
         C.Grad.startOfGraph(V) == V;
}

/// A model need not be a module. A function is one if it computes with several
/// trainable tensors, and a caller differentiates that.
void RunFinder::findPlainModels() {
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
bool RunFinder::runsModel(ValueId V) const {
  const Instruction &I = C.G.instruction(V);
  if (!startsGraph(V))
    return false;
  return I.computes(Origin::Model) ||
         PlainModels.contains(&C.E.function(C.G[V].Step)) ||
         (C.isInForwardPass(C.E[C.G[V].Step].Frame) && I.Args.size() > 1 &&
          !C.E.function(C.G[V].Step).IsConstructor);
}

/// Whether a backward pass has come since the last run that was needed.
bool RunFinder::followsBackward(StepId S) const {
  return bool(C.findAfter(
      S, [&](StepId Earlier) { return C.E.instruction(Earlier).isBackward(); },
      [&](StepId Earlier) {
        return any_of(C.G.definedBy(Earlier), [&](ValueId V) {
          return runsModel(V) && !Conditions.isWasted(V);
        });
      },
      Direction::Backward));
}

SmallVector<StepId> RunFinder::findModels() const {
  // A branch off a graph that awaits its backward pass adds little to it.
  Values Needed;
  for (const ValueId V : C.G.ids())
    if (runsModel(V) && !Conditions.isWasted(V))
      Needed.push_back(V);
  const ValueSet Branches = C.G.downstream(
      Needed, [&](ValueId V) { return C.Grad.passesGradient(V); });

  SmallVector<StepId> Runs;
  for (const ValueId V : C.G.ids())
    if (runsModel(V) &&
        (!Branches.contains(V) ||
         (Conditions.isWasted(V) && followsBackward(C.G[V].Step))))
      Runs.push_back(C.G[V].Step);
  return Runs;
}

/// A macro that puts a try around a call, and keeps no result, is a test's
/// assertion about its exception.
bool RunFinder::isMeantToThrow(StepId Call) const {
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
const Statement *RunFinder::statementFor(StepId Run, FrameId F) const {
  const Statement *Best = nullptr;
  for (StatementId Of = C.E.instruction(C.E.liftTo(Run, F)).Of;
       Of && Places.isFree(function(F).Statements[Of]); Of = Best->Parent)
    Best = &function(F).Statements[Of];
  return Best;
}

/// Whether a run in \p F is a run by its caller. With a receiver of unknown
/// class, that takes a model in every overrider.
bool RunFinder::callerAnswersFor(FrameId F, bool IsLayer) const {
  const Dispatch::Reach Reach = Calls.reachOf(F);
  if (Reach != Dispatch::Reach::Unknown)
    return Reach == Dispatch::Reach::Reached;
  return IsLayer || all_of(Calls.alternativesTo(F), [&](FrameId Other) {
           return Other == F || C.runsLayer(Other);
         });
}

/// None if the run is part of a larger one that is needed, or may not happen.
FrameId RunFinder::innermostPlace(StepId Run) const {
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

FrameId RunFinder::outermostPlace(StepId Run, FrameId F) const {
  while (Places.isFree(function(F)) && !C.E.startsThread(F) &&
         !C.E.isParallel(C.E.liftTo(Run, F)) && callerOf(F).index() != 0 &&
         Places.isFree(function(callerOf(F))))
    F = callerOf(F);
  return F;
}

std::vector<WastedRun> RunFinder::find() const {
  // One guard does for all the runs under a function that needs no autograd.
  // It goes into the innermost function that has them all.
  MapVector<FrameId, std::pair<FrameId, SmallVector<StepId>>> Groups;
  for (const StepId Model : findModels()) {
    const FrameId Innermost = innermostPlace(Model);
    if (!Innermost || isMeantToThrow(C.E.liftTo(Model, Innermost)))
      continue;
    auto &[Common, Models] = Groups[outermostPlace(Model, Innermost)];
    if (!Common)
      Common = Innermost;
    while (!C.E.liftTo(C.E.Frames[Innermost].Caller, Common) &&
           Innermost != Common && &function(Innermost) != &function(Common))
      Common = callerOf(Common);
    Models.push_back(Model);
  }

  std::vector<WastedRun> Runs;
  for (const auto &[Common, Models] : make_second_range(Groups)) {
    const size_t First = Runs.size();
    for (const StepId Model : Models) {
      const StepId Call = C.E.liftTo(Model, Common);
      if (Call && C.statementOf(Call)) {
        const Statement *Within = statementFor(Model, Common);
        Runs.push_back(
            {&C, Model, Call, Within ? Within : C.statementOf(Call), {}});
      } else if (First != Runs.size()) {
        Runs[First].Repeats.push_back(Model);
      }
    }
  }
  return Runs;
}

std::vector<WastedRun> findWastedRuns(const Context &C,
                                      const GuardPlaces &Places) {
  return RunFinder(C, Places).find();
}

} // namespace tensorlife
