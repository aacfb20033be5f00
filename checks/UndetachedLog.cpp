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

#include "analysis/autograd/BundleParts.h"
#include "analysis/autograd/Recurrences.h"
#include "analysis/lifetimes/LargeValues.h"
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
  /// The holder shares the object that \c Kept is in with the backward pass.
  bool IsShared = false;
  bool Accumulates = false; ///< \c Kept is computed from its own predecessor.
};

} // namespace

/// Whether backward() has freed all the activations that \p Kept could hold.
static bool holdsOnlyNodes(const Context &Ctx, ValueId Kept) {
  ValueSet Seen;
  Seen.insert(Kept);
  for (unsigned Index = 0; Index != Seen.size(); ++Index) {
    const ValueId V = Seen[Index];
    if (!Ctx.Grad.carriesGraph(V) || Ctx.Grad.isConsumed(V))
      continue;
    const Operation &Op = Ctx.Values.instruction(V).Op;
    if (!Ctx.Values.sharesGraph(V) && !Op.Clones &&
        !(Op.Shape == ResultShape::Pointwise &&
          (Op.SparesOperands || Ctx.Bytes.size(V) == Size::Small)))
      return false;
    for (const ValueList &Operand : Ctx.Values[V].Operands)
      Seen.insert(Operand.begin(), Operand.end());
  }
  return true;
}

/// A variable that is declared above its loop is often just that: reused. It
/// is a log only if it accumulates, or if it is read after the training.
static bool isOnlyRebound(const Context &Ctx, const Keep &K,
                          Recurrences &Cycles) {
  const Cell &Holder = Ctx.Mem[K.Holder];
  const bool FillsAnEntry =
      any_of(Ctx.mentions(K.Store).Written,
             [&](CellId To) { return bool(Ctx.Mem.containerOf(To)); });
  if (Holder.Kind != Cell::Named ||
      (Holder.Parent && Holder.Frame != Ctx.Flow[K.Store].Frame))
    return false;
  // A list that the loop replaces as a whole, or a variable that it sets
  // afresh.
  const bool IsReused = any_of(Ctx.Values.storedIn(K.Holder), [&](ValueId V) {
    const StepId S = Ctx.Values[V].Step;
    if (!S || !Ctx.precedes(S, K.Store) || !Ctx.isMadeIn(V, K.Loop) ||
        !Ctx.Flow.instruction(S).Target || Ctx.Flow.instruction(S).Appends)
      return false;
    if (FillsAnEntry)
      return bool(Ctx.Flow.instruction(K.Store).Key);
    return Ctx.Grad.carriesGraph(V) && Ctx.statementOf(S) &&
           Ctx.statementOf(S)->Runs == Condition::Always &&
           !Cycles.dependsOn(V, V, Ctx.Flow.loopsAround(S)[0]);
  });
  if (IsReused || FillsAnEntry)
    return IsReused;
  if (!K.Accumulates)
    return holdsOnlyNodes(Ctx, K.Kept) || !Ctx.contains(K.Loop, [&](StepId S) {
      return Ctx.Flow.instruction(S).isBackward();
    }) || all_of(Ctx.Values[K.Kept].Readers, [&](StepId S) {
             return Ctx.Flow.isWithin(S, K.Loop);
           });
  // The loop feeds a model its own output.
  return Cycles.dependsOn(Ctx.Grad.startOfGraph(K.Kept), K.Kept, K.Loop) &&
         !Ctx.takesResults(K.Loop);
}

/// In-place changes count for the whole life of a tensor. One that comes after
/// the store, as in `total = total.detach()`, says nothing of the stored value.
static bool hasGraphWhenStored(const Context &Ctx, ValueId Kept) {
  return any_of(Ctx.Values.upstream(
                    Kept, [&](ValueId V) { return Ctx.Values.isCopy(V); }),
                [&](ValueId V) {
                  return (!Ctx.Values.isCopy(V) && Ctx.Grad.carriesGraph(V) &&
                          !Ctx.Values.instruction(V).Op.CutsGraph) ||
                         any_of(Ctx.Values[V].Changes, [&](ValueId Change) {
                           return Ctx.Values[V].Step &&
                                  Ctx.precedes(Ctx.Values[V].Step,
                                               Ctx.Values[Change].Step) &&
                                  Ctx.precedes(Ctx.Values[Change].Step,
                                               Ctx.Values[Kept].Step);
                         });
                });
}

/// A step outside the loop that needs the graph which starts at \p Start.
static StepId findLaterNeed(const Context &Ctx, const Keep &K, ValueId Start) {
  const SmallVector<StepId> Needs = Ctx.Grad.neededBy(Start);
  auto IsBackward = [&](StepId S) {
    return Ctx.Flow.instruction(S).isBackward();
  };
  // Once the loop's own pass has consumed the graph, unknown code that gets
  // another branch of it can't go through it again.
  const bool IsSpent =
      Ctx.Grad.isConsumed(Start) && any_of(Needs, [&](StepId S) {
        return IsBackward(S) && Ctx.Flow.isWithin(S, K.Loop);
      });
  for (const StepId S : Needs)
    if (!Ctx.Flow.isWithin(S, K.Loop) && (!IsSpent || IsBackward(S)))
      return S;
  return {};
}

/// Whether \p Held adds an object to a log, and the loop's backward pass frees
/// the graph in that object by way of another pointer.
static bool isSpentByOthers(const Context &Ctx, const Keep &K, ValueId Held) {
  if (K.Kept == Held || !Ctx.Flow.instruction(K.Store).Appends ||
      Ctx.mentions(K.Store).Written.size() != 1 || !Ctx.Grad.isConsumed(K.Kept))
    return false;
  CellSet Pointers;
  for (const ValueId V : Ctx.Values.downstream(
           Held, [&](ValueId User) { return Ctx.Values.isCopy(User); }))
    Pointers.insert(Ctx.Values[V].Cell);
  auto IsByLog = [&](StepId S) {
    const Mentions &Named = Ctx.mentions(S);
    return any_of(concat<const CellId>(Named.Through, Named.Read),
                  [&](CellId C) { return Pointers.contains(C); });
  };
  auto IsLaterPass = [&](StepId S) {
    return Ctx.Flow.instruction(S).isBackward() &&
           !Ctx.Flow.isWithin(S, K.Loop);
  };
  return none_of(Ctx.Values[K.Kept].Readers, [&](StepId S) {
    const Instruction &I = Ctx.Flow.instruction(S);
    if (I.isUse(UseKind::BackwardRetained))
      return true;
    if (!Ctx.Flow.isWithin(S, K.Loop))
      return IsLaterPass(S) ||
             any_of(Ctx.Grad.neededBy(Ctx.Values.definedBy(S)), IsLaterPass);
    return IsByLog(S) &&
           (I.isBackward() || any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
              return Ctx.Grad.isDifferentiated(V);
            }));
  });
}

/// A later step of the loop that takes \c Kept out of its object, or puts a
/// tensor with no graph in its place.
static StepId findRemoval(const Context &Ctx, const Keep &K) {
  const CellId Entry = Ctx.Values[K.Kept].Cell;
  auto Overwrites = [&](StepId S) {
    return !Ctx.Mem.containerOf(Entry) &&
           any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
             return Ctx.Values[V].Cell == Entry && Ctx.Values.isCopy(V) &&
                    !Ctx.Grad.carriesGraph(V);
           });
  };
  const CellId Log = Ctx.Mem.containerOf(K.Holder);
  for (const CellId Part : {Entry, Ctx.Mem[Entry].Root, Log ? Log : Entry})
    for (const StepId S : Ctx.stepsNaming(Part))
      if (const Instruction &I = Ctx.Flow.instruction(S);
          ((I.Kind == Opcode::Clear && !I.Assumed) ||
           I.isUse(UseKind::Remove) || Overwrites(S)) &&
          Ctx.Flow.isWithin(S, K.Loop) &&
          Ctx.precedes(Ctx.Values[K.Kept].Step, S))
        return S;
  return {};
}

/// None if each iteration of the loop builds a graph and is done with it.
static Objection objectionTo(const Context &Ctx, const Keep &K) {
  if (Ctx.Grad.isNeeded(K.Kept) && !K.IsShared)
    return Objection::needed("may need its graph", Ctx.Grad.needOf(K.Kept));
  if (!hasGraphWhenStored(Ctx, K.Kept))
    return Objection::unshown("gains its graph only after it is stored");
  const ValueId Start = Ctx.Grad.startOfGraph(K.Kept);
  if (!Ctx.Flow.isWithin(Ctx.Values[Start].Step, K.Loop))
    return Objection::unshown("carries a graph that starts before the loop",
                              Ctx.Values[Start].Step);
  if (const StepId Later = findLaterNeed(Ctx, K, Start))
    return Objection::needed(
        "shares its graph with a value that is needed after the loop", Later);
  return {};
}

/// The same for a value that the loop has stored as \p Held.
static Objection objectionToStore(const Context &Ctx, const Keep &K,
                                  ValueId Held, Recurrences &Cycles) {
  if (const Objection Why = objectionTo(Ctx, K))
    return Why;
  // A loss within an unknown result has a graph that only its pass shows.
  if (const ValueId Start = Ctx.Grad.startOfGraph(K.Kept);
      Ctx.Bytes.sharesStorage(Start) &&
      !(Ctx.Values.instruction(Start).Op.IsPart && K.IsShared) &&
      none_of(Ctx.Bytes.owners(K.Kept),
              [&](ValueId V) { return Ctx.Grad.carriesGraph(V); }))
    return Objection::unshown("is a view of a weight, and saves no activation");
  if (!Ctx.Values.isHeldBefore(Ctx.Values[Ctx.Grad.startOfGraph(K.Kept)].Step,
                               Held))
    return Objection::needed("lets go before the next graph starts");
  if (mayBePlainPart(Ctx, K.Kept) && hasDetachedEntry(Ctx, Held))
    return Objection::unshown(
        "gets a detached entry beside one that is not known to be a tensor");
  if (const StepId Removal = K.Kept == Held ? StepId() : findRemoval(Ctx, K))
    return Objection::needed("gets an object that loses this entry", Removal);
  if (isOnlyRebound(Ctx, K, Cycles))
    return Objection::needed("is only reused by each iteration");
  return {};
}

/// Whether a training loop mixes a parameter into its holder, as a moving
/// average does. Each step then adds to one graph.
static bool averagesParameter(const Context &Ctx, const Keep &K) {
  return Ctx.Grad.requiresGrad(K.Kept) && !Ctx.Grad.isNeeded(K.Recorder) &&
         Ctx.contains(K.Loop, [&](StepId S) {
           return Ctx.Flow.instruction(S).isBackward();
         });
}

/// For a value that the loop stores, and that lasts into the next iteration.
static void findStoredKeeps(const Context &Ctx, RegionId Loop, ValueId Held,
                            Recurrences &Cycles, std::vector<Keep> &Keeps,
                            Silences &Silent) {
  const Value &Stored = Ctx.Values[Held];
  if (!Ctx.Grad.carriesGraph(Held) && !Ctx.Mem[Stored.Cell].IsPointer &&
      !Silent.wants(Ctx, Stored.Step))
    return;
  for (const ValueId Kept : Ctx.withPointees(Held)) {
    if (!Ctx.Values.isCopy(Kept) || !Ctx.isMadeIn(Kept, Loop))
      continue;
    Keep K{Kept, Stored.Step, Stored.Cell, Loop};
    if (Ctx.Grad.carriesGraph(Kept)) {
      if (Kept != Held && !Ctx.leadsTo(Held, Kept))
        continue;
      K.IsShared = isSpentByOthers(Ctx, K, Held);
      K.Accumulates = Cycles.dependsOn(Kept, Kept, Loop);
      if (!Silent.add(Ctx, K.Store, K.Holder,
                      objectionToStore(Ctx, K, Held, Cycles)))
        Keeps.push_back(K);
    } else if (Silent.wants(Ctx, K.Store)) {
      Silent.add(Ctx, K.Store, K.Holder, whyNoGraph(Ctx, Kept));
    }
  }
}

/// An in-place change ties its operands to \p Held, from before the loop.
static void findTiedKeeps(const Context &Ctx, RegionId Loop, ValueId Held,
                          std::vector<Keep> &Keeps, Silences &Silent) {
  for (const ValueId Change : Ctx.Values[Held].Changes) {
    if (!Ctx.isMadeIn(Change, Loop) || !Ctx.Grad.carriesGraph(Change))
      continue;
    for (const ValueList &Operand : drop_begin(Ctx.Values[Change].Operands))
      for (const ValueId Kept : Operand) {
        Keep K{Kept, Ctx.Values[Change].Step, Ctx.Values[Held].Cell, Loop};
        if (!Ctx.Grad.carriesGraph(Kept))
          K.Recorder = Change;
        if (Ctx.Values.isCopy(Kept) &&
            (K.Recorder
                 ? averagesParameter(Ctx, K)
                 : !Silent.add(Ctx, K.Store, K.Holder, objectionTo(Ctx, K))))
          Keeps.push_back(K);
      }
  }
}

static void findKeeps(const Context &Ctx, StepId BackEdge,
                      std::vector<Keep> &Keeps, Silences &Silent) {
  const RegionId Loop = Ctx.Flow[BackEdge].Region;
  Recurrences Cycles(Ctx);
  for (const ValueId Held : Ctx.Values.heldBefore(BackEdge)) {
    if (!Ctx.Mem.outlives(Ctx.Values[Held].Cell, Loop))
      continue;
    if (Ctx.isMadeIn(Held, Loop))
      findStoredKeeps(Ctx, Loop, Held, Cycles, Keeps, Silent);
    else if (Ctx.Grad.carriesGraph(Held))
      findTiedKeeps(Ctx, Loop, Held, Keeps, Silent);
  }
}

/// The last step that reads the kept value, through any copy of it.
static StepId lastReader(const Context &Ctx, const Keep &K) {
  ValueList Stored(Ctx.Values.storedIn(K.Holder));
  Stored.push_back(K.Kept);
  StepId Last;
  for (const ValueId V : Stored)
    for (const StepId Reader : Ctx.Values[V].Readers)
      if (Ctx.precedes(Last ? Last : K.Store, Reader) && Ctx.locationOf(Reader))
        Last = Reader;
  return Last;
}

/// Where the object that the holder gets a pointer to is made.
static Location originOfEntry(const Context &Ctx, const Keep &K) {
  auto IsCopy = [&](ValueId V) { return Ctx.Values.isCopy(V); };
  for (const ValueId V :
       Ctx.Values.upstream(Ctx.Values.definedBy(K.Store), IsCopy))
    if (Ctx.Values.instruction(V).Kind == Opcode::New && Ctx.leadsTo(V, K.Kept))
      return Ctx.locationOf(V);
  return {};
}

static const char *describeCost(const Context &Ctx, const Keep &K) {
  if (K.Recorder)
    return "the graph's nodes pile up in host memory";
  return holdsOnlyNodes(Ctx, K.Kept)
             ? "backward() frees the activations, so only the graph's nodes "
               "stay, in host memory"
             : "the activations that the graph saved stay allocated";
}

static Finding describe(const Context &Ctx, const Keep &K, ValueId Blamed,
                        const Detaching::Repair &Repair) {
  const std::string Holder = quoted(Ctx.Mem.nameOf(K.Holder), "the holder");
  const Instruction &Store = Ctx.Flow.instruction(K.Store);
  const bool PilesUp =
      (Store.Appends &&
       (!Store.Key ||
        Ctx.Flow.sourceOfKey(Ctx.Flow[K.Store].Frame, Store.Key).Counts) &&
       any_of(Ctx.Values.heldBefore(K.Store),
              [&](ValueId V) { return Ctx.Values[V].Step == K.Store; })) ||
      Store.Kind == Opcode::Mutate || K.Accumulates;
  Finding F;
  F.At = Blamed == K.Kept ? Store.At : Ctx.locationOf(Blamed);
  F.Message = Holder + " keeps " + (PilesUp ? "each" : "the last") +
              " step's autograd graph until it is " +
              (PilesUp ? "released" : "replaced") +
              (K.IsShared ? ", long after its backward pass; "
                          : ", but is never differentiated; ") +
              describeCost(Ctx, K);
  const ValueId Graph = K.Recorder ? K.Recorder : K.Kept;
  F.Stores = {F.At};
  F.Allocations = {Ctx.locationOf(Ctx.Grad.startOfGraph(Graph))};
  F.Graph = {&Ctx, Ctx.Values[Ctx.Grad.startOfGraph(Graph)].Step};
  F.note(F.Allocations[0], "the graph starts here");
  F.Cure = Remedy::Detach;
  F.Severity = !K.Recorder && !holdsOnlyNodes(Ctx, K.Kept);
  F.Weighs = PilesUp      ? Weight::Unbounded
             : F.Severity ? Weight::Large
                          : Weight::Minor;
  if ((!F.Severity && isShortLog(Ctx, K.Store, K.Holder)) ||
      (!K.Recorder && mayBeStatistic(Ctx, K.Kept)))
    F.Weighs = Weight::Minor;
  traceGraph(F, Ctx, Graph, K.Store);
  if (Store.Kind == Opcode::Copy && !K.Accumulates)
    for (const ValueId Owner : Ctx.Bytes.owners(K.Kept))
      F.Survivors.push_back(Ctx.locationOf(Owner));
  if (const Location Built = K.IsShared ? originOfEntry(Ctx, K) : Location();
      Built && !Ctx.Flow.function(K.Store).Text.contains(Built))
    F.note(Built, "the stored object is made here");
  if (Blamed != K.Kept)
    F.note(Store.At, "the tensor is stored here");
  if (const StepId Call =
          Ctx.Flow.liftTo(K.Store, Ctx.Flow.Regions[K.Loop].Frame);
      Call && Call != K.Store && !Ctx.isInDriver(Call))
    F.note(Ctx.locationOf(Call),
           "the loop leads to the store through this call");
  if (const StepId Reader = K.IsShared ? StepId() : lastReader(Ctx, K))
    F.note(Ctx.locationOf(Reader),
           "last read here, where only its value is needed");
  F.repair(Repair.At ? Repair.At : F.At,
           K.IsShared ? "store a copy whose tensors are detached"
                      : "detach the stored copy",
           Repair.Changes, Repair.Safety);
  return F;
}

void findUndetachedLogs(const Contexts &All, Findings &Found,
                        Silences &Silent) {
  std::optional<Detaching> Sites;
  for (const Context &Ctx : All.suspects()) {
    std::vector<Keep> Keeps;
    for (const StepId S : Ctx.Order)
      if (Ctx.Flow.instruction(S).Kind == Opcode::NextIteration &&
          !Ctx.isOverLayers(Ctx.Flow[S].Region))
        findKeeps(Ctx, S, Keeps, Silent);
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
      const ValueId Blamed = K.IsShared ? K.Kept : Sites->blame(Ctx, K.Kept);
      if (!Blamed) {
        Silent.add(
            Ctx, K.Store, K.Holder,
            Objection::needed("gets a value whose graph another caller needs"));
        continue;
      }
      const Detaching::Repair Repair =
          K.IsShared ? Detaching::Repair()
                     : Sites->repair(Ctx, Blamed, K.Holder);
      if (Silent.addIfRefuted(Ctx, K.Store, K.Holder, Repair.Safety))
        continue;
      Finding F = describe(Ctx, K, Blamed, Repair);
      const CellId Container = Ctx.Mem.containerOf(K.Holder);
      F.Stores.push_back(
          FirstStores.try_emplace(Container ? Container : K.Holder, F.At)
              .first->second);
      Found.push_back(std::move(F));
    }
  }
}

} // namespace tensorlife
