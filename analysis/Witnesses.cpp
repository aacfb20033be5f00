//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Gathers the contexts that run a finding's code into its case.
///
//===----------------------------------------------------------------------===//

#include "analysis/Screening.h"
#include "analysis/calls/Entries.h"
#include "support/Parallel.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace tensorlife {

/// Most calls that lead to a place are cut off before they get there. The
/// expansion alone shows that, at a small part of a context's cost.
void Screening::solveIfWitness(Entry &Each, FunctionFilter HoldsPlace,
                               FunctionFilter Leads) const {
  Reach &Runs = Each.Found.Runs;
  if (Each.Seen == Entry::Unseen) {
    Each.Known = &Known.back();
    Runs = recallOr(Each, "sketch", [&] {
      return Reach::of(Expansion(P, Each.Driver, *Each.Known,
                                 Context::stepLimitFor(P, Each.Driver)));
    });
    Each.Seen = Entry::Sketched;
  }
  if (none_of(Runs.Expanded, HoldsPlace) && none_of(Runs.Closures, Leads))
    return;
  Runs = recallOr(Each, "reach", [&] { return Reach::of(build(Each).Flow); });
  Each.Seen = Entry::Solved;
  if (none_of(Runs.Expanded, HoldsPlace))
    Each.Kept.reset();
}

/// Finds out what the entries run that were not screened, as far as they may
/// run one of \p Holding.
void Screening::solveWitnesses(const FunctionList &Holding) {
  const FunctionSet Wanted(Holding.begin(), Holding.end());
  const FunctionSet Leading = Calls.above(Holding);
  auto HoldsPlace = [&](FunctionId F) { return Wanted.contains(F); };
  auto Leads = [&](FunctionId F) { return Leading.contains(F); };

  for (size_t Next = 0; Next != Entries.size();) {
    EntryList Batch;
    for (Entry &Each : drop_begin(Entries, std::exchange(Next, Entries.size())))
      if (Each.Seen != Entry::Solved &&
          any_of(CallGraph::calleesOf(P, Each.Driver), Leads))
        Batch.push_back(&Each);
    forEachInParallel(Batch, Options.Jobs, [&](Entry *Each) {
      solveIfWitness(*Each, HoldsPlace, Leads);
    });
    // A function that a test cuts off stands witness in the test's place.
    for (const Entry *Each : Batch)
      for (const FunctionId F : Each->Found.Runs.Unfollowed)
        if (Leads(F) && UnderTests.erase(F))
          add(makeDriver(P, F, /*ModeIsKnown=*/false));
  }
  Joined.grow(Entries.size());
}

bool Screening::addWitnesses(ArrayRef<Claim> Claims) {
  std::multimap<Location, unsigned> Claimants;
  for (const auto &[Members, Places] : Claims)
    for (const Location Place : Places)
      if (Place)
        Claimants.emplace(Place, Members->front());

  bool Grew = false;
  auto Join = [&](unsigned A, unsigned B) {
    Grew |= Joined.findLeader(A) != Joined.findLeader(B);
    Joined.join(A, B);
  };
  MapVector<FunctionId, unsigned> Holding;
  for (const FunctionId F : P.Functions.ids())
    if (const Range Text = P.Functions[F].Text; Text.size())
      for (const auto &[Place, Claimant] :
           make_range(Claimants.lower_bound(Text.Begin),
                      Claimants.lower_bound(Text.end())))
        Join(Holding.try_emplace(F, Claimant).first->second, Claimant);

  solveWitnesses(to_vector_of<FunctionId, 4>(make_first_range(Holding)));
  for (const auto [Index, Each] : enumerate(Entries))
    if (Each.Seen == Entry::Solved)
      for (const FunctionId F : Each.Found.Runs.Expanded)
        if (const auto *Claimed = Holding.find(F); Claimed != Holding.end())
          Join(Claimed->second, Index);
  return Grew;
}

std::vector<Case> Screening::cases() const {
  std::vector<Case> ByLeader(Entries.size());
  for (const unsigned Index : seq<unsigned>(Entries.size()))
    ByLeader[Joined.findLeader(Index)].push_back(Index);
  erase_if(ByLeader, [&](const Case &Members) {
    return none_of(Members, [&](unsigned Index) {
      return Entries[Index].Found.IsSuspect;
    });
  });
  return ByLeader;
}

Digest Screening::keyOf(const Case &Members) const {
  RecordWriter Writer;
  for (const unsigned Index : Members)
    Writer.write(keyOf(Entries[Index],
                       Entries[Index].Found.IsSuspect ? "suspect" : "witness"));
  return Digest::of(Writer.Bytes);
}

std::vector<Contexts> Screening::open(ArrayRef<Case> Cases) {
  EntryList Missing;
  for (const Case &Members : Cases)
    for (const unsigned Index : Members)
      if (!Entries[Index].Kept)
        Missing.push_back(&Entries[Index]);
  forEachInParallel(Missing, Options.Jobs, [&](Entry *Each) { build(*Each); });

  std::vector<Contexts> Opened;
  for (const Case &Members : Cases) {
    std::vector<const Context *> All, Suspects;
    for (const unsigned Index : Members) {
      All.push_back(Entries[Index].Kept.get());
      if (Entries[Index].Found.IsSuspect)
        Suspects.push_back(All.back());
    }
    Opened.emplace_back(All, Suspects);
  }
  return Opened;
}

Contexts Screening::openAll() {
  Case All;
  for (const Case &Members : cases())
    append_range(All, Members);
  sort(All);
  return std::move(open(All).front());
}

} // namespace tensorlife
