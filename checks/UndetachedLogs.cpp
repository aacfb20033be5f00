//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds tensors that are kept past their step with a graph that nobody needs.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"
#include "checks/Detaching.h"
#include "checks/Tracing.h"

using namespace llvm;

namespace tensorlife {
namespace {

struct Keep {
  ValueId Kept; ///< The copy that carries the graph.
  StepId Store;
  CellId Holder;
  RegionId Loop;
  /// The in-place change that starts the graph, if \c Kept is only a parameter.
  ValueId Recorder = {};
};

} // namespace

/// Whether \p From is computed, within the loop, from the holder's last value.
static bool dependsOnHolder(const Context &C, ValueId From, const Keep &K) {
  ValueSet Seen;
  Seen.insert(From);
  for (unsigned Index = 0; Index != Seen.size(); ++Index)
    for (const Values &Operand : C.G[Seen[Index]].Operands)
      for (const ValueId Input : Operand) {
        if (Input == K.Kept)
          return true;
        if (C.isMadeIn(Input, K.Loop) && C.Grad.passesGradient(Input))
          Seen.insert(Input);
      }
  return false;
}

/// Whether backward() has freed all the activations that \p Kept could hold.
static bool holdsOnlyNodes(const Context &C, ValueId Kept) {
  ValueSet Seen;
  Seen.insert(Kept);
  for (unsigned Index = 0; Index != Seen.size(); ++Index) {
    const ValueId V = Seen[Index];
    if (!C.Grad.carriesGraph(V) || C.Grad.isConsumed(V))
      continue;
    const Operation &Op = C.G.instruction(V).Op;
    if (!C.G.sharesGraph(V) && !Op.Clones &&
        !(Op.Shape == ResultShape::Pointwise && C.Bytes.size(V) == Size::Small))
      return false;
    for (const Values &Operand : C.G[V].Operands)
      Seen.insert(Operand.begin(), Operand.end());
  }
  return true;
}

/// A variable that is declared above its loop is often just that: reused. It
/// is a log only if it accumulates, or if it is read after the training.
static bool isOnlyRebound(const Context &C, const Keep &K) {
  const Cell &Holder = C.M[K.Holder];
  const bool FillsAnEntry = any_of(C.mentions(K.Store).Written, [&](CellId To) {
    return bool(C.M.containerOf(To));
  });
  if (Holder.Kind != Cell::Named ||
      (Holder.Parent && Holder.Frame != C.E[K.Store].Frame))
    return false;
  // A list that the loop replaces as a whole, or a variable that it sets
  // afresh.
  const bool IsReused = any_of(C.G.storedIn(K.Holder), [&](ValueId V) {
    const StepId S = C.G[V].Step;
    return S != K.Store && C.E.isWithin(S, K.Loop) &&
           C.E.instruction(S).Target && !C.E.instruction(S).Appends &&
           C.precedes(S, K.Store) &&
           (FillsAnEntry
                ? bool(C.E.instruction(K.Store).Key)
                : C.Grad.carriesGraph(V) &&
                      !dependsOnHolder(
                          C, V, {V, S, K.Holder, C.E.loopsAround(S)[0]}) &&
                      C.statementOf(S) &&
                      C.statementOf(S)->Runs == Condition::Always);
  });
  if (IsReused || FillsAnEntry)
    return IsReused;
  if (!dependsOnHolder(C, K.Kept, K))
    return holdsOnlyNodes(C, K.Kept) || !C.contains(K.Loop, [&](StepId S) {
      return C.E.instruction(S).isBackward();
    }) || all_of(C.G[K.Kept].Readers, [&](StepId S) {
             return C.E.isWithin(S, K.Loop);
           });
  // The loop feeds a model its own output.
  return dependsOnHolder(C, C.Grad.startOfGraph(K.Kept), K) &&
         !C.takesResults(K.Loop);
}

/// In-place changes count for the whole life of a tensor. One that comes after
/// the store, as in `total = total.detach()`, says nothing of the stored value.
static bool hasGraphWhenStored(const Context &C, ValueId Kept) {
  return any_of(C.G.upstream(Kept, [&](ValueId V) { return C.G.isCopy(V); }),
                [&](ValueId V) {
                  return (!C.G.isCopy(V) && C.Grad.carriesGraph(V) &&
                          !C.G.instruction(V).Op.CutsGraph) ||
                         any_of(C.G[V].Changes, [&](ValueId Change) {
                           return C.G[V].Step &&
                                  C.precedes(C.G[V].Step, C.G[Change].Step) &&
                                  C.precedes(C.G[Change].Step, C.G[Kept].Step);
                         });
                });
}

/// Whether each iteration of the loop builds a graph and is done with it.
static bool outlastsItsStep(const Context &C, const Keep &K) {
  if (!C.Grad.carriesGraph(K.Kept) || C.Grad.isNeeded(K.Kept) ||
      !hasGraphWhenStored(C, K.Kept))
    return false;
  const ValueId Start = C.Grad.startOfGraph(K.Kept);
  return C.E.isWithin(C.G[Start].Step, K.Loop) &&
         all_of(C.Grad.neededBy(Start),
                [&](StepId S) { return C.E.isWithin(S, K.Loop); });
}

/// Whether a training loop mixes a parameter into its holder, as a moving
/// average does. Each step then adds to one graph.
static bool averagesParameter(const Context &C, const Keep &K) {
  return C.Grad.requiresGrad(K.Kept) && !C.Grad.isNeeded(K.Recorder) &&
         C.contains(K.Loop,
                    [&](StepId S) { return C.E.instruction(S).isBackward(); });
}

static void findKeeps(const Context &C, StepId BackEdge,
                      std::vector<Keep> &Keeps) {
  const RegionId Loop = C.E[BackEdge].Region;
  for (const ValueId Held : C.G.heldBefore(BackEdge)) {
    const CellId Holder = C.G[Held].Cell;
    const bool IsNew = C.isMadeIn(Held, Loop);
    if (!(C.Grad.carriesGraph(Held) || (IsNew && C.M[Holder].IsPointer)) ||
        !C.M.outlives(Holder, Loop))
      continue;
    if (IsNew) {
      for (const ValueId Kept : C.withPointees(Held)) {
        const Keep K{Kept, C.G[Held].Step, Holder, Loop};
        if (C.G.isCopy(Kept) && C.isMadeIn(Kept, Loop) &&
            outlastsItsStep(C, K) &&
            C.G.isHeldBefore(C.G[C.Grad.startOfGraph(Kept)].Step, Held) &&
            !isOnlyRebound(C, K))
          Keeps.push_back(K);
      }
      continue;
    }
    // An in-place change ties its operands to a tensor from before the loop.
    for (const ValueId Change : C.G[Held].Changes)
      if (C.isMadeIn(Change, Loop) && C.Grad.carriesGraph(Change))
        for (const Values &Operand : drop_begin(C.G[Change].Operands))
          for (const ValueId Kept : Operand) {
            Keep K{Kept, C.G[Change].Step, Holder, Loop};
            if (!C.Grad.carriesGraph(Kept))
              K.Recorder = Change;
            if (C.G.isCopy(Kept) &&
                (K.Recorder ? averagesParameter(C, K) : outlastsItsStep(C, K)))
              Keeps.push_back(K);
          }
  }
}

/// The last step that reads the kept value, through any copy of it.
static StepId lastReader(const Context &C, const Keep &K) {
  Values Stored(C.G.storedIn(K.Holder));
  Stored.push_back(K.Kept);
  StepId Last;
  for (const ValueId V : Stored)
    for (const StepId Reader : C.G[V].Readers)
      if (C.precedes(Last ? Last : K.Store, Reader) && C.locationOf(Reader))
        Last = Reader;
  return Last;
}

static const char *describeCost(const Context &C, const Keep &K) {
  if (K.Recorder)
    return "the graph's nodes pile up in host memory";
  return holdsOnlyNodes(C, K.Kept)
             ? "backward() frees the activations, so only the graph's nodes "
               "stay, in host memory"
             : "the activations that the graph saved stay allocated";
}

static Finding describe(const Context &C, const Keep &K, ValueId Blamed,
                        const Detaching::Repair &Repair) {
  const std::string Holder = quoted(C.M.nameOf(K.Holder), "the holder");
  const Instruction &Store = C.E.instruction(K.Store);
  const bool PilesUp =
      (Store.Appends &&
       any_of(C.G.heldBefore(K.Store),
              [&](ValueId V) { return C.G[V].Step == K.Store; })) ||
      Store.Kind == Opcode::Mutate || dependsOnHolder(C, K.Kept, K);
  Finding F;
  F.At = Blamed == K.Kept ? Store.At : C.locationOf(Blamed);
  F.Message = Holder + " keeps " + (PilesUp ? "each" : "the last") +
              " step's autograd graph until it is " +
              (PilesUp ? "released" : "replaced") +
              ", but is never differentiated; " + describeCost(C, K);
  const ValueId Graph = K.Recorder ? K.Recorder : K.Kept;
  F.Stores = {F.At};
  F.Allocations = {C.locationOf(C.Grad.startOfGraph(Graph))};
  F.Graph = {&C, C.G[C.Grad.startOfGraph(Graph)].Step};
  F.note(F.Allocations[0], "the graph starts here");
  F.Cure = Remedy::Detach;
  F.Severity = !K.Recorder && !holdsOnlyNodes(C, K.Kept);
  traceGraph(F, C, Graph, K.Store);
  if (Store.Kind == Opcode::Copy && !dependsOnHolder(C, K.Kept, K))
    for (const ValueId Owner : C.Bytes.owners(K.Kept))
      F.Survivors.push_back(C.locationOf(Owner));
  if (Blamed != K.Kept)
    F.note(Store.At, "the tensor is stored here");
  if (const StepId Reader = lastReader(C, K))
    F.note(C.locationOf(Reader),
           "last read here, where only its value is needed");
  F.repair(Repair.At ? Repair.At : F.At, "detach the stored copy",
           Repair.Changes, Repair.Safety);
  return F;
}

void findUndetachedLogs(const Contexts &All, Findings &Found) {
  std::optional<Detaching> Sites;
  for (const Context &C : All.suspects()) {
    std::vector<Keep> Keeps;
    for (const StepId S : C.Order)
      if (C.E.instruction(S).Kind == Opcode::NextIteration)
        findKeeps(C, S, Keeps);
    // Values are numbered in the order of their steps.
    sort(Keeps, [](const Keep &A, const Keep &B) {
      return std::tie(A.Kept, A.Holder, A.Loop) <
             std::tie(B.Kept, B.Holder, B.Loop);
    });

    // All the stores into one container are one cause.
    DenseMap<CellId, Location> FirstStores;
    for (const Keep &K : Keeps) {
      if (!Sites)
        Sites.emplace(All);
      const ValueId Blamed = Sites->blame(C, K.Kept);
      if (!Blamed)
        continue;
      const Detaching::Repair Repair = Sites->repair(C, Blamed, K.Holder);
      if (Repair.Safety.isRefuted())
        continue;
      Finding F = describe(C, K, Blamed, Repair);
      const CellId Container = C.M.containerOf(K.Holder);
      F.Stores.push_back(
          FirstStores.try_emplace(Container ? Container : K.Holder, F.At)
              .first->second);
      Found.push_back(std::move(F));
    }
  }
}

} // namespace tensorlife
