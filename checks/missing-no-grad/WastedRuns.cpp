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

#include "checks/missing-no-grad/WastedRuns.h"
#include "analysis/calls/Dispatch.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace tensorlife {
namespace {

class RunFinder {
public:
  RunFinder(const Context &Ctx, GuardPlacesOnDemand Places, Silences &Silent)
      : Ctx(Ctx), Places(Places), Silent(Silent), Wasted(Ctx),
        Calls(Ctx.Flow, Ctx.Mem) {
    findPlainModels();
  }

  std::vector<WastedRun> find() const;

private:
  const Function &function(FrameId F) const { return *Ctx.Flow.Frames[F].F; }
  FrameId callerOf(FrameId F) const {
    return Ctx.Flow[Ctx.Flow.Frames[F].Caller].Frame;
  }

  bool startsGraph(ValueId V) const;
  void findPlainModels();
  bool runsModel(ValueId V) const;
  bool followsBackward(StepId S) const;
  Objection whyNoRun(ValueId V) const;
  SmallVector<StepId> findModels() const;
  bool isMeantToThrow(StepId Call) const;
  bool isInConstructor(StepId Run) const;
  bool isMerelyGuessed(StepId Run, FrameId Place) const;
  bool isLeftToCallers(StepId Run, FrameId Place) const;
  Objection objectionTo(StepId Run, FrameId Place) const;
  bool callerAnswersFor(FrameId F, bool IsLayer) const;
  FrameId innermostPlace(StepId Run) const;
  FrameId outermostPlace(StepId Run, FrameId Innermost) const;
  const Statement *statementFor(StepId Run, FrameId F) const;

  const Context &Ctx;
  const GuardPlacesOnDemand Places;
  Silences &Silent;
  const WastedGraphs Wasted;
  const Dispatch Calls;
  DenseSet<const Function *> PlainModels;
};

} // namespace

bool RunFinder::startsGraph(ValueId V) const {
  return Ctx.Values.instruction(V).Kind == Opcode::Compute &&
         Ctx.Grad.carriesGraph(V) && Ctx.Grad.startOfGraph(V) == V;
}

/// A model need not be a module. A function is one if it computes with several
/// trainable tensors, and a caller differentiates that.
void RunFinder::findPlainModels() {
  DenseMap<const Function *, Location> FirstStart;
  for (const ValueId V : Ctx.Values.ids()) {
    if (!startsGraph(V) || !Ctx.Grad.isDifferentiated(V) ||
        !Ctx.Values.instruction(V).computes(Origin::Operator) ||
        Ctx.Trains.runsBackward(Ctx.Flow[Ctx.Values[V].Step].Frame))
      continue;
    const Function &F = Ctx.Flow.function(Ctx.Values[V].Step);
    if (FirstStart.try_emplace(&F, Ctx.locationOf(V)).first->second !=
        Ctx.locationOf(V))
      PlainModels.insert(&F);
  }
}

/// A layer, or a model's own arithmetic on its weights and its input.
bool RunFinder::runsModel(ValueId V) const {
  const Instruction &I = Ctx.Values.instruction(V);
  if (!startsGraph(V))
    return false;
  return I.computes(Origin::Model) ||
         PlainModels.contains(&Ctx.Flow.function(Ctx.Values[V].Step)) ||
         (Ctx.isInForwardPass(Ctx.Flow[Ctx.Values[V].Step].Frame) &&
          I.Args.size() > 1 &&
          !Ctx.Flow.function(Ctx.Values[V].Step).IsConstructor);
}

/// Whether a backward pass has come since the last run that was needed.
bool RunFinder::followsBackward(StepId S) const {
  return bool(Ctx.findAfter(
      S,
      [&](StepId Earlier) {
        return Ctx.Flow.instruction(Earlier).isBackward();
      },
      [&](StepId Earlier) {
        return any_of(Ctx.Values.definedBy(Earlier), [&](ValueId V) {
          return runsModel(V) && !Wasted.contains(V);
        });
      },
      Direction::Backward));
}

/// For a layer's result \p V that is not a wasted run.
Objection RunFinder::whyNoRun(ValueId V) const {
  if (!Ctx.Grad.carriesGraph(V))
    return whyNoGraph(Ctx, V);
  if (!Wasted.contains(V))
    return Objection::needed("may need its graph", Ctx.Grad.isDifferentiated(V)
                                                       ? Ctx.Grad.needOf(V)
                                                       : Ctx.Grad.escapeOf(V));
  return Objection::unshown("adds to a graph that has started earlier");
}

SmallVector<StepId> RunFinder::findModels() const {
  // A branch off a graph that awaits its backward pass adds little to it.
  ValueList Needed;
  for (const ValueId V : Ctx.Values.ids())
    if (runsModel(V) && !Wasted.contains(V))
      Needed.push_back(V);
  const ValueSet Branches = Ctx.Values.downstream(
      Needed, [&](ValueId V) { return Ctx.Grad.passesGradient(V); });

  SmallVector<StepId> Runs;
  for (const ValueId V : Ctx.Values.ids()) {
    const StepId S = Ctx.Values[V].Step;
    if (runsModel(V) &&
        (!Branches.contains(V) || (Wasted.contains(V) && followsBackward(S))))
      Runs.push_back(S);
    else if ((Ctx.Values.instruction(V).computes(Origin::Model) ||
              runsModel(V)) &&
             Silent.wants(Ctx, S))
      Silent.add(Ctx, S, {}, whyNoRun(V));
  }
  return Runs;
}

/// A macro that puts a try around a call, and keeps no result, is a test's
/// assertion about its exception.
bool RunFinder::isMeantToThrow(StepId Call) const {
  const RegionId Try = Ctx.Flow[Call].Region;
  return Ctx.Flow.Regions[Try].S->Kind == Scope::Try &&
         !Ctx.statementOf(Call)->Editable && !Ctx.contains(Try, [&](StepId S) {
           return Ctx.Flow[S].Frame == Ctx.Flow[Call].Frame &&
                  any_of(Ctx.mentions(S).Written, [&](CellId Written) {
                    return Ctx.Mem[Written].Kind != Cell::Temporary;
                  });
         });
}

/// A module that runs while it is built only measures or fills its parts.
bool RunFinder::isInConstructor(StepId Run) const {
  for (FrameId F = Ctx.Flow[Run].Frame; F.index() != 0; F = callerOf(F))
    if (function(F).IsConstructor && Ctx.isInForwardPass(F))
      return true;
  return false;
}

/// What a module calls out of sight may have no weights, or may hand its result
/// to a hook. Only an eval() beside it says that it is an inference.
bool RunFinder::isMerelyGuessed(StepId Run, FrameId Place) const {
  return Ctx.Flow.P.Written.IsUntyped &&
         Ctx.Flow.instruction(Run).Op.IsOpaque && Ctx.isInForwardPass(Place) &&
         none_of(Ctx.stepsUsing(UseKind::Evaluate),
                 [&](StepId S) { return Ctx.Flow[S].Frame == Place; });
}

/// A forward() that ends a graph in indices, as a quantiser does, is mostly run
/// under its callers' guard. Only a detach() shows that it is meant to train.
bool RunFinder::isLeftToCallers(StepId Run, FrameId Place) const {
  if (!Ctx.Flow.P.Written.IsOpenEnded || !Ctx.isInForwardPass(Place) ||
      function(Place).Spelling != "forward" || callerOf(Place).index() != 0)
    return false;
  auto Passes = [&](ValueId V) { return Ctx.Grad.passesGradient(V); };
  return none_of(Ctx.Values.downstream(Ctx.Values.definedBy(Run), Passes),
                 [&](ValueId V) {
                   return any_of(Ctx.Values[V].Users, [&](ValueId User) {
                     return Ctx.Values.instruction(User).Op.detaches();
                   });
                 });
}

/// For a wasted run, whose guard could go into \p Place.
Objection RunFinder::objectionTo(StepId Run, FrameId Place) const {
  if (!Place)
    return Objection::needed(
        "comes from code that needs autograd for another result or caller, or "
        "that no receiver is known to run");
  if (isMeantToThrow(Ctx.Flow.liftTo(Run, Place)))
    return Objection::needed("comes from a call that is meant to throw");
  if (isInConstructor(Run))
    return Objection::unshown("comes from a run while a module is built");
  if (isMerelyGuessed(Run, Place))
    return Objection::unshown("comes from a part that is out of sight");
  if (isLeftToCallers(Run, Place))
    return Objection::unshown(
        "is a part of a forward pass whose callers may hold a guard");
  return {};
}

/// The outermost statement of \p F around \p Run that needs no autograd, if
/// any.
const Statement *RunFinder::statementFor(StepId Run, FrameId F) const {
  const Statement *Best = nullptr;
  for (StatementId Of = Ctx.Flow.instruction(Ctx.Flow.liftTo(Run, F)).Of;
       Of && Places().isFree(function(F).Statements[Of]); Of = Best->Parent)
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
           return Other == F || Ctx.runsLayer(Other);
         });
}

/// None if the run is part of a larger one that is needed, or may not happen.
FrameId RunFinder::innermostPlace(StepId Run) const {
  for (FrameId F = Ctx.Flow[Run].Frame; F.index() != 0; F = callerOf(F)) {
    // A module's forward pass is left to its caller, if we see one.
    const bool IsLayer = Ctx.isInForwardPass(F) && callerOf(F).index() != 0 &&
                         !Ctx.Flow.startsThread(F);
    if (!IsLayer && Ctx.statementOf(Ctx.Flow.liftTo(Run, F)) &&
        Places().isFree(Ctx.locationOf(Ctx.Flow.liftTo(Run, F))) &&
        (statementFor(Run, F) || Ctx.Trains.runsBackward(F)))
      return F;
    if (Ctx.Flow.startsThread(F) || !callerAnswersFor(F, IsLayer))
      break;
  }
  return {};
}

FrameId RunFinder::outermostPlace(StepId Run, FrameId F) const {
  while (Places().isFree(function(F)) && !Ctx.Flow.startsThread(F) &&
         !Ctx.Flow.isParallel(Ctx.Flow.liftTo(Run, F)) &&
         callerOf(F).index() != 0 && Places().isFree(function(callerOf(F))))
    F = callerOf(F);
  return F;
}

std::vector<WastedRun> RunFinder::find() const {
  // One guard does for all the runs under a function that needs no autograd.
  // It goes into the innermost function that has them all.
  MapVector<FrameId, std::pair<FrameId, SmallVector<StepId>>> Groups;
  for (const StepId Model : findModels()) {
    const FrameId Innermost = innermostPlace(Model);
    if (Silent.add(Ctx, Model, {}, objectionTo(Model, Innermost)))
      continue;
    auto &[Common, Models] = Groups[outermostPlace(Model, Innermost)];
    if (!Common)
      Common = Innermost;
    while (!Ctx.Flow.liftTo(Ctx.Flow.Frames[Innermost].Caller, Common) &&
           Innermost != Common && &function(Innermost) != &function(Common))
      Common = callerOf(Common);
    Models.push_back(Model);
  }

  std::vector<WastedRun> Runs;
  for (const auto &[Common, Models] : make_second_range(Groups)) {
    const size_t First = Runs.size();
    for (const StepId Model : Models) {
      const StepId Call = Ctx.Flow.liftTo(Model, Common);
      if (Call && Ctx.statementOf(Call)) {
        const Statement *Within = statementFor(Model, Common);
        Runs.push_back(
            {&Ctx, Model, Call, Within ? Within : Ctx.statementOf(Call), {}});
      } else if (First != Runs.size()) {
        Runs[First].Repeats.push_back(Model);
      }
    }
  }
  return Runs;
}

std::vector<WastedRun> findWastedRuns(const Context &Ctx,
                                      GuardPlacesOnDemand Places,
                                      Silences &Silent) {
  return RunFinder(Ctx, Places, Silent).find();
}

} // namespace tensorlife
