//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds containers that grow on the device although no read needs that.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/ContainerLiveness.h"
#include "analysis/lifetimes/LargeValues.h"
#include "checks/Checks.h"
#include "checks/Detaching.h"
#include "checks/Tracing.h"
#include "repair/Speller.h"

using namespace llvm;

namespace tensorlife {
namespace {

/// What the reads of a container need, with one read as an example of each.
struct Demand {
  bool OlderEntries = false;
  bool Device = false;
  Location Newest, Count, OnHost;
  StepId OlderRead;
  /// The statements that take the newest entry, and those that take another.
  DenseSet<StepId> TakingNewest, TakingOlder;

  void merge(const Demand &Other) {
    OlderEntries |= Other.OlderEntries;
    Device |= Other.Device;
  }
};

} // namespace

/// Whether \p Read looks up the entry that \p Store has just put in.
static bool readsBack(const Context &Ctx, StepId Read, StepId Store) {
  const VariableId Key = Ctx.Flow.instruction(Store).Key;
  if (!Key || Ctx.Flow.instruction(Read).Key != Key ||
      Ctx.Flow[Read].Frame != Ctx.Flow[Store].Frame)
    return false;
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Store);
  return !Ctx.findAfter(
      Read,
      [&](StepId S) {
        return S == Expansion::Entry ||
               (Ctx.Flow.instruction(S).Kind == Opcode::NextIteration &&
                is_contained(Loops, Ctx.Flow[S].Region));
      },
      [&](StepId S) { return S == Store; }, Direction::Backward);
}

/// A reference that is taken before the loop goes to an entry that grows old.
static bool isBeforeLoop(const Context &Ctx, StepId Read, StepId Store) {
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Store);
  return !Loops.empty() && !Ctx.Flow.isWithin(Read, Loops[0]) &&
         Ctx.precedes(Read, Store);
}

static void classifyAccesses(const Context &Ctx, StepId Store, CellId Container,
                             const ContainerLiveness &H, Demand &D) {
  const UseKind Newest =
      Ctx.Flow.instruction(Store).AtFront ? UseKind::Front : UseKind::Back;
  auto ReadsOlder = [&](StepId S) {
    D.OlderEntries = true;
    D.OlderRead = S;
    D.TakingOlder.insert(Ctx.boundaryOf(S));
  };
  for (const StepId S : H.relevantSteps()) {
    const Instruction &I = Ctx.Flow.instruction(S);
    const CellList &Read = Ctx.mentions(S).Read;
    auto IsEntry = [&](CellId Part) {
      return Part != Container && Ctx.Mem.isPartOf(Part, Container);
    };
    if (I.Kind == Opcode::Use && I.Use >= UseKind::Count) {
      if (I.Use == UseKind::Entries &&
          is_contained(Read, Ctx.Mem.findPart(Container, Element)))
        ReadsOlder(S);
      if (!is_contained(Read, Container))
        continue;
      if (I.Use == UseKind::Count) {
        D.Count = I.At;
      } else if ((I.Use == Newest && !isBeforeLoop(Ctx, S, Store)) ||
                 (I.Use == UseKind::Keyed && readsBack(Ctx, S, Store))) {
        D.Newest = I.At;
        D.TakingNewest.insert(Ctx.boundaryOf(S));
      } else {
        ReadsOlder(S);
      }
      continue;
    }
    // Anything else that reads an entry without naming one takes them all.
    if (none_of(Read, IsEntry) && any_of(Ctx.Values.readBy(S), [&](ValueId V) {
          return IsEntry(Ctx.Values[V].Cell);
        }))
      ReadsOlder(S);
  }
}

/// Whether \p S reads the newest entry, by itself or through a reference.
static bool readsOnlyNewest(const Context &Ctx, StepId S, const Demand &D) {
  auto TakesNewest = [&](StepId Part) {
    const StepId Whole = Part ? Ctx.boundaryOf(Part) : StepId();
    return Whole && D.TakingNewest.contains(Whole) &&
           !D.TakingOlder.contains(Whole);
  };
  const CellList &Pointers = Ctx.mentions(S).Through;
  return TakesNewest(S) ||
         (!Pointers.empty() && all_of(Pointers, [&](CellId Pointer) {
           const ArrayRef<ValueId> Bindings = Ctx.Values.storedIn(Pointer);
           return !Bindings.empty() && all_of(Bindings, [&](ValueId V) {
             return TakesNewest(Ctx.Values[V].Step);
           });
         }));
}

static void classifyConsumers(const Context &Ctx, StepId Store, Demand &D) {
  auto OnlyRegroups = [&](ValueId V) {
    const Instruction &I = Ctx.Values.instruction(V);
    return !I.lends() &&
           (Ctx.Bytes.sharesStorage(V) || I.Op.Shape == ResultShape::Join ||
            (I.Op.ChangesType && Ctx.Bytes.device(V) != Device::Host));
  };
  for (const ValueId V : Ctx.Values.downstream(
           Ctx.withPointees(Ctx.Values.definedBy(Store)).getArrayRef(),
           [&](ValueId V) {
             return OnlyRegroups(V) &&
                    !readsOnlyNewest(Ctx, Ctx.Values[V].Step, D);
           })) {
    if (Ctx.Bytes.device(V) != Device::Accelerator)
      continue;
    for (const StepId Reader : Ctx.Values[V].Readers) {
      const Instruction &I = Ctx.Flow.instruction(Reader);
      const ArrayRef<ValueId> Results = Ctx.Values.definedBy(Reader);
      if (I.readsOnlyMetadata() || readsOnlyNewest(Ctx, Reader, D) ||
          (!Results.empty() && all_of(Results, OnlyRegroups)))
        continue;
      if (I.isUse(UseKind::Export) ||
          (I.computes(Origin::Operator) && I.Op.Alias == Aliasing::MayAlias &&
           Ctx.Bytes.device(Results[0]) == Device::Host))
        D.OnHost = I.At;
      else
        D.Device = true;
    }
  }
}

static Demand demandOf(const Context &Ctx, StepId Store, CellId Container,
                       const ContainerLiveness &H) {
  Demand D;
  D.OlderEntries = D.Device = Ctx.Mem[Container].Escaped;
  classifyAccesses(Ctx, Store, Container, H, D);
  classifyConsumers(Ctx, Store, D);
  return D;
}

/// A member's other readers may appear only in another context.
static Demand demandEverywhere(const Contexts &All, const Context &Here,
                               const Fill &F, const ContainerLiveness &H) {
  Demand D = demandOf(Here, F.Store, F.Container, H);
  const Cell &Container = Here.Mem[F.Container];
  if (Container.Kind == Cell::Named && !Container.Parent)
    return D;
  for (const auto &[Ctx, S] : All.storesAt(Here.locationOf(F.Store)))
    for (const CellId Written : Ctx->mentions(S).Written)
      if (const CellId Other = Ctx->Mem.containerOf(Written))
        D.merge(demandOf(*Ctx, S, Other, ContainerLiveness(*Ctx, Other)));
  return D;
}

static Edits clearBefore(const Context &Ctx, const Fill &F) {
  const Function &In = Ctx.Flow.function(F.Store);
  for (const NameId Id : In.Containers)
    if (Ctx.statementOf(F.Store) &&
        Ctx.Mem.find(Ctx.Flow[F.Store].Frame, In.Names[Id].Where) ==
            CellList{F.Container})
      return insertBefore(Ctx.Flow.P, *Ctx.statementOf(F.Store),
                          In.Names[Id].Release);
  return {};
}

static Edits moveToHost(const Context &Ctx, const Fill &F) {
  for (const ValueId V :
       Ctx.Values.upstream(Ctx.Values.definedBy(F.Store),
                           [&](ValueId V) { return Ctx.Values.isCopy(V); }))
    if (const Site *Read = siteOf(Ctx, V);
        Read && Read->IsTensor && !Read->Detach.empty())
      return callOn(*Read, "cpu");
  return {};
}

static Finding describe(const Context &Ctx, const Fill &F, const Demand &D) {
  const std::string Holder =
      quoted(Ctx.Mem.nameOf(F.Container), "the container");
  Finding Result;
  Result.At = Ctx.locationOf(F.Store);
  Result.Stores = {Result.At};
  for (const ValueId Owner : F.Owners)
    Result.Allocations.push_back(Ctx.locationOf(Owner));
  Result.note(Result.Allocations[0], "the tensors are allocated here");
  Result.Weighs = isWithinStep(Ctx, F.Loop) ? Weight::Minor : Weight::Unbounded;
  Result.Bytes = Ctx.Bytes.bytes(F.Owners);
  Result.Cure = D.OlderEntries ? Remedy::MoveToHost : Remedy::DropEntry;
  traceLoop(Result, Ctx, F.Owners[0], F.Store);
  Result.Message = Holder +
                   " keeps the device tensors of every iteration until it "
                   "is released, but ";
  if (D.OlderEntries) {
    Result.Message += D.Newest ? "all but the newest are only read on the host"
                               : "they are only read on the host";
    Result.note(D.OnHost, "they are copied to the host here");
    if (D.Newest)
      Result.note(D.Newest, "move each to the host after this use");
    else
      Result.repair(Result.At, "move each to the host as it is stored",
                    moveToHost(Ctx, F), "each step would wait for its copy");
    return Result;
  }
  Result.Message += D.Newest  ? "only its newest entry is read"
                    : D.Count ? "only its size is read"
                              : "it is never read";
  Result.note(D.Newest ? D.Newest : D.Count, "it is read here");
  // Clearing would break a count, a store by index, and one that reads the last
  // entry.
  const bool CanClear = !D.Count && !Ctx.Flow.instruction(F.Store).Key &&
                        (!D.Newest || !Ctx.statementOf(F.Store) ||
                         !Ctx.statementOf(F.Store)->Text.contains(D.Newest));
  Result.repair(
      Result.At, D.Newest ? "keep only the newest entry" : "drop the entries",
      CanClear ? clearBefore(Ctx, F) : Edits(), "it changes the size");
  return Result;
}

/// None if the container grows with each iteration, and only its readers could
/// need that.
static Objection objectionTo(const Context &Ctx, const Fill &F,
                             const ContainerLiveness &H) {
  if (H.isShared())
    return H.whyShared();
  if (H.hasIndirectUses(F.Loop))
    return Objection::needed(
        "may be read through a pointer or a graph, or by work in flight");
  if (H.hasTwinAt(F.Store))
    return Objection::needed("holds the same tensors as another container");
  if (Ctx.contains(F.Loop, [&](StepId S) {
        return H.isDrain(S) ||
               (H.isRelease(S) && !Ctx.Flow.instruction(S).Assumed);
      }))
    return Objection::needed("also loses entries within the loop");
  return {};
}

void findNeedlessGrowth(const Contexts &All, Findings &Found,
                        Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const Fill &F : findFills(Ctx, Silent)) {
      if (!(F.Grows || F.MayGrow) ||
          Ctx.Mem[F.Container].Kind == Cell::Temporary) {
        Silent.add(Ctx, F.Store, F.Container,
                   Objection::needed(
                       "is not known to gain an entry in each iteration"));
        continue;
      }
      const ContainerLiveness H(Ctx, F.Container);
      if (Silent.add(Ctx, F.Store, F.Container, objectionTo(Ctx, F, H)))
        continue;
      const Demand D = demandEverywhere(All, Ctx, F, H);
      if (!D.OlderEntries ||
          (F.Grows && D.OnHost && !D.Device && !Ctx.isOverLayers(F.Loop)))
        Found.push_back(describe(Ctx, F, D));
      else
        Silent.add(
            Ctx, F.Store, F.Container,
            Objection::needed("has its older entries read", D.OlderRead));
    }
}

} // namespace tensorlife
