//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Pairs allocations with their frees, and sums the live bytes over time.
///
//===----------------------------------------------------------------------===//

#include "report/savings/Replay.h"
#include "llvm/ADT/STLExtras.h"
#include <map>

using namespace llvm;

namespace tensorlife::savings {

void EarlyFrees::free(const Block *Freed, Time End) {
  if (End >= Freed->End)
    return;
  Time &Earliest = Ends.try_emplace(Freed, Freed->End).first->second;
  Earliest = std::clamp(End, Freed->Begin, Earliest);
}

static std::vector<Block> pairEvents(const trace::Trace &Run, Time Never) {
  std::vector<Block> Paired;
  std::map<std::pair<unsigned, uint64_t>, size_t> Live; // By pool and address.
  std::vector<uint64_t> Older = Run.bytesBeforeEvents();
  for (const auto &[Index, Each] : enumerate(Run.Events)) {
    if (!trace::changesMemory(Each))
      continue;
    const Time Now = Index + 1;
    const std::pair<unsigned, uint64_t> Key(Run.Sites[Each.Site].Pool,
                                            Each.Address);
    const bool InBackward = Each.Flags & format::InBackward;
    if (Each.Kind == format::EventKind::Allocate) {
      Live[Key] = Paired.size();
      Paired.push_back({Each.Site, Each.Bytes, Now, Never});
    } else if (auto Entry = Live.extract(Key)) {
      Paired[Entry.mapped()].End = Now;
      Paired[Entry.mapped()].FreedInBackward = InBackward;
    } else {
      Paired.push_back({Each.Site, Each.Bytes, 0, Now, InBackward});
      Older[Each.Site] -= std::min(Older[Each.Site], Each.Bytes);
    }
  }
  // What is older than all events and outlives them counts as one block a site.
  for (const auto &[Site, Bytes] : enumerate(Older))
    if (Bytes)
      Paired.push_back({SiteId(Site), Bytes, 0, Never});
  stable_sort(Paired,
              [](const Block &A, const Block &B) { return A.Begin < B.Begin; });
  return Paired;
}

Replay::Replay(const trace::Trace &Run)
    : Run(Run), All(pairEvents(Run, end())), BySite(Run.Sites.size()) {
  for (const Block &Each : All) {
    BySite[Each.Site].push_back(&Each);
    ByEnd.push_back(&Each);
  }
  stable_sort(ByEnd,
              [](const Block *A, const Block *B) { return A->End < B->End; });
}

Blocks Replay::blocksOf(ArrayRef<SiteId> Sites) const {
  Blocks Found;
  for (const SiteId Site : Sites)
    append_range(Found, BySite[Site]);
  sort(Found);
  return Found;
}

ArrayRef<const Block *> Replay::freedBetween(Time After, Time Before) const {
  auto CountUpTo = [&](Time Limit) -> size_t {
    return partition_point(ByEnd,
                           [&](const Block *B) { return B->End < Limit; }) -
           ByEnd.begin();
  };
  return ArrayRef(ByEnd)
      .take_front(CountUpTo(std::max(Before, After + 1)))
      .drop_front(CountUpTo(After + 1));
}

Time Replay::nextAllocation(Time Now) const {
  const auto Next =
      partition_point(All, [&](const Block &B) { return B.Begin <= Now; });
  return Next == All.end() ? end() : Next->Begin;
}

Saving Replay::measure(const EarlyFrees &Frees, unsigned Pool) const {
  struct Change {
    int64_t Live = 0, Held = 0;
  };
  std::vector<Change> Changes(end() + 1);
  for (const Block &Each : All) {
    if (poolOf(Each) == Pool) {
      Changes[Each.Begin].Live += Each.Bytes;
      Changes[Each.End].Live -= Each.Bytes;
    }
  }
  for (const auto &[Freed, End] : Frees) {
    if (poolOf(*Freed) == Pool) {
      Changes[End].Held += Freed->Bytes;
      Changes[Freed->End].Held -= Freed->Bytes;
    }
  }

  int64_t Live = 0, Held = 0, Peak = 0, NewPeak = 0, MostHeld = 0;
  for (const Change &Each : Changes) {
    Live += Each.Live;
    Held += Each.Held;
    Peak = std::max(Peak, Live);
    NewPeak = std::max(NewPeak, Live - Held);
    MostHeld = std::max(MostHeld, Held);
  }
  return {uint64_t(MostHeld), uint64_t(Peak - NewPeak),
          uint64_t(Peak - NewPeak)};
}

std::set<unsigned> Replay::poolsOf(const EarlyFrees &Frees) const {
  std::set<unsigned> Pools;
  for (const Block *Freed : make_first_range(Frees))
    Pools.insert(poolOf(*Freed));
  return Pools;
}

} // namespace tensorlife::savings
