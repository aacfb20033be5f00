//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Makes a context for each driver, and for each function that those leave out.
///
//===----------------------------------------------------------------------===//

#include "analysis/Screening.h"
#include "analysis/calls/Callbacks.h"
#include "analysis/calls/Entries.h"
#include "analysis/calls/Summary.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;

namespace tensorlife {

template <typename Range, typename Callable>
static void forEachInParallel(Range &&Items, unsigned Jobs, Callable Visit) {
  if (Jobs <= 1 || size(Items) <= 1) {
    for_each(Items, Visit);
    return;
  }
  DefaultThreadPool Pool(hardware_concurrency(Jobs));
  for (auto &Item : Items)
    Pool.async([&] { Visit(Item); });
  Pool.wait();
}

/// The function that \p Driver calls, if it calls only one.
static FunctionId calleeOf(const Program &P, const Function &Driver) {
  const FunctionList Callees = CallGraph::calleesOf(P, Driver);
  return Callees.size() == 1 ? Callees[0] : FunctionId();
}

/// Most shallow contexts are tests, in which nothing is worth a
/// finding, or have nothing that could start one. They wait until another
/// finding needs a witness.
bool Screening::isWitnessOnly(const Function &Driver) const {
  const FunctionList Callees = CallGraph::calleesOf(P, Driver);
  return none_of(Callees, [&](FunctionId F) { return Wasteful.contains(F); }) ||
         (P.Written.HasShallowContexts &&
          any_of(Callees, [&](FunctionId F) { return P.Functions[F].IsTest; }));
}

/// The frame of the innermost loop around \p Call, if that call is cut off and
/// the frame would have more room in a context of its own.
static FrameId crampedBy(const Context &Ctx, StepId Call) {
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Call);
  if (!Ctx.Flow.Unfollowed.contains(Ctx.Flow.instruction(Call).Callee) ||
      Loops.empty() || Ctx.isOverLayers(Loops[0]))
    return {};
  const FrameId Here = Ctx.Flow.Regions[Loops[0]].Frame;
  return Here.index() == 0 || Ctx.Flow.Frames[Here].F->IsMain ? FrameId()
                                                              : Here;
}

void Screening::judge(Entry &Each, std::unique_ptr<const Context> Ctx) const {
  SetVector<FunctionId> Expanded, Recording, Cramped;
  for (const FrameId Id : drop_begin(Ctx->Flow.Frames.ids())) {
    const Frame &F = Ctx->Flow.Frames[Id];
    if (!Ctx->Flow.isSummary(Id))
      Expanded.insert(F.Callee);
    else if (Ctx->isReachable(F.Caller) &&
             Ctx->Grad.modeAt(F.Caller) == Mode::On)
      Recording.insert(F.Callee);
  }
  for (const StepId S : Ctx->Order)
    if (Ctx->Flow[S].Opaque && Ctx->Grad.modeAt(S) == Mode::On)
      for (const FunctionId CutOff : P.calleesOf(Ctx->Flow.instruction(S)))
        Recording.insert(CutOff);
  for (const StepId S : Ctx->Order)
    if (const FrameId Id =
            Ctx->Flow[S].Opaque ? crampedBy(*Ctx, S) : FrameId()) {
      const Frame &F = Ctx->Flow.Frames[Id];
      if (F.Callee != calleeOf(P, Each.Driver))
        Cramped.insert(F.Callee);
      if (Ctx->Grad.modeAt(F.Caller) == Mode::On)
        Recording.insert(F.Callee);
    }
  // A callee's own context would not know that its model is frozen.
  if (Ctx->Grad.freezesAnyModel())
    Recording.clear();
  Each.Expanded.assign(Expanded.begin(), Expanded.end());
  Each.Recording.assign(Recording.begin(), Recording.end());
  Each.Cramped.assign(Cramped.begin(), Cramped.end());
  Each.Unfollowed.assign(Ctx->Flow.Unfollowed.begin(),
                         Ctx->Flow.Unfollowed.end());
  Each.Callbacks = unguardedCallbacks(*Ctx);
  Each.OverLimit = Ctx->Flow.OverLimit;
  Each.IsAbandoned = Ctx->Flow.Frames.size() == 1 && calleeOf(P, Each.Driver);
  Each.IsSuspect = IsSuspect(*Ctx);
  Each.Kept = Each.IsSuspect ? std::move(Ctx) : nullptr;
}

void Screening::screen(const EntryList &List) const {
  forEachInParallel(List, Jobs, [&](Entry *Each) {
    judge(*Each, std::make_unique<const Context>(P, Each->Driver, Known));
  });
}

/// Gives each summarised function under \p Roots an entry, which supposes that
/// autograd is on.
std::vector<Screening::EntryList>
Screening::summariseLayers(const EntryList &Roots) {
  FunctionList Called;
  for (const Entry *Root : Roots)
    append_range(Called, CallGraph::calleesOf(P, Root->Driver));
  const FunctionSet Reached = Calls.below(Called);

  std::vector<EntryList> Layers;
  for (const FunctionList &Functions : Calls.layersToSummarise()) {
    std::vector<std::pair<Entry *, Function>> Work;
    for (const FunctionId F : Functions)
      if (Reached.contains(F) ||
          (!IsWanted && !UnderTests.contains(F) && Wasteful.contains(F)))
        Work.emplace_back(add(makeSummaryDriver(P, F, /*ModeIsKnown=*/true)),
                          Function());
    forEachInParallel(Work, Jobs, [&](auto &Item) {
      auto Ctx = std::make_unique<const Context>(P, Item.first->Driver, Known);
      Item.second = summarise(*Ctx);
      judge(*Item.first, std::move(Ctx));
    });
    EntryList &Layer = Layers.emplace_back();
    for (auto &[Each, Summary] : Work) {
      Known.emplace(calleeOf(P, Each->Driver), std::move(Summary));
      Layer.push_back(Each);
    }
  }
  return Layers;
}

/// Takes that supposition back where no caller bears it out.
void Screening::settleModes(const EntryList &Roots,
                            ArrayRef<EntryList> Layers) {
  FunctionSet Recording;
  auto Note = [&](const EntryList &Callers) {
    for (const Entry *Caller : Callers)
      Recording.insert(Caller->Recording.begin(), Caller->Recording.end());
  };
  Note(Roots);
  for (const EntryList &Layer : reverse(Layers)) {
    EntryList Doubtful;
    for (Entry *Each : Layer)
      if (const FunctionId F = calleeOf(P, Each->Driver);
          !Recording.contains(F) &&
          (Each->IsSuspect || !Each->Recording.empty() ||
           !Each->Callbacks.empty())) {
        Each->Driver = makeSummaryDriver(P, F, /*ModeIsKnown=*/false);
        Doubtful.push_back(Each);
      }
    screen(Doubtful);
    Note(Layer);
  }
}

/// A call that was not followed may need what the others don't. Functions that
/// only call each other have had no entry at all.
void Screening::screenLeftovers() {
  SetVector<FunctionId> Unfollowed;
  FunctionSet Expanded, Unguarded, Recording, Cramped;
  size_t Noted = 0, Done = 0;
  auto Drain = [&] {
    while (Noted != Entries.size() || Done != Unfollowed.size()) {
      for (; Noted != Entries.size(); ++Noted) {
        const Entry &Each = Entries[Noted];
        Unguarded.insert(Each.Callbacks.begin(), Each.Callbacks.end());
        Recording.insert(Each.Recording.begin(), Each.Recording.end());
        Unfollowed.insert(Each.Unfollowed.begin(), Each.Unfollowed.end());
        Expanded.insert(Each.Expanded.begin(), Each.Expanded.end());
        if (P.Written.HasShallowContexts) {
          Cramped.insert(Each.Cramped.begin(), Each.Cramped.end());
          Unfollowed.set_union(Each.Cramped);
        }
      }
      EntryList Batch;
      for (; Done != Unfollowed.size(); ++Done) {
        const FunctionId F = Unfollowed[Done];
        Function Driver = Recording.contains(F)
                              ? makeSummaryDriver(P, F, /*ModeIsKnown=*/true)
                              : makeDriver(P, F,
                                           Unguarded.contains(F) ||
                                               P.Functions[F].IsBoundToPython);
        if (!P.Functions[F].NotAnalysed.empty() || !isWanted(Driver))
          continue;
        // Most shallow contexts cut some calls off. A function that another
        // has run is then only a witness, and waits until a finding needs one,
        // unless what was cut off is the work of its loop.
        Entry *Own = add(std::move(Driver));
        if (Wasteful.contains(F) &&
            (!P.Written.HasShallowContexts || !Expanded.contains(F) ||
             Cramped.contains(F)))
          Batch.push_back(Own);
      }
      screen(Batch);
    }
  };
  Drain();
  for (const FunctionId F : P.Functions.ids())
    if (P.Functions[F].IsDefined && P.Functions[F].IsRelevant &&
        !Expanded.contains(F) && !UnderTests.contains(F)) {
      Unfollowed.insert(F);
      Drain();
    }
}

Screening::Screening(const Program &P, Predicate IsSuspect,
                     DriverFilter IsWanted, unsigned Jobs)
    : P(P), IsSuspect(IsSuspect), IsWanted(IsWanted), Jobs(Jobs), Calls(P) {
  Wasteful = Calls.above(
      to_vector(make_filter_range(P.Functions.ids(), [&](FunctionId F) {
        return P.Functions[F].MayWaste;
      })));
  EntryList Roots;
  FunctionList Tests;
  for (Function &Driver : makeDrivers(P))
    if (isWitnessOnly(Driver))
      append_range(Tests,
                   CallGraph::calleesOf(P, add(std::move(Driver))->Driver));
    else if (isWanted(Driver))
      Roots.push_back(add(std::move(Driver)));
  UnderTests = Calls.below(Tests);
  const std::vector<EntryList> Layers = summariseLayers(Roots);
  screen(Roots);
  settleModes(Roots, Layers);
  screenLeftovers();
}

/// Most calls that lead to a place are cut off before they get there. The
/// expansion alone shows that, at a small part of a context's cost.
bool Screening::mayRun(Entry &Each, FunctionFilter IsPlace,
                       FunctionFilter Leads) const {
  const Expansion Flow(P, Each.Driver, Known,
                       Context::stepLimitFor(P, Each.Driver));
  Each.Unfollowed.assign(Flow.Unfollowed.begin(), Flow.Unfollowed.end());
  return any_of(drop_begin(Flow.Frames),
                [&](const Frame &F) { return IsPlace(F.Callee); }) ||
         any_of(Flow.Steps, [&](const Step &S) {
           return S.I->Kind == Opcode::Closure && S.I->Callee &&
                  Leads(S.I->Callee);
         });
}

bool Screening::keepThoseRunning(ArrayRef<Location> Places) {
  std::vector<Location> Sorted = Places;
  sort(Sorted);
  auto HoldsOne = [&](FunctionId F) {
    const Range Text = P.Functions[F].Text;
    const auto Next = lower_bound(Sorted, Text.Begin);
    return Next != Sorted.end() && Text.contains(*Next);
  };
  FunctionList Holding;
  copy_if(P.Functions.ids(), std::back_inserter(Holding), HoldsOne);
  const FunctionSet Leading = Calls.above(Holding);
  auto Leads = [&](FunctionId F) { return Leading.contains(F); };
  std::vector<Entry *> Dropped;
  for (Entry &Each : Entries)
    if (!Each.Kept && (Each.Expanded.empty()
                           ? any_of(CallGraph::calleesOf(P, Each.Driver), Leads)
                           : any_of(Each.Expanded, HoldsOne)))
      Dropped.push_back(&Each);
  forEachInParallel(Dropped, Jobs, [&](Entry *Each) {
    if (Each->Expanded.empty() && !mayRun(*Each, HoldsOne, Leads))
      return;
    Each->Kept = std::make_unique<const Context>(P, Each->Driver, Known);
    const auto &CutOff = Each->Kept->Flow.Unfollowed;
    Each->Unfollowed.assign(CutOff.begin(), CutOff.end());
  });

  // A function that a test cuts off stands witness in the test's place.
  const size_t Before = Entries.size();
  for (const Entry *Each : Dropped)
    for (const FunctionId F : Each->Unfollowed)
      if (Leads(F) && UnderTests.erase(F))
        add(makeDriver(P, F, /*ModeIsKnown=*/false));
  return Entries.size() != Before ||
         any_of(Dropped, [](const Entry *Each) { return bool(Each->Kept); });
}

Contexts Screening::kept() const {
  std::vector<const Context *> Kept, Suspects;
  for (const Entry &Each : Entries) {
    if (Each.Kept)
      Kept.push_back(Each.Kept.get());
    if (Each.IsSuspect)
      Suspects.push_back(Each.Kept.get());
  }
  return {Kept, Suspects};
}

std::vector<const Function *> Screening::overLimit() const {
  std::vector<const Function *> Found;
  for (const Entry &Each : Entries)
    if (Each.OverLimit)
      Found.push_back(Each.OverLimit);
  return Found;
}

std::vector<const Function *> Screening::abandoned() const {
  std::vector<const Function *> Found;
  for (const Entry &Each : Entries)
    if (Each.IsAbandoned && Each.OverLimit && Each.OverLimit->MayWaste)
      Found.push_back(Each.OverLimit);
  return Found;
}

} // namespace tensorlife
