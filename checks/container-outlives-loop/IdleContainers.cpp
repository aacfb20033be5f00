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

#include "analysis/lifetimes/ContainerLiveness.h"
#include "analysis/lifetimes/LargeValues.h"
#include "checks/Checks.h"
#include "checks/Tracing.h"
#include "repair/Conditions.h"
#include "repair/Speller.h"
#include "llvm/ADT/MapVector.h"
#include <map>

using namespace llvm;

namespace tensorlife {

/// Whether \p S may allocate enough for the memory of a container that is dead
/// from \p Since on to be missed.
static bool isWork(const Context &Ctx, StepId S, StepId Since) {
  const Instruction &I = Ctx.Flow.instruction(S);
  if (I.isBackward() || I.isUse(UseKind::Train))
    return true;
  if (I.Op.Shape == ResultShape::Reduction)
    return false;
  return any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
    if (!Ctx.Bytes.allocates(V) || Ctx.Bytes.size(V) == Size::Small ||
        Ctx.Bytes.device(V) == Device::Host)
      return false;
    if (Ctx.Flow.P.Written.HidesSizes && !I.computes(Origin::Model) &&
        Ctx.Bytes.size(V) < Size::Moderate)
      return false;
    // The rest of a forward pass is soon over.
    const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(S);
    return !Ctx.isInForwardPass(Ctx.Flow[Since].Frame) ||
           (!Loops.empty() && !Ctx.Flow.isWithin(Since, Loops[0]));
  });
}

namespace {

/// A statement before which the container is full, dead and can be named.
struct Point {
  StepId Boundary;
  const Name *Spelled;
  StepId Work;
  Proof Safety;
  bool IsAfter = false; ///< That statement is the last of its function.
};

class IdleContainers {
public:
  explicit IdleContainers(const Contexts &All) : All(All) {}
  void examine(const Context &Ctx, const Fill &F, Findings &Found);

private:
  const ContainerLiveness &holding(const Context &Ctx, CellId Container) {
    return Holdings.try_emplace({&Ctx, Container}, Ctx, Container)
        .first->second;
  }
  SmallVector<Point> findPoints(const Context &Ctx, const Fill &F,
                                CellId Container, ArrayRef<StepId> Arrivals);
  std::optional<Proof> proveEverywhere(const Context &Here, StepId At,
                                       const Name &Spelled);
  std::optional<Point> findPointAtEnd(const Context &Ctx, StepId Return,
                                      CellId Container);
  Finding describe(const Context &Ctx, const Fill &F, CellId Container,
                   ArrayRef<Point> Points);

  const Contexts &All;
  std::map<std::pair<const Context *, CellId>, ContainerLiveness> Holdings;
};

} // namespace

static const Name *nameAt(const Context &Ctx, StepId Boundary,
                          CellId Container) {
  const Function &F = Ctx.Flow.function(Boundary);
  for (const NameId Id : F.Containers) {
    const Name &N = F.Names[Id];
    if (N.isVisibleAt(Ctx.locationOf(Boundary)) &&
        Ctx.Mem.find(Ctx.Flow[Boundary].Frame, N.Where) == CellList{Container})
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
  for (const auto &[Ctx, Id] : All.activationsOf(Here.Flow.function(At))) {
    const Function &Same = *Ctx->Flow.Frames[Id].F;
    const StepId S = Ctx->boundaryAt(Id, Before);
    if (!S)
      continue;
    for (const NameId Other : Same.Containers) {
      const Name &N = Same.Names[Other];
      if (!N.isVisibleAt(Before) || N.Text != Spelled.Text)
        continue;
      for (const CellId Container : Ctx->Mem.find(Id, N.Where)) {
        if (Ctx->Mem[Container].Escaped || holding(*Ctx, Container).isLive(S))
          return std::nullopt;
        Result.add(proveRelease(*Ctx, S, N, Container));
      }
    }
  }
  return Result;
}

/// A member that only its methods can name may be released at the end of the
/// one that \p Return comes back from.
std::optional<Point> IdleContainers::findPointAtEnd(const Context &Ctx,
                                                    StepId Return,
                                                    CellId Container) {
  if (Ctx.Flow[Return].Predecessors.size() != 1 || !Ctx.Mem[Container].Parent)
    return std::nullopt;
  const FrameId Callee = Ctx.Flow[Ctx.Flow[Return].Predecessors[0]].Frame;
  const Function &F = *Ctx.Flow.Frames[Callee].F;
  const auto Last = find_if(reverse(F.Statements),
                            [](const Statement &S) { return !S.Parent; });
  if (!F.Owner || Last == reverse(F.Statements).end() || Last->isJump())
    return std::nullopt;
  const StepId Boundary = Ctx.boundaryAt(Callee, Last->Text.Begin);
  const Name *Spelled = Boundary ? nameAt(Ctx, Boundary, Container) : nullptr;
  if (!Spelled || !holding(Ctx, Container).isLive(Boundary))
    return std::nullopt;
  for (const auto &[Other, Id] : All.activationsOf(F))
    for (const CellId Same : Other->Flow.Frames[Id].F == &F
                                 ? Other->Mem.find(Id, Spelled->Where)
                                 : CellList())
      if (Other->Mem[Same].Escaped ||
          holding(*Other, Same)
              .isLive(Expansion::returnPoint(Other->Flow.Frames[Id].Caller)))
        return std::nullopt;
  Point AtEnd{Boundary,
              Spelled,
              {},
              proveRelease(Ctx, Return, *Spelled, Container),
              true};
  AtEnd.Safety.doubt("a later call of the method may need the entries");
  return AtEnd;
}

SmallVector<Point> IdleContainers::findPoints(const Context &Ctx, const Fill &F,
                                              CellId Container,
                                              ArrayRef<StepId> Arrivals) {
  const ContainerLiveness &H = holding(Ctx, Container);
  if (H.isShared() ||
      none_of(H.relevantSteps(), [&](StepId S) { return H.isUse(S); }))
    return {};
  DenseSet<StepId> Empties;
  for (const StepId S : H.relevantSteps()) {
    if (is_contained(Arrivals, S))
      continue;
    if (H.isDrain(S) && Ctx.Flow.isWithin(S, F.Loop))
      return {}; // A bounded window.
    if (H.isRelease(S) || H.isDrain(S))
      Empties.insert(S);
    if (H.isDrain(S))
      for (const StepId Loop : Ctx.loopsWithout(S, F.Store))
        Empties.insert(Loop);
  }
  auto WorkAfter = [&](StepId From, ArrayRef<Point> Before) {
    return Ctx.findAfter(
        From, [&](StepId S) { return isWork(Ctx, S, From); },
        [&](StepId S) {
          return Empties.contains(S) || Ctx.isReentry(S) ||
                 any_of(Before,
                        [&](const Point &P) { return P.Boundary == S; });
        });
  };

  SmallVector<Point> Points;
  std::optional<Point> AtEnd;
  Ctx.stepsAfter(Arrivals, [&](StepId S) {
    const Instruction &I = Ctx.Flow.instruction(S);
    if (Empties.contains(S) || Ctx.isReentry(S))
      return true;
    if (!AtEnd && I.Kind == Opcode::Label && S.index() &&
        Ctx.Flow.instruction(StepId(S.index() - 1)).Kind == Opcode::Call &&
        !H.isLive(S))
      if (const std::optional<Point> End = findPointAtEnd(Ctx, S, Container);
          End && !H.hasTwinAt(S) && WorkAfter(S, {})) {
        AtEnd = End;
        AtEnd->Work = WorkAfter(S, {});
      }
    if (I.Kind != Opcode::Boundary || H.isLive(S))
      return false;
    const Name *Spelled = nameAt(Ctx, S, Container);
    if (!Spelled)
      return false;
    const StepId Work = WorkAfter(S, {});
    if (!Work || H.hasTwinAt(S))
      return true;
    const std::optional<Proof> Safety = proveEverywhere(Ctx, S, *Spelled);
    if (!Safety)
      return false;
    if (!Safety->isRefuted())
      Points.push_back({S, Spelled, Work, *Safety});
    return true;
  });

  if (Points.empty() && AtEnd && !AtEnd->Safety.isRefuted())
    return {*AtEnd};

  // Where branches meet before any work, one release after them does for all.
  sort(Points, [&](const Point &A, const Point &B) {
    return Ctx.precedes(A.Boundary, B.Boundary);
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

/// Whether a local list, of tensors whose size nothing shows, is only in the
/// way of the few operators that end its function.
static bool isBrief(const Context &Ctx, const Fill &F, CellId Container,
                    ArrayRef<Point> Points) {
  auto Lasts = [&](const Point &P) {
    const FrameId Here = Ctx.Flow[P.Boundary].Frame;
    return bool(Ctx.findAfter(
        P.Boundary,
        [&](StepId S) {
          const Instruction &I = Ctx.Flow.instruction(S);
          return I.trains() || I.computes(Origin::Model) ||
                 (I.Kind == Opcode::NextIteration && !Ctx.isReentry(S));
        },
        [&](StepId S) { return !Ctx.Flow.liftTo(S, Here); }));
  };
  return Ctx.Mem[Container].Kind == Cell::Named && !Ctx.Mem[Container].Parent &&
         none_of(F.Owners, [&](ValueId V) { return showsSize(Ctx, V); }) &&
         none_of(Points, Lasts);
}

Finding IdleContainers::describe(const Context &Ctx, const Fill &F,
                                 CellId Container, ArrayRef<Point> Points) {
  const ContainerLiveness &H = holding(Ctx, Container);
  const std::string Holder = quoted(Points[0].Spelled->Text, "the container");
  // A helper that fills its caller's container is not at fault itself.
  const StepId Call =
      Ctx.Flow.liftTo(F.Store, Ctx.Flow[Points[0].Boundary].Frame);
  Finding Result;
  Result.At = Ctx.locationOf(Call ? Call : F.Store);
  Result.Message = Holder +
                   " keeps the device tensors of every iteration through "
                   "later work, although nothing reads them any more";
  Result.Stores = {Result.At, Ctx.locationOf(Points[0].Boundary)};
  if (Ctx.Mem[Container].Parent)
    Result.Stores.push_back(Ctx.locationOf(F.Store));
  for (const ValueId Owner : F.Owners)
    Result.Allocations.push_back(Ctx.locationOf(Owner));
  Result.note(Result.Allocations[0], "the tensors are allocated here");
  Result.Bytes = Ctx.Bytes.bytes(F.Owners);
  if (isWithinStep(Ctx, F.Loop) || isBrief(Ctx, F, Container, Points))
    Result.Weighs = Weight::Minor;
  Result.Cure = Remedy::Release;
  traceLoop(Result, Ctx, F.Owners[0], F.Store);
  if (Call && Call != F.Store)
    Result.note(Ctx.locationOf(F.Store), "they are stored here");

  // The finding goes only with all of its releases.
  Proof Safety;
  for (const Point &P : Points)
    Safety.add(P.Safety);
  for (const Point &P : Points) {
    const StepId LastRead = Ctx.findAfter(
        P.Boundary, [&](StepId S) { return H.isUse(S) && !H.isRelease(S); },
        [&](StepId S) { return S == F.Store; }, Direction::Backward);
    if (LastRead)
      Result.note(Ctx.locationOf(LastRead), "they are last needed here");
    const StepId Work = Ctx.Flow.liftTo(P.Work, Ctx.Flow[P.Boundary].Frame);
    Result.note(Ctx.locationOf(Work ? Work : P.Work),
                "this allocates while they are still held");
    const Location Before = Ctx.locationOf(P.Boundary);
    const Location Next = Ctx.locationOf(Work ? Work : P.Work);
    Result.Work.push_back({Work && Before < Next ? Before : Next, Next.Offset});
    Result.repair(
        Ctx.locationOf(P.Boundary),
        "release " + Holder + (P.IsAfter ? " after" : " before") +
            " this statement",
        (P.IsAfter ? insertAfter : insertBefore)(
            Ctx.Flow.P, *Ctx.statementOf(P.Boundary), P.Spelled->Release),
        Safety);
  }
  return Result;
}

void IdleContainers::examine(const Context &Ctx, const Fill &F,
                             Findings &Found) {
  const ContainerLiveness &Filled = holding(Ctx, F.Container);
  if (!Ctx.findAfter(
          F.Store, [&](StepId S) { return S == F.Store; },
          [&](StepId S) { return Filled.isRelease(S); }))
    return; // Each entry goes before the next one comes.

  // A list that a forward pass returns is that step's output.
  if (Ctx.isInForwardPass(Ctx.Flow[F.Store].Frame) &&
      Ctx.Mem[F.Container].Frame == Ctx.Flow[F.Store].Frame)
    return;

  // The entries may move on to another container, as when one is returned.
  MapVector<CellId, SmallVector<StepId, 2>> Arrivals;
  for (const ValueId V :
       Ctx.Values.downstream(Ctx.Values.definedBy(F.Store),
                             [&](ValueId V) { return Ctx.Values.isCopy(V); })) {
    CellId Outermost;
    for (CellId Part = Ctx.Values[V].Cell; Part;
         Part = Ctx.Mem.containerOf(Part))
      Outermost = Part;
    if (Outermost != Ctx.Values[V].Cell && Ctx.Mem[Outermost].Singular &&
        Ctx.Mem[Outermost].Kind != Cell::Temporary)
      Arrivals[Outermost].push_back(Ctx.Values[V].Step);
  }
  for (const auto &[Container, Steps] : Arrivals)
    if (const SmallVector<Point> Points = findPoints(Ctx, F, Container, Steps);
        !Points.empty())
      Found.push_back(describe(Ctx, F, Container, Points));
}

void findIdleContainers(const Contexts &All, Findings &Found,
                        Silences &Silent) {
  IdleContainers Finder(All);
  for (const Context &Ctx : All.suspects())
    for (const Fill &F : findFills(Ctx, Silent))
      Finder.examine(Ctx, F, Found);
}

} // namespace tensorlife
