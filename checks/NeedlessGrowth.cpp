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

#include "analysis/Holding.h"
#include "checks/Checks.h"
#include "checks/Detaching.h"
#include "checks/Fixes.h"
#include "checks/Tracing.h"

using namespace llvm;

namespace tensorlife {
namespace {

/// What the reads of a container need, with one read as an example of each.
struct Demand {
  bool OlderEntries = false;
  bool Device = false;
  Location Newest, Count, OnHost;

  void merge(const Demand &Other) {
    OlderEntries |= Other.OlderEntries;
    Device |= Other.Device;
  }
};

} // namespace

/// Whether \p Read looks up the entry that \p Store has just put in.
static bool readsBack(const Context &C, StepId Read, StepId Store) {
  const VariableId Key = C.E.instruction(Store).Key;
  if (!Key || C.E.instruction(Read).Key != Key ||
      C.E[Read].Frame != C.E[Store].Frame)
    return false;
  const SmallVector<RegionId, 4> Loops = C.E.loopsAround(Store);
  return !C.findAfter(
      Read,
      [&](StepId S) {
        return S == Expansion::Entry ||
               (C.E.instruction(S).Kind == Opcode::NextIteration &&
                is_contained(Loops, C.E[S].Region));
      },
      [&](StepId S) { return S == Store; }, Direction::Backward);
}

/// A reference that is taken before the loop goes to an entry that grows old.
static bool isBeforeLoop(const Context &C, StepId Read, StepId Store) {
  const SmallVector<RegionId, 4> Loops = C.E.loopsAround(Store);
  return !Loops.empty() && !C.E.isWithin(Read, Loops[0]) &&
         C.precedes(Read, Store);
}

static void classifyAccesses(const Context &C, StepId Store, CellId Container,
                             const Holding &H, Demand &D) {
  const UseKind Newest =
      C.E.instruction(Store).AtFront ? UseKind::Front : UseKind::Back;
  for (const StepId S : H.relevantSteps()) {
    const Instruction &I = C.E.instruction(S);
    const Cells &Read = C.mentions(S).Read;
    auto IsEntry = [&](CellId Part) {
      return Part != Container && C.M.isPartOf(Part, Container);
    };
    if (I.Kind == Opcode::Use && I.Use >= UseKind::Count) {
      D.OlderEntries |= I.Use == UseKind::Entries &&
                        is_contained(Read, C.M.findPart(Container, Element));
      if (!is_contained(Read, Container))
        continue;
      if (I.Use == UseKind::Count)
        D.Count = I.At;
      else if ((I.Use == Newest && !isBeforeLoop(C, S, Store)) ||
               (I.Use == UseKind::Keyed && readsBack(C, S, Store)))
        D.Newest = I.At;
      else
        D.OlderEntries = true;
      continue;
    }
    // Anything else that reads an entry without naming one takes them all.
    D.OlderEntries |=
        none_of(Read, IsEntry) &&
        any_of(C.G.readBy(S), [&](ValueId V) { return IsEntry(C.G[V].Cell); });
  }
}

static void classifyConsumers(const Context &C, StepId Store, Demand &D) {
  auto OnlyRegroups = [&](ValueId V) {
    const Instruction &I = C.G.instruction(V);
    return !I.lends() &&
           (C.Bytes.sharesStorage(V) || I.Op.Shape == ResultShape::Join);
  };
  for (const ValueId V : C.G.downstream(
           C.withPointees(C.G.definedBy(Store)).getArrayRef(), OnlyRegroups)) {
    if (C.Bytes.device(V) != Device::Accelerator)
      continue;
    for (const StepId Reader : C.G[V].Readers) {
      const Instruction &I = C.E.instruction(Reader);
      const ArrayRef<ValueId> Results = C.G.definedBy(Reader);
      if (I.readsOnlyMetadata() ||
          (!Results.empty() && all_of(Results, OnlyRegroups)))
        continue;
      if (I.isUse(UseKind::Export) ||
          (I.computes(Origin::Operator) && I.Op.Alias == Aliasing::MayAlias &&
           C.Bytes.device(Results[0]) == Device::Host))
        D.OnHost = I.At;
      else
        D.Device = true;
    }
  }
}

static Demand demandOf(const Context &C, StepId Store, CellId Container,
                       const Holding &H) {
  Demand D;
  D.OlderEntries = D.Device = C.M[Container].Escaped;
  classifyAccesses(C, Store, Container, H, D);
  classifyConsumers(C, Store, D);
  return D;
}

/// A member's other readers may appear only in another context.
static Demand demandEverywhere(const Contexts &All, const Context &Here,
                               const Fill &F, const Holding &H) {
  Demand D = demandOf(Here, F.Store, F.Container, H);
  const Cell &Container = Here.M[F.Container];
  if (Container.Kind == Cell::Named && !Container.Parent)
    return D;
  for (const auto &[C, S] : All.storesAt(Here.locationOf(F.Store)))
    for (const CellId Written : C->mentions(S).Written)
      if (const CellId Other = C->M.containerOf(Written))
        D.merge(demandOf(*C, S, Other, Holding(*C, Other)));
  return D;
}

static Edits clearBefore(const Context &C, const Fill &F) {
  const Function &In = C.E.function(F.Store);
  for (const NameId Id : In.Containers)
    if (C.statementOf(F.Store) &&
        C.M.find(C.E[F.Store].Frame, In.Names[Id].Where) == Cells{F.Container})
      return insertBefore(C.E.P, *C.statementOf(F.Store), In.Names[Id].Release);
  return {};
}

static Edits moveToHost(const Context &C, const Fill &F) {
  for (const ValueId V : C.G.upstream(C.G.definedBy(F.Store),
                                      [&](ValueId V) { return C.G.isCopy(V); }))
    if (const Site *Read = siteOf(C, V);
        Read && Read->IsTensor && !Read->Detach.empty())
      return callOn(*Read, "cpu");
  return {};
}

static Finding describe(const Context &C, const Fill &F, const Demand &D) {
  const std::string Holder = quoted(C.M.nameOf(F.Container), "the container");
  Finding Result;
  Result.At = C.locationOf(F.Store);
  Result.Stores = {Result.At};
  for (const ValueId Owner : F.Owners)
    Result.Allocations.push_back(C.locationOf(Owner));
  Result.note(Result.Allocations[0], "the tensors are allocated here");
  Result.Cure = D.OlderEntries ? Remedy::MoveToHost : Remedy::DropEntry;
  traceLoop(Result, C, F.Owners[0], F.Store);
  Result.Message = Holder +
                   " keeps the device tensors of every iteration until it "
                   "is released, but ";
  if (D.OlderEntries) {
    Result.Message += "they are only read on the host";
    Result.note(D.OnHost, "they are copied to the host here");
    Result.repair(Result.At, "move each to the host as it is stored",
                  moveToHost(C, F), "each step would wait for its copy");
    return Result;
  }
  Result.Message += D.Newest  ? "only its newest entry is read"
                    : D.Count ? "only its size is read"
                              : "it is never read";
  Result.note(D.Newest ? D.Newest : D.Count, "it is read here");
  // Clearing would break a count, a store by index, and one that reads the last
  // entry.
  const bool CanClear = !D.Count && !C.E.instruction(F.Store).Key &&
                        (!D.Newest || !C.statementOf(F.Store) ||
                         !C.statementOf(F.Store)->Text.contains(D.Newest));
  Result.repair(Result.At,
                D.Newest ? "keep only the newest entry" : "drop the entries",
                CanClear ? clearBefore(C, F) : Edits(), "it changes the size");
  return Result;
}

void findNeedlessGrowth(const Contexts &All, Findings &Found) {
  for (const Context &C : All.suspects())
    for (const Fill &F : findFills(C)) {
      if (!F.Grows)
        continue;
      const Holding H(C, F.Container);
      if (H.isShared() || H.hasIndirectUses(F.Loop) || H.hasTwinAt(F.Store) ||
          C.contains(F.Loop, [&](StepId S) {
            return H.isDrain(S) ||
                   (H.isRelease(S) && !C.E.instruction(S).Assumed);
          }))
        continue;
      const Demand D = demandEverywhere(All, C, F, H);
      if (!D.OlderEntries || (D.OnHost && !D.Device))
        Found.push_back(describe(C, F, D));
    }
}

} // namespace tensorlife
