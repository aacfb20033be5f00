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
#include "analysis/calls/Entries.h"
#include "analysis/calls/Summary.h"
#include "support/Parallel.h"

using namespace llvm;

namespace tensorlife {

Screening::Entry *Screening::add(Function Driver) {
  Entries.push_back({std::move(Driver)});
  return &Entries.back();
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

const Context &Screening::build(Entry &Each) const {
  if (!Each.Kept)
    Each.Kept = std::make_unique<const Context>(P, Each.Driver, *Each.Known);
  return *Each.Kept;
}

Digest Screening::keyOf(const Entry &Each, StringRef Question) const {
  return keyFor(Question, Prints->of(Each.Driver), Each.Known->size());
}

void Screening::judge(Entry &Each, Predicate IsSuspect) const {
  Each.Found = recallOr(Each, "verdict", [&] {
    const Context &Ctx = build(Each);
    return Verdict::on(Ctx, IsSuspect(Ctx));
  });
  Each.Seen = Entry::Solved;
  if (!Each.Found.IsSuspect)
    Each.Kept.reset();
}

void Screening::screen(const EntryList &List, Predicate IsSuspect) const {
  forEachInParallel(List, Options.Jobs, [&](Entry *Each) {
    Each->Known = &Known.back();
    Each->Kept.reset();
    judge(*Each, IsSuspect);
  });
}

std::vector<FunctionList>
Screening::pickSummarised(const EntryList &Roots) const {
  FunctionList Called;
  for (const Entry *Root : Roots)
    append_range(Called, CallGraph::calleesOf(P, Root->Driver));
  const FunctionSet Reached = Calls.below(Called);

  std::vector<FunctionList> Layers = Calls.layersToSummarise();
  for (FunctionList &Layer : Layers)
    erase_if(Layer, [&](FunctionId F) {
      return !Reached.contains(F) &&
             (Options.IsWanted || UnderTests.contains(F) ||
              !Wasteful.contains(F));
    });
  return Layers;
}

/// Gives each function of \p Layers an entry, which supposes that autograd is
/// on.
std::vector<Screening::EntryList>
Screening::summariseLayers(ArrayRef<FunctionList> Layers, Predicate IsSuspect) {
  std::vector<EntryList> Added;
  for (const FunctionList &Layer : Layers) {
    const Summaries &Before = Known.back();
    Summaries &After = Known.emplace_back(Before);
    std::vector<std::pair<Entry *, Function *>> Work;
    for (const FunctionId F : Layer) {
      Work.emplace_back(add(makeSummaryDriver(P, F, /*ModeIsKnown=*/true)),
                        &SummaryFacts.emplace_back());
      After[F] = &SummaryFacts.back();
    }
    forEachInParallel(Work, Options.Jobs, [&](const auto &Item) {
      Entry &Each = *Item.first;
      Each.Known = &Before;
      *Item.second =
          recallOr(Each, "summary", [&] { return summarise(build(Each)); });
      judge(Each, IsSuspect);
    });
    append_range(Added.emplace_back(), make_first_range(Work));
  }
  return Added;
}

/// Takes that supposition back where no caller bears it out.
void Screening::settleModes(const EntryList &Roots, ArrayRef<EntryList> Layers,
                            Predicate IsSuspect) {
  FunctionSet Recording;
  auto Note = [&](const EntryList &Callers) {
    for (const Entry *Caller : Callers)
      Recording.insert(Caller->Found.Recording.begin(),
                       Caller->Found.Recording.end());
  };
  Note(Roots);
  for (const EntryList &Layer : reverse(Layers)) {
    EntryList Doubtful;
    for (Entry *Each : Layer)
      if (const FunctionId F = CallGraph::onlyCalleeOf(P, Each->Driver);
          !Recording.contains(F) &&
          (Each->Found.IsSuspect || !Each->Found.Recording.empty() ||
           !Each->Found.Callbacks.empty())) {
        Each->Driver = makeSummaryDriver(P, F, /*ModeIsKnown=*/false);
        Doubtful.push_back(Each);
      }
    screen(Doubtful, IsSuspect);
    Note(Layer);
  }
}

/// A call that was not followed may need what the others don't. Functions that
/// only call each other have had no entry at all.
void Screening::screenLeftovers(Predicate IsSuspect) {
  SetVector<FunctionId> Unfollowed;
  FunctionSet Expanded, Unguarded, Recording, Cramped;
  size_t Noted = 0, Done = 0;
  auto Drain = [&] {
    while (Noted != Entries.size() || Done != Unfollowed.size()) {
      for (; Noted != Entries.size(); ++Noted) {
        const Verdict &Each = Entries[Noted].Found;
        Unguarded.insert(Each.Callbacks.begin(), Each.Callbacks.end());
        Recording.insert(Each.Recording.begin(), Each.Recording.end());
        Unfollowed.insert(Each.Runs.Unfollowed.begin(),
                          Each.Runs.Unfollowed.end());
        Expanded.insert(Each.Runs.Expanded.begin(), Each.Runs.Expanded.end());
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
      screen(Batch, IsSuspect);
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
                     const AnalysisOptions &Options)
    : P(P), Options(Options), Calls(P) {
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

  const std::vector<FunctionList> Summarised = pickSummarised(Roots);
  if (Options.Earlier)
    Prints.emplace(P, Options.Earlier->names(), Summarised);
  const std::vector<EntryList> Layers = summariseLayers(Summarised, IsSuspect);
  screen(Roots, IsSuspect);
  settleModes(Roots, Layers, IsSuspect);
  screenLeftovers(IsSuspect);
  Joined.grow(Entries.size());
}

FunctionList Screening::overLimit() const {
  FunctionList Found;
  for (const Entry &Each : Entries)
    if (Each.Found.OverLimit)
      Found.push_back(Each.Found.OverLimit);
  return Found;
}

FunctionList Screening::abandoned() const {
  FunctionList Found;
  for (const Entry &Each : Entries)
    if (const FunctionId F = Each.Found.OverLimit;
        F && Each.Found.IsAbandoned && P.Functions[F].MayWaste)
      Found.push_back(F);
  return Found;
}

} // namespace tensorlife
