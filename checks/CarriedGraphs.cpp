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
#include "checks/Fixes.h"
#include "checks/Tracing.h"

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
static ValueSet builtOn(const Context &C, const Chain &K) {
  return C.G.downstream(K.State, [&](ValueId V) {
    return C.isMadeIn(V, K.Loop) && C.Grad.passesGradient(V);
  });
}

/// Whether the loop ever gives the holder a value that is detached or new,
/// which is how a chain is truncated on purpose.
static bool isEverCut(const Context &C, const Chain &K, const ValueSet &After) {
  const CellId Container = C.M.containerOf(K.Holder);
  return any_of(C.G.storedIn(K.Holder),
                [&](ValueId V) {
                  return C.Grad.isDetached(V) ||
                         (C.isMadeIn(V, K.Loop) && !After.contains(V) &&
                          !C.G.instruction(V).Assumed &&
                          !C.runsOnlyAtFirst(C.G[V].Step));
                }) ||
         (Container && C.contains(K.Loop, [&](StepId S) {
           return C.E.instruction(S).isUse(UseKind::Remove) &&
                  is_contained(C.mentions(S).Read, Container);
         }));
}

/// The values through which the state is made from its predecessor.
static ValueSet cycleOf(const Context &C, const Chain &K,
                        const ValueSet &After) {
  ValueSet Cycle;
  for (Values Pending{K.State}; !Pending.empty();)
    for (const Values &Operand : C.G[Pending.pop_back_val()].Operands)
      for (const ValueId Input : Operand)
        if (After.contains(Input) && Cycle.insert(Input))
          Pending.push_back(Input);
  return Cycle;
}

/// The first step of the next iteration that reads the state.
static StepId nextReader(const Context &C, const Chain &K,
                         const ValueSet &Cycle) {
  return C.findAfter(
      K.BackEdge,
      [&](StepId S) {
        return is_contained(C.G.readBy(S), K.State) &&
               any_of(C.G.definedBy(S),
                      [&](ValueId V) { return Cycle.contains(V); });
      },
      [&](StepId S) {
        return C.M[K.Holder].Singular && S == C.G[K.State].Step;
      });
}

static Edits detachBefore(const Context &C, const Chain &K, StepId Reader) {
  const StepId Store = C.G[K.State].Step;
  const NameId Target = C.E.instruction(Store).Target;
  const SiteId Source = C.E.instruction(Store).Source;
  const StepId Here = C.E.liftTo(Reader, C.E[Store].Frame);
  const Function &F = C.E.function(Store);
  if (!Target || !Source || !F.Sites[Source].IsTensor || !Here ||
      !C.statementOf(Here))
    return {};
  const Name &Spelled = F.Names[Target];
  if (Spelled.Release.empty() || !Spelled.isVisibleAt(C.locationOf(Here)))
    return {};
  const std::string Detach = Spelled.Text + " = " + Spelled.Text + ".detach();";
  const bool StartsUndefined = any_of(C.G.storedIn(K.Holder), [&](ValueId V) {
    return C.G.instruction(V).Kind == Opcode::Clear &&
           C.G.isHeldBefore(C.boundaryOf(Here), V);
  });
  return insertBefore(C.E.P, *C.statementOf(Here),
                      StartsUndefined
                          ? "if (" + Spelled.Text + ".defined()) " + Detach
                          : Detach);
}

static Finding describe(const Context &C, const Chain &K, StepId Reader,
                        StepId Backward) {
  const std::string Holder = quoted(C.M.nameOf(K.Holder), "the state");
  const ValueId Start = C.Grad.startOfGraph(K.State);
  Finding F;
  F.At = C.locationOf(K.State);
  F.Stores = {F.At};
  F.Allocations = {C.locationOf(Start)};
  F.Graph = {&C, C.G[Start].Step};
  F.Message = Holder + " carries each step's autograd graph into the next, so "
                       "the graph grows for as long as the loop runs";
  F.note(F.Allocations[0], "the graph starts here");
  F.Cure = Remedy::Detach;
  traceGraph(F, C, K.State, C.G[K.State].Step);
  if (Reader)
    F.note(C.locationOf(Reader), "the next step builds on it here");
  if (Backward)
    F.note(C.locationOf(Backward),
           "this goes back through all the steps so far");
  F.repair(Reader ? C.locationOf(Reader) : F.At,
           "detach " + Holder + " between steps",
           Reader ? detachBefore(C, K, Reader) : Edits(),
           Backward ? "it truncates the gradient"
                    : "detach() throws on an undefined tensor");
  return F;
}

static void examine(const Context &C, const Chain &K, Findings &Found) {
  if (!C.Grad.carriesGraph(K.State) ||
      !C.isMadeIn(C.Grad.startOfGraph(K.State), K.Loop))
    return;
  const ValueSet After = builtOn(C, K);
  if (isEverCut(C, K, After))
    return;
  // One backward pass after the loop, or at its last step, needs the chain.
  StepId Backward;
  for (const StepId S : C.Grad.neededBy(K.State)) {
    if (!C.E.isWithin(S, K.Loop))
      return;
    if (C.E.instruction(S).isBackward() && !C.runsOnlyAtFirst(S))
      Backward = S;
  }
  if (!Backward && C.Grad.isNeeded(K.State))
    return;

  if (!C.G[K.State].Cell) {
    if (Backward)
      Found.push_back(describe(C, K, {}, Backward));
    return;
  }
  const ValueSet Cycle = cycleOf(C, K, After);
  const StepId Reader =
      Cycle.contains(K.State) ? nextReader(C, K, Cycle) : StepId();
  // A plain sum is a log.
  if (Reader &&
      (Backward ||
       (count_if(Cycle, [&](ValueId V) { return !C.G.isCopy(V); }) > 1 &&
        C.takesResults(K.Loop))))
    Found.push_back(describe(C, K, Reader, Backward));
}

void findCarriedGraphs(const Contexts &All, Findings &Found) {
  for (const Context &C : All.suspects())
    for (const StepId BackEdge : C.Order) {
      if (C.E.instruction(BackEdge).Kind != Opcode::NextIteration)
        continue;
      const RegionId Loop = C.E[BackEdge].Region;
      // The parts of one state, such as an LSTM's two, are one cause.
      const size_t First = Found.size();
      for (const ValueId Held : C.G.heldBefore(BackEdge)) {
        const CellId Holder = C.G[Held].Cell;
        if (!C.Grad.carriesGraph(Held) || !C.M.outlives(Holder, Loop) ||
            C.M[Holder].Escaped)
          continue;
        if (C.isMadeIn(Held, Loop)) {
          if (C.G.isCopy(Held))
            examine(C, {Held, Holder, BackEdge, Loop}, Found);
          continue;
        }
        for (const ValueId Change : C.G[Held].Changes)
          if (C.isMadeIn(Change, Loop) &&
              none_of(C.G.storedIn(Holder),
                      [&](ValueId V) { return C.isMadeIn(V, Loop); }))
            examine(C, {Change, Holder, BackEdge, Loop}, Found);
      }
      for (Finding &F : drop_begin(Found, First))
        if (F.Graph == Found[First].Graph)
          F.Stores.push_back(Found[First].At);
    }
}

} // namespace tensorlife
