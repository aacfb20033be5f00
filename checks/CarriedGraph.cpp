//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds state that ties each step's graph to the one before.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"
#include "checks/Tracing.h"
#include "repair/Speller.h"

using namespace llvm;

namespace tensorlife {
namespace {

struct Chain {
  ValueId State; ///< The new value, or the in-place change.
  CellId Holder;
  StepId BackEdge;
  RegionId Loop;
};

} // namespace

/// The values in the loop whose graph includes that of the state.
static ValueSet builtOn(const Context &Ctx, const Chain &K) {
  return Ctx.Values.downstream(K.State, [&](ValueId V) {
    return Ctx.isMadeIn(V, K.Loop) && Ctx.Grad.passesGradient(V);
  });
}

/// Whether the loop ever gives the holder a value that is detached or new,
/// which is how a chain is truncated on purpose.
static bool isEverCut(const Context &Ctx, const Chain &K,
                      const ValueSet &After) {
  const CellId Container = Ctx.Mem.containerOf(K.Holder);
  return any_of(Ctx.Values.storedIn(K.Holder),
                [&](ValueId V) {
                  return Ctx.Grad.isDetached(V) ||
                         (Ctx.isMadeIn(V, K.Loop) && !After.contains(V) &&
                          !Ctx.Values.instruction(V).Assumed &&
                          !Ctx.runsOnlyAtFirst(Ctx.Values[V].Step));
                }) ||
         (Container && Ctx.contains(K.Loop, [&](StepId S) {
           return Ctx.Flow.instruction(S).isUse(UseKind::Remove) &&
                  is_contained(Ctx.mentions(S).Read, Container);
         }));
}

/// The values through which the state is made from its predecessor.
static ValueSet cycleOf(const Context &Ctx, const Chain &K,
                        const ValueSet &After) {
  ValueSet Cycle;
  for (ValueList Pending{K.State}; !Pending.empty();)
    for (const ValueList &Operand : Ctx.Values[Pending.pop_back_val()].Operands)
      for (const ValueId Input : Operand)
        if (After.contains(Input) && Cycle.insert(Input))
          Pending.push_back(Input);
  return Cycle;
}

/// The first step of the next iteration that reads the state.
static StepId nextReader(const Context &Ctx, const Chain &K,
                         const ValueSet &Cycle) {
  return Ctx.findAfter(
      K.BackEdge,
      [&](StepId S) {
        return is_contained(Ctx.Values.readBy(S), K.State) &&
               any_of(Ctx.Values.definedBy(S),
                      [&](ValueId V) { return Cycle.contains(V); });
      },
      [&](StepId S) {
        return Ctx.Mem[K.Holder].Singular && S == Ctx.Values[K.State].Step;
      });
}

static Edits detachBefore(const Context &Ctx, const Chain &K, StepId Reader) {
  const StepId Store = Ctx.Values[K.State].Step;
  const NameId Target = Ctx.Flow.instruction(Store).Target;
  const SiteId Source = Ctx.Flow.instruction(Store).Source;
  const StepId Here = Ctx.Flow.liftTo(Reader, Ctx.Flow[Store].Frame);
  const Function &F = Ctx.Flow.function(Store);
  if (!Target || !Source || !F.Sites[Source].IsTensor || !Here ||
      !Ctx.statementOf(Here))
    return {};
  const Name &Spelled = F.Names[Target];
  if (Spelled.Release.empty() || !Spelled.isVisibleAt(Ctx.locationOf(Here)))
    return {};

  const bool StartsUndefined =
      any_of(Ctx.Values.storedIn(K.Holder), [&](ValueId V) {
        return Ctx.Values.instruction(V).Kind == Opcode::Clear &&
               Ctx.Values.isHeldBefore(Ctx.boundaryOf(Here), V);
      });
  return insertBefore(
      Ctx.Flow.P, *Ctx.statementOf(Here),
      Speller::of(Ctx.Flow.P).detach(Spelled.Text, StartsUndefined));
}

static Finding describe(const Context &Ctx, const Chain &K, StepId Reader,
                        StepId Backward) {
  const std::string Holder = quoted(Ctx.Mem.nameOf(K.Holder), "the state");
  const ValueId Start = Ctx.Grad.startOfGraph(K.State);
  Finding F;
  F.At = Ctx.locationOf(K.State);
  F.Stores = {F.At};
  F.Allocations = {Ctx.locationOf(Start)};
  F.Graph = {&Ctx, Ctx.Values[Start].Step};
  F.Message = Holder + " carries each step's autograd graph into the next, so "
                       "the graph grows for as long as the loop runs";
  F.note(F.Allocations[0], "the graph starts here");
  F.Weighs = Weight::Unbounded;
  F.Cure = Remedy::Detach;
  traceGraph(F, Ctx, K.State, Ctx.Values[K.State].Step);
  if (Reader)
    F.note(Ctx.locationOf(Reader), "the next step builds on it here");
  if (Backward)
    F.note(Ctx.locationOf(Backward),
           "this goes back through all the steps so far");
  F.repair(Reader ? Ctx.locationOf(Reader) : F.At,
           "detach " + Holder + " between steps",
           Reader ? detachBefore(Ctx, K, Reader) : Edits(),
           Backward ? "it truncates the gradient"
                    : Speller::of(Ctx.Flow.P).detachHazard());
  return F;
}

/// Whether a module updates the state only while its `training` flag is set, as
/// it does a running statistic. Each such call is a step of its own, so no
/// caller can want the chain.
static bool isRunningStatistic(const Context &Ctx, const Chain &K) {
  const StepId Update = Ctx.Values[K.State].Step;
  const FrameId Here = Ctx.Flow[Update].Frame;
  auto IsInTraining = [&](StepId S) {
    return Ctx.Flow.instruction(S).isUse(UseKind::WhileTraining);
  };
  return Ctx.isInForwardPass(Here) && Ctx.Mem[K.Holder].Parent &&
         !Ctx.Mem.containerOf(K.Holder) && !Ctx.isOverLayers(K.Loop) &&
         !Ctx.findAfter(
             Update, [&](StepId S) { return !Ctx.Flow.liftTo(S, Here); },
             IsInTraining, Direction::Backward);
}

static Objection examine(const Context &Ctx, const Chain &K, Findings &Found) {
  if (!Ctx.Grad.carriesGraph(K.State) ||
      !Ctx.isMadeIn(Ctx.Grad.startOfGraph(K.State), K.Loop))
    return Objection::unshown("carries no graph that starts in the loop");
  const bool IsStatistic = isRunningStatistic(Ctx, K);
  if (!IsStatistic && !Ctx.takesResults(K.Loop))
    return Objection::unshown("is a part of one forward pass");
  const ValueSet After = builtOn(Ctx, K);
  if (isEverCut(Ctx, K, After))
    return Objection::needed("is detached or set afresh within the loop");
  // One backward pass after the loop, or at its last step, needs the chain.
  StepId Backward;
  for (const StepId S : Ctx.Grad.neededBy(K.State)) {
    if (!Ctx.Flow.isWithin(S, K.Loop))
      return Objection::needed("may need its graph after the loop", S);
    if (Ctx.Flow.instruction(S).isBackward() && !Ctx.runsOnlyAtFirst(S))
      Backward = S;
  }
  if (!Backward && !IsStatistic && Ctx.Grad.isNeeded(K.State))
    return Objection::needed("may need its graph", Ctx.Grad.needOf(K.State));

  StepId Reader;
  bool IsChain = Backward || IsStatistic;
  if (Ctx.Values[K.State].Cell) {
    const ValueSet Cycle = cycleOf(Ctx, K, After);
    Reader = Cycle.contains(K.State) ? nextReader(Ctx, K, Cycle) : StepId();
    if (!Reader)
      return Objection::unshown("is not computed from its own last value");
    // A plain sum is a log.
    IsChain |=
        count_if(Cycle, [&](ValueId V) { return !Ctx.Values.isCopy(V); }) > 1 &&
        (!Ctx.Flow.P.Written.HidesSizes || !Ctx.isOverLayers(K.Loop));
  }
  if (!IsChain)
    return Objection::unshown("is a plain sum");
  Found.push_back(describe(Ctx, K, Reader, Backward));
  return {};
}

void findCarriedGraphs(const Contexts &All, Findings &Found, Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const StepId BackEdge : Ctx.Order) {
      if (Ctx.Flow.instruction(BackEdge).Kind != Opcode::NextIteration)
        continue;
      const RegionId Loop = Ctx.Flow[BackEdge].Region;
      // The parts of one state, such as an LSTM's two, are one cause.
      const size_t First = Found.size();
      for (const ValueId Held : Ctx.Values.heldBefore(BackEdge)) {
        const CellId Holder = Ctx.Values[Held].Cell;
        const StepId Store = Ctx.Values[Held].Step;
        if (!Ctx.Grad.carriesGraph(Held) || !Ctx.Mem.outlives(Holder, Loop) ||
            Silent.add(Ctx, Store, Holder, whyEscaped(Ctx, Holder)))
          continue;
        if (Ctx.isMadeIn(Held, Loop)) {
          if (Ctx.Values.isCopy(Held))
            Silent.add(Ctx, Store, Holder,
                       examine(Ctx, {Held, Holder, BackEdge, Loop}, Found));
          continue;
        }
        for (const ValueId Change : Ctx.Values[Held].Changes)
          if (Ctx.isMadeIn(Change, Loop) &&
              none_of(Ctx.Values.storedIn(Holder),
                      [&](ValueId V) { return Ctx.isMadeIn(V, Loop); }))
            Silent.add(Ctx, Ctx.Values[Change].Step, Holder,
                       examine(Ctx, {Change, Holder, BackEdge, Loop}, Found));
      }
      for (Finding &F : drop_begin(Found, First))
        if (F.Graph == Found[First].Graph)
          F.Stores.push_back(Found[First].At);
    }
}

} // namespace tensorlife
