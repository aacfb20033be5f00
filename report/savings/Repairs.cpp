//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A trace tells where each block was allocated, but not who held it. The
/// finding's lines narrow that down, and the blocks' lifetimes decide.
///
//===----------------------------------------------------------------------===//

#include "report/savings/Repairs.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tensorlife::savings {

namespace {

/// What one iteration of a loop allocates and leaves behind.
struct Leftovers {
  Blocks Held;
  Time NextIteration;
};

} // namespace

static bool isScalar(const Block *B) { return B->Bytes <= format::ScalarBytes; }

/// The sites that allocate again while an earlier block is still live, with the
/// number of their allocations. What backward frees was needed until then.
static DenseMap<SiteId, size_t> findPiles(const Replay &Run, const Sites &Of) {
  DenseMap<SiteId, size_t> Counts;
  for (const SiteId Site : Of) {
    const Blocks Made = Run.blocksOf(Site);
    for (size_t I = 1; I < Made.size(); ++I) {
      if (Made[I]->Begin && Made[I - 1]->End > Made[I]->Begin &&
          !Made[I - 1]->FreedInBackward) {
        Counts[Site] = count_if(Made, [](const Block *B) { return B->Begin; });
        break;
      }
    }
  }
  return Counts;
}

/// An inner loop, as over layers, repeats sites within one iteration. So the
/// next one begins when the first site recurs after the rarest has run.
static std::vector<Blocks>
splitIntoIterations(ArrayRef<const Block *> Made,
                    const DenseMap<SiteId, size_t> &Counts) {
  const SiteId Rarest = (*min_element(Made, [&](auto *A, auto *B) {
                          return Counts.at(A->Site) < Counts.at(B->Site);
                        }))->Site;
  std::vector<Blocks> Iterations;
  bool IsComplete = true;
  for (const Block *Each : Made) {
    if (IsComplete && Each->Site == Made.front()->Site) {
      Iterations.emplace_back();
      IsComplete = false;
    }
    Iterations.back().push_back(Each);
    IsComplete |= Each->Site == Rarest;
  }
  return Iterations;
}

static std::vector<Leftovers> findLeftovers(const Replay &Run,
                                            const Sites &Of) {
  const DenseMap<SiteId, size_t> Counts = findPiles(Run, Of);
  if (Counts.empty())
    return {};
  const Blocks Made = Run.blocksOf(to_vector(make_first_range(Counts)));
  const ArrayRef Older =
      ArrayRef(Made).take_while([](const Block *B) { return !B->Begin; });
  const std::vector<Blocks> Iterations =
      splitIntoIterations(ArrayRef(Made).drop_front(Older.size()), Counts);

  std::vector<Leftovers> Found;
  auto Add = [&](Blocks Held, Time Next) {
    erase_if(Held, [&](const Block *B) {
      return B->End <= Next || B->FreedInBackward;
    });
    if (!Held.empty())
      Found.push_back({std::move(Held), Next});
  };
  Add(Older, Iterations.front().front()->Begin);
  if (!Found.empty())
    Found.back().NextIteration = 0; // Theirs began before the events did.
  Time Length = 1; // The last iteration is as long as the one before.
  for (const auto &[Index, Each] : enumerate(Iterations)) {
    if (Index + 1 < Iterations.size())
      Length = Iterations[Index + 1].front()->Begin - Each.front()->Begin;
    Add(Each, Each.front()->Begin + Length);
  }
  return Found;
}

/// A tensor lets go of its graph before its own block, so of the blocks that
/// its line leaves behind, its own goes last.
static DenseSet<const Block *> findSurvivors(ArrayRef<Leftovers> Iterations,
                                             const Claim &Finding) {
  DenseSet<const Block *> Survivors;
  for (const Sites &Line : Finding.Survivors) {
    for (const Leftovers &Each : Iterations) {
      const Block *Last = nullptr;
      for (const Block *Held : Each.Held)
        if (binary_search(Line, Held->Site) &&
            (!Last || Held->End >= Last->End))
          Last = Held;
      if (Last)
        Survivors.insert(Last);
    }
  }
  return Survivors;
}

static void detach(const Replay &Run, const Claim &Finding, EarlyFrees &Frees) {
  const std::vector<Leftovers> Iterations =
      findLeftovers(Run, Finding.Allocations);
  const DenseSet<const Block *> Survivors = findSurvivors(Iterations, Finding);
  for (const Leftovers &Each : Iterations)
    for (const Block *Held : Each.Held)
      if (Survivors.contains(Held))
        Frees.keep(Held);
      else
        Frees.free(Held,
                   std::min(Each.Held.back()->Begin + 1, Each.NextIteration));
}

/// Takes the model for a chain, where each result feeds only the next.
static void guard(const Replay &Run, const Claim &Finding, EarlyFrees &Frees) {
  detach(Run, Finding, Frees);
  const DenseSet<const Block *> Survivors =
      findSurvivors(findLeftovers(Run, Finding.Allocations), Finding);
  Blocks Chain = Run.blocksOf(Finding.Allocations);
  erase_if(Chain, isScalar);
  for (size_t I = 1; I < Chain.size(); ++I)
    if (!Survivors.contains(Chain[I - 1]))
      Frees.free(Chain[I - 1], Chain[I]->Begin + 1);
}

/// Returns whether any block piles up.
static bool dropEntries(const Replay &Run, const Claim &Finding,
                        EarlyFrees &Frees) {
  const std::vector<Leftovers> Iterations =
      findLeftovers(Run, Finding.Allocations);
  for (const Leftovers &Each : Iterations)
    for (const Block *Held : Each.Held)
      if (Finding.Cure != Remedy::MoveToHost ||
          Run.memoryOf(*Held) == format::Memory::Cuda)
        Frees.free(Held, Each.NextIteration);
      else
        Frees.keep(Held);
  return !Iterations.empty();
}

static void clone(const Replay &Run, const Claim &Finding, EarlyFrees &Frees) {
  if (!dropEntries(Run, Finding, Frees))
    for (const Block *Base : Run.blocksOf(Finding.Allocations))
      Frees.free(Base, Base->Begin + 1);
}

static void release(const Replay &Run, const Claim &Finding,
                    EarlyFrees &Frees) {
  std::vector<Time> Starts;
  const Block *Previous = nullptr;
  for (const Block *Each : Run.blocksOf(Finding.Work)) {
    if (!Previous || Previous + 1 != Each)
      Starts.push_back(Each->Begin);
    Previous = Each;
  }
  for (const Block *Held : Run.blocksOf(Finding.Allocations))
    if (const auto Start = upper_bound(Starts, Held->Begin);
        Start != Starts.end() && !Held->FreedInBackward)
      Frees.free(Held, *Start);
}

/// The blocks of each time that a statement ran.
static std::vector<Blocks> splitIntoExecutions(const Blocks &Made) {
  std::vector<Blocks> Executions;
  DenseSet<SiteId> Seen;
  for (const Block *Each : Made) {
    if (Executions.empty() || Executions.back().back() + 1 != Each ||
        Seen.contains(Each->Site)) {
      Executions.emplace_back();
      Seen.clear();
    }
    Executions.back().push_back(Each);
    Seen.insert(Each->Site);
  }
  return Executions;
}

/// Each new block replaces an older one that goes right after the statement, or
/// that is from the same line and goes before the line runs again.
static void freeFirst(const Replay &Run, const Claim &Finding,
                      EarlyFrees &Frees) {
  const std::vector<Blocks> Executions =
      splitIntoExecutions(Run.blocksOf(Finding.Allocations));
  for (const auto &[Index, New] : enumerate(Executions)) {
    const Time Start = New.front()->Begin, Done = New.back()->Begin;
    const Time Soon = Run.nextAllocation(Done);
    const Time Again = Index + 1 < Executions.size()
                           ? Executions[Index + 1].front()->Begin
                           : Run.end();
    std::ptrdiff_t Replaced = 0;
    for (const Block *Old : Run.freedBetween(Done, Again)) {
      if (Replaced >=
          count_if(New, [&](const Block *B) { return B->End > Old->End; }))
        break;
      if (Old->Begin < Start && !isScalar(Old) &&
          Run.poolOf(*Old) == Run.poolOf(*New.back()) &&
          (Old->End < Soon || binary_search(Finding.Allocations, Old->Site))) {
        Frees.free(Old, Start);
        ++Replaced;
      }
    }
  }
}

/// Whether \p Original could have as many elements as \p Copy, at \p Ratio
/// times the size.
static bool isInProportion(const Replay &Run, const Block &Original,
                           const Block &Copy, double Ratio) {
  // libtorch's CUDA allocator rounds up, and leaves a large block unsplit if
  // no more than this would remain.
  constexpr uint64_t Unsplit = 1 << 20;
  double Slack = 0;
  if (Run.memoryOf(Copy) == format::Memory::Cuda)
    Slack = std::max(Original.Bytes, Copy.Bytes) > Unsplit
                ? Unsplit
                : format::ScalarBytes;
  const double Excess = Original.Bytes - Ratio * Copy.Bytes;
  return Run.poolOf(Original) == Run.poolOf(Copy) && -Ratio * Slack <= Excess &&
         Excess <= Slack;
}

/// An original for each of \p Copies, or none at all. They are the first of
/// \p Candidates to go whose sizes are all in one proportion to the copies'.
static Blocks findOriginals(const Replay &Run, ArrayRef<const Block *> Copies,
                            const Blocks &Candidates) {
  Blocks Best;
  Time BestEnd = Run.end();
  for (const double Ratio : {0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0}) {
    Blocks Left = Candidates, Originals;
    Time End = 0;
    for (const Block *Copy : Copies) {
      const auto Match = find_if(Left, [&](const Block *B) {
        return isInProportion(Run, *B, *Copy, Ratio);
      });
      if (Match == Left.end())
        break;
      Originals.push_back(*Match);
      End = std::max(End, (*Match)->End);
      Left.erase(Match);
    }
    if (Originals.size() == Copies.size() && End < BestEnd) {
      Best = std::move(Originals);
      BestEnd = End;
    }
  }
  return Best;
}

static void freeOriginals(const Replay &Run, const Claim &Finding,
                          EarlyFrees &Frees) {
  for (const SiteId Site : Finding.Allocations) {
    const Blocks Made = Run.blocksOf(Site);
    ArrayRef Rest =
        ArrayRef(Made).drop_while([](const Block *B) { return !B->Begin; });
    while (!Rest.empty()) {
      // The copies of one run of the loop are all live at its end.
      const ArrayRef Copies = Rest.take_while(
          [&](const Block *B) { return B->Begin < Rest.front()->End; });
      Rest = Rest.drop_front(Copies.size());
      if (Copies.size() < 2)
        continue;
      Blocks Candidates = Run.freedBetween(
          Copies.back()->Begin, Rest.empty() ? Run.end() : Rest.front()->Begin);
      erase_if(Candidates, [&](const Block *B) {
        return B->Begin >= Copies.front()->Begin;
      });
      const Blocks Originals = findOriginals(Run, Copies, Candidates);
      for (const auto &[Original, Copy] : zip_first(Originals, Copies))
        Frees.free(Original, Copy->Begin + 1);
    }
  }
}

EarlyFrees simulateRepair(const Replay &Run, const Claim &Finding) {
  EarlyFrees Frees;
  switch (Finding.Cure) {
  case Remedy::None:
    break;
  case Remedy::Guard:
    guard(Run, Finding, Frees);
    break;
  case Remedy::Detach:
    detach(Run, Finding, Frees);
    break;
  case Remedy::DropEntry:
  case Remedy::MoveToHost:
    dropEntries(Run, Finding, Frees);
    break;
  case Remedy::Clone:
    clone(Run, Finding, Frees);
    break;
  case Remedy::Release:
    release(Run, Finding, Frees);
    break;
  case Remedy::FreeFirst:
    freeFirst(Run, Finding, Frees);
    break;
  case Remedy::FreeOriginal:
    freeOriginals(Run, Finding, Frees);
    break;
  }
  return Frees;
}

} // namespace tensorlife::savings
