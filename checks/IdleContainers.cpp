//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds containers that stay full through work after their last read.
///
//===----------------------------------------------------------------------===//

#include "analysis/Holding.h"
#include "checks/Checks.h"
#include "checks/Fixes.h"
#include "checks/Tracing.h"
#include "repair/Conditions.h"
#include "llvm/ADT/MapVector.h"
#include <map>

using namespace llvm;

namespace tensorlife {

/// Whether \p S may allocate enough for the memory of a container that is dead
/// from \p Since on to be missed.
static bool isWork(const Context &C, StepId S, StepId Since) {
  const Instruction &I = C.E.instruction(S);
  if (I.isBackward() || I.isUse(UseKind::Train))
    return true;
  if (I.Op.Shape == ResultShape::Reduction)
    return false;
  return any_of(C.G.definedBy(S), [&](ValueId V) {
    if (!C.Bytes.allocates(V) || C.Bytes.size(V) == Size::Small ||
        C.Bytes.device(V) == Device::Host)
      return false;
    // The rest of a forward pass is soon over.
    const SmallVector<RegionId, 4> Loops = C.E.loopsAround(S);
    return !C.isInForwardPass(C.E[Since].Frame) ||
           (!Loops.empty() && !C.E.isWithin(Since, Loops[0]));
  });
}

namespace {

/// A statement before which the container is full, dead and can be named.
struct Point {
  StepId Boundary;
  const Name *Spelled;
  StepId Work;
  Proof Safety;
};

class IdleContainers {
public:
  explicit IdleContainers(const Contexts &All) : All(All) {}
  void examine(const Context &C, const Fill &F, Findings &Found);

private:
  const Holding &holding(const Context &C, CellId Container) {
    return Holdings.try_emplace({&C, Container}, C, Container).first->second;
  }
  SmallVector<Point> findPoints(const Context &C, const Fill &F,
                                CellId Container, ArrayRef<StepId> Arrivals);
  std::optional<Proof> proveEverywhere(const Context &Here, StepId At,
                                       const Name &Spelled);
  Finding describe(const Context &C, const Fill &F, CellId Container,
                   ArrayRef<Point> Points);

  const Contexts &All;
  std::map<std::pair<const Context *, CellId>, Holding> Holdings;
};

} // namespace

static const Name *nameAt(const Context &C, StepId Boundary, CellId Container) {
  const Function &F = C.E.function(Boundary);
  for (const NameId Id : F.Containers) {
    const Name &N = F.Names[Id];
    if (N.isVisibleAt(C.locationOf(Boundary)) &&
        C.M.find(C.E[Boundary].Frame, N.Where) == Cells{Container})
      return &N;
  }
  return nullptr;
}

/// A release in a function runs for all its callers and instantiations. Gives
/// nothing if the container is live for one of them.
std::optional<Proof> IdleContainers::proveEverywhere(const Context &Here,
                                                     StepId At,
                                                     const Name &Spelled) {
  const Location Before = Here.locationOf(At);
  Proof Result;
  for (const auto &[C, Id] : All.activationsOf(Here.E.function(At))) {
    const Function &Same = *C->E.Frames[Id].F;
    const StepId S = C->boundaryAt(Id, Before);
    if (!S)
      continue;
    for (const NameId Other : Same.Containers) {
      const Name &N = Same.Names[Other];
      if (!N.isVisibleAt(Before) || N.Text != Spelled.Text)
        continue;
      for (const CellId Container : C->M.find(Id, N.Where)) {
        if (C->M[Container].Escaped || holding(*C, Container).isLive(S))
          return std::nullopt;
        Result.add(proveRelease(*C, S, N, Container));
      }
    }
  }
  return Result;
}

SmallVector<Point> IdleContainers::findPoints(const Context &C, const Fill &F,
                                              CellId Container,
                                              ArrayRef<StepId> Arrivals) {
  const Holding &H = holding(C, Container);
  if (H.isShared() ||
      none_of(H.relevantSteps(), [&](StepId S) { return H.isUse(S); }))
    return {};
  DenseSet<StepId> Empties;
  for (const StepId S : H.relevantSteps()) {
    if (is_contained(Arrivals, S))
      continue;
    if (H.isDrain(S) && C.E.isWithin(S, F.Loop))
      return {}; // A bounded window.
    if (H.isRelease(S) || H.isDrain(S))
      Empties.insert(S);
    if (H.isDrain(S))
      for (const StepId Loop : C.loopsWithout(S, F.Store))
        Empties.insert(Loop);
  }
  auto WorkAfter = [&](StepId From, ArrayRef<Point> Before) {
    return C.findAfter(
        From, [&](StepId S) { return isWork(C, S, From); },
        [&](StepId S) {
          return Empties.contains(S) || C.isReentry(S) ||
                 any_of(Before,
                        [&](const Point &P) { return P.Boundary == S; });
        });
  };

  SmallVector<Point> Points;
  C.stepsAfter(Arrivals, [&](StepId S) {
    const Instruction &I = C.E.instruction(S);
    if (Empties.contains(S) || C.isReentry(S))
      return true;
    if (I.Kind != Opcode::Boundary || H.isLive(S))
      return false;
    const Name *Spelled = nameAt(C, S, Container);
    if (!Spelled)
      return false;
    const StepId Work = WorkAfter(S, {});
    if (!Work || H.hasTwinAt(S))
      return true;
    const std::optional<Proof> Safety = proveEverywhere(C, S, *Spelled);
    if (!Safety)
      return false;
    if (!Safety->isRefuted())
      Points.push_back({S, Spelled, Work, *Safety});
    return true;
  });

  // Where branches meet before any work, one release after them does for all.
  sort(Points, [&](const Point &A, const Point &B) {
    return C.precedes(A.Boundary, B.Boundary);
  });
  while (!Points.empty() && !WorkAfter(Points[0].Boundary, Points))
    Points.erase(Points.begin());
  for (size_t Index = 1; Index < Points.size();)
    if (WorkAfter(Points[Index].Boundary, Points))
      ++Index;
    else
      Points.erase(Points.begin() + Index);
  return Points;
}

Finding IdleContainers::describe(const Context &C, const Fill &F,
                                 CellId Container, ArrayRef<Point> Points) {
  const Holding &H = holding(C, Container);
  const std::string Holder = quoted(Points[0].Spelled->Text, "the container");
  // A helper that fills its caller's container is not at fault itself.
  const StepId Call = C.E.liftTo(F.Store, C.E[Points[0].Boundary].Frame);
  Finding Result;
  Result.At = C.locationOf(Call ? Call : F.Store);
  Result.Message = Holder +
                   " keeps the device tensors of every iteration through "
                   "later work, although nothing reads them any more";
  Result.Stores = {Result.At, C.locationOf(Points[0].Boundary)};
  if (C.M[Container].Parent)
    Result.Stores.push_back(C.locationOf(F.Store));
  for (const ValueId Owner : F.Owners)
    Result.Allocations.push_back(C.locationOf(Owner));
  Result.note(Result.Allocations[0], "the tensors are allocated here");
  Result.Cure = Remedy::Release;
  traceLoop(Result, C, F.Owners[0], F.Store);
  if (Call && Call != F.Store)
    Result.note(C.locationOf(F.Store), "they are stored here");

  // The finding goes only with all of its releases.
  Proof Safety;
  for (const Point &P : Points)
    Safety.add(P.Safety);
  for (const Point &P : Points) {
    const StepId LastRead = C.findAfter(
        P.Boundary, [&](StepId S) { return H.isUse(S) && !H.isRelease(S); },
        [&](StepId S) { return S == F.Store; }, Direction::Backward);
    if (LastRead)
      Result.note(C.locationOf(LastRead), "they are last needed here");
    const StepId Work = C.E.liftTo(P.Work, C.E[P.Boundary].Frame);
    Result.note(C.locationOf(Work ? Work : P.Work),
                "this allocates while they are still held");
    const Location Before = C.locationOf(P.Boundary);
    const Location Next = C.locationOf(Work ? Work : P.Work);
    Result.Work.push_back({Work && Before < Next ? Before : Next, Next.Offset});
    Result.repair(
        C.locationOf(P.Boundary),
        "release " + Holder + " before this statement",
        insertBefore(C.E.P, *C.statementOf(P.Boundary), P.Spelled->Release),
        Safety);
  }
  return Result;
}

void IdleContainers::examine(const Context &C, const Fill &F, Findings &Found) {
  const Holding &Filled = holding(C, F.Container);
  if (!C.findAfter(
          F.Store, [&](StepId S) { return S == F.Store; },
          [&](StepId S) { return Filled.isRelease(S); }))
    return; // Each entry goes before the next one comes.

  // A list that a forward pass returns is that step's output.
  if (C.isInForwardPass(C.E[F.Store].Frame) &&
      C.M[F.Container].Frame == C.E[F.Store].Frame)
    return;

  // The entries may move on to another container, as when one is returned.
  MapVector<CellId, SmallVector<StepId, 2>> Arrivals;
  for (const ValueId V : C.G.downstream(
           C.G.definedBy(F.Store), [&](ValueId V) { return C.G.isCopy(V); })) {
    CellId Outermost;
    for (CellId Part = C.G[V].Cell; Part; Part = C.M.containerOf(Part))
      Outermost = Part;
    if (Outermost != C.G[V].Cell && C.M[Outermost].Singular &&
        C.M[Outermost].Kind != Cell::Temporary)
      Arrivals[Outermost].push_back(C.G[V].Step);
  }
  for (const auto &[Container, Steps] : Arrivals)
    if (const SmallVector<Point> Points = findPoints(C, F, Container, Steps);
        !Points.empty())
      Found.push_back(describe(C, F, Container, Points));
}

void findIdleContainers(const Contexts &All, Findings &Found) {
  IdleContainers Finder(All);
  for (const Context &C : All.suspects())
    for (const Fill &F : findFills(C))
      Finder.examine(C, F, Found);
}

} // namespace tensorlife
