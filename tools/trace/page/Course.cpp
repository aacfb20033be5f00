//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Gathers what a trace knows of each moment, thins it out, and packs it.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/page/Course.h"
#include <utility>

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

/// A thinned stretch keeps the highest point of each of so many parts of a run.
constexpr size_t Samples = 1000;

namespace {

/// A new value of one counter.
struct Move {
  uint64_t Event, Nanos, Bytes;
  uint32_t Counter;
  /// Whether the counters now show a state that the pool has had.
  bool EndsPoint;
};

class MoveList {
public:
  MoveList(const Trace &Run, unsigned Pool, const std::vector<SiteId> &Sites)
      : Run(Run), Pool(Pool), Sites(Sites), CounterOf(Run.Sites.size()) {
    for (size_t I = 0; I < Sites.size(); ++I)
      CounterOf[Sites[I]] = 2 * I;
  }

  /// Of moves at one time, those that are added first come first.
  void addNeedless(const Usage &Uses);
  void addLives(const Usage &Uses);
  void addCheckpoints();
  void addEvents();
  /// In the order of time.
  std::vector<Move> take();

  /// The time of the point that a life's allocation has.
  uint64_t nanosOf(Tick Life) const;

private:
  uint64_t estimateEvent(uint64_t Nanos) const;

  template <typename Measure>
  void addState(uint64_t Event, uint64_t Nanos, Measure BytesOf) {
    for (SiteId Site : Sites)
      Moves.push_back(
          {Event, Nanos, BytesOf(Site), CounterOf[Site], Site == Sites.back()});
  }

  const Trace &Run;
  unsigned Pool;
  const std::vector<SiteId> &Sites;
  std::vector<uint32_t> CounterOf;
  std::vector<Move> Moves;
};

} // namespace

/// The shim reads the clock for a life just after it has done so for the event.
uint64_t MoveList::nanosOf(Tick Life) const {
  uint64_t Own = Run.Lives[Life].Nanos, Peak = Run.Pools[Pool].PeakNanos;
  if (size_t Before = countLeading(Run.Events, [&](const format::Event &Each) {
        return Each.Nanos <= Own;
      }))
    return Run.Events[Before - 1].Nanos;
  return Peak <= Own && (!Life || Peak > Run.Lives[Life - 1].Nanos) ? Peak
                                                                    : Own;
}

void MoveList::addNeedless(const Usage &Uses) {
  struct Change {
    Tick At;
    SiteId Site;
    uint64_t Bytes;
  };
  std::vector<Change> Changes;
  for (auto [Life, At] : Uses.releaseAll(Pool)) {
    Changes.push_back({At, Uses[Life].Site, Uses[Life].Bytes});
    Changes.push_back({Uses.endOf(Life), Uses[Life].Site, -Uses[Life].Bytes});
  }
  sortBy(Changes, [](const Change &Each) { return Each.At; });

  std::vector<uint64_t> Bytes(Run.Sites.size());
  for (auto [At, Site, Difference] : Changes) {
    if (At == Uses.size() && Run.hasAllLives())
      break;
    uint64_t Nanos = At < Uses.size() ? nanosOf(At) : nanosOf(At - 1) + 1;
    Moves.push_back(
        {0, Nanos, Bytes[Site] += Difference, CounterOf[Site] + 1, false});
  }
}

static uint64_t partOf(uint64_t Count, double Share) {
  return static_cast<uint64_t>(std::min(double(Count) * Share, 0x1p63));
}

/// For a time before the kept events.
uint64_t MoveList::estimateEvent(uint64_t Nanos) const {
  format::Checkpoint Before = {}, After = {};
  After.Event = Run.FirstEvent;
  After.Nanos = Run.Events.front().Nanos;
  for (const format::Checkpoint &Each : Run.Checkpoints) {
    if (Each.Nanos <= Nanos)
      Before = Each;
    else if (Each.Nanos < After.Nanos)
      After = Each;
  }
  // Only a damaged trace has these out of order.
  if (Nanos >= After.Nanos || After.Event < Before.Event)
    return Before.Event;
  double Share =
      double(Nanos - Before.Nanos) / double(After.Nanos - Before.Nanos);
  return Before.Event + partOf(After.Event - Before.Event, Share);
}

/// In a long run, the watched window may lie before the kept events. Its lives
/// then tell of all but scalars.
void MoveList::addLives(const Usage &Uses) {
  Tick Count = Run.Events.empty()
                   ? 0
                   : countLeading(Run.Lives, [&](const format::Life &Each) {
                       return Each.Nanos < Run.Events.front().Nanos;
                     });
  if (!Count)
    return;
  // The lives are spread evenly over the events of their time.
  uint64_t First = estimateEvent(Uses[0].Nanos);
  uint64_t Span = std::max(estimateEvent(Uses[Count - 1].Nanos), First) - First;

  std::vector<uint64_t> Bytes(Run.Sites.size());
  std::multimap<Tick, Tick> Ends;
  bool HasBegun = false;
  for (Tick Life = 0; Life < Count; ++Life) {
    if (Uses.poolOf(Life) != Pool)
      continue;
    uint64_t Event = First + partOf(Span, double(Life) / Count),
             Nanos = nanosOf(Life);
    for (; !Ends.empty() && Ends.begin()->first <= Life;
         Ends.erase(Ends.begin())) {
      const format::Life &Old = Uses[Ends.begin()->second];
      Moves.push_back({Event, Nanos, Bytes[Old.Site] -= Old.Bytes,
                       CounterOf[Old.Site], false});
    }
    Ends.emplace(Uses.endOf(Life), Life);
    SiteId Site = Uses[Life].Site;
    Bytes[Site] += Uses[Life].Bytes;
    if (Uses.isInherited(Life))
      continue;
    if (std::exchange(HasBegun, true))
      Moves.push_back({Event, Nanos, Bytes[Site], CounterOf[Site], true});
    else
      addState(Event, Nanos, [&](SiteId Each) { return Bytes[Each]; });
  }
}

/// These and the peak stand in for the events that the trace has lost.
void MoveList::addCheckpoints() {
  if (Run.FirstEvent)
    addState(0, 0, [](SiteId) { return 0U; });
  for (const Checkpoint &Each : Run.Checkpoints)
    if (Each.Event < Run.FirstEvent)
      addState(Each.Event, Each.Nanos,
               [&](SiteId Site) { return Each.bytesOf(Site); });
  const format::Pool &Totals = Run.Pools[Pool];
  if (Totals.PeakEvent - Run.FirstEvent >= Run.Events.size())
    addState(Totals.PeakEvent, Totals.PeakNanos,
             [&](SiteId Site) { return Run.bytesAtPeak(Site); });
}

void MoveList::addEvents() {
  if (Run.Events.empty())
    return;
  std::vector<uint64_t> Before = Run.bytesBeforeEvents();
  addState(Run.FirstEvent, Run.Events.front().Nanos,
           [&](SiteId Site) { return Before[Site]; });
  for (size_t I = 0; I < Run.Events.size(); ++I) {
    const format::Event &Each = Run.Events[I];
    if (!changesMemory(Each) || Run.Sites[Each.Site].Pool != Pool)
      continue;
    bool IsHalfAMove =
        Each.Kind == format::EventKind::Free && Each.Flags & format::Relabel;
    Moves.push_back({Run.FirstEvent + I, Each.Nanos, Each.SiteBytes,
                     CounterOf[Each.Site], !IsHalfAMove});
  }
}

std::vector<Move> MoveList::take() {
  sortBy(Moves, [](const Move &Each) { return Each.Nanos; });
  return std::move(Moves);
}

namespace {
/// A move that ends a point, and the pool's live bytes after it.
struct Level {
  Move *End;
  uint64_t Bytes;
};
} // namespace

static std::vector<Level> levelsOf(std::vector<Move> &Moves, size_t Counters) {
  std::vector<Level> Levels;
  std::vector<uint64_t> Values(Counters);
  uint64_t Total = 0;
  for (Move &Each : Moves) {
    if (Each.Counter % 2 == 0)
      Total += Each.Bytes - std::exchange(Values[Each.Counter], Each.Bytes);
    if (Each.EndsPoint)
      Levels.push_back({&Each, Total});
  }
  return Levels;
}

static size_t highestOf(const std::vector<Level> &Levels, size_t Begin,
                        size_t End) {
  size_t Highest = Begin;
  for (size_t I = Begin; I < End; ++I)
    if (Levels[I].Bytes > Levels[Highest].Bytes)
      Highest = I;
  return Highest;
}

static void thin(const std::vector<Level> &Levels, size_t Peak,
                 size_t MaxPoints) {
  size_t Count = Levels.size();
  uint64_t Width = Levels.back().End->Event / Samples + 1;
  for (size_t Begin = 0, End = 0; Begin < Count; Begin = End) {
    while (End < Count &&
           Levels[End].End->Event / Width == Levels[Begin].End->Event / Width)
      ++End;
    size_t Highest = highestOf(Levels, Begin, End);
    for (size_t I = Begin; I < End; ++I)
      Levels[I].End->EndsPoint =
          I == Highest || Count - I <= MaxPoints / 2 ||
          std::max(I, Peak) - std::min(I, Peak) <= MaxPoints / 4;
  }
}

static void pack(const std::vector<Move> &Moves, const Move *Peak,
                 Course &Packed) {
  std::vector<uint64_t> Values(2 * Packed.Sites.size()), Written = Values;
  std::set<uint32_t> Touched;
  std::map<std::vector<int64_t>, size_t> Known;
  uint64_t Event = 0;
  for (const Move &Each : Moves) {
    Values[Each.Counter] = Each.Bytes;
    Touched.insert({Each.Counter, Each.Counter | 1});
    if (!Each.EndsPoint)
      continue;

    std::vector<int64_t> Change;
    for (uint32_t Counter : std::exchange(Touched, {})) {
      // A block counts as needless until the next allocation, even if it is
      // freed before.
      uint64_t Now = std::min(Values[Counter], Values[Counter & ~1U]);
      if (uint64_t Old = std::exchange(Written[Counter], Now); Old != Now)
        Change.insert(Change.end(), {Counter, int64_t(Now - Old)});
    }
    auto [Entry, IsNew] = Known.try_emplace(Change, Known.size());
    if (IsNew)
      Packed.Changes.push_back(std::move(Change));
    if (&Each == Peak)
      Packed.PeakPoint = Packed.Points.size();
    Event = std::max(Event, Each.Event);
    Packed.Points.push_back({Event, Each.Nanos, Entry->second});
  }
}

size_t Course::pointAt(uint64_t Nanos) const {
  size_t Count = countLeading(
      Points, [&](const Point &Each) { return Each.Nanos <= Nanos; });
  return Count ? Count - 1 : 0;
}

Course trace::courseOf(const Process &Owner, unsigned Pool, size_t MaxPoints) {
  const Trace &Run = Owner.Run;
  Course Made;
  for (SiteId Site = 0; Site < Run.Sites.size(); ++Site)
    if (Run.Sites[Site].Pool == Pool)
      Made.Sites.push_back(Site);

  MoveList Gathered(Run, Pool, Made.Sites);
  Usage Uses(Run, Owner.Symbols);
  Gathered.addNeedless(Uses);
  Gathered.addLives(Uses);
  Gathered.addCheckpoints();
  Gathered.addEvents();
  std::vector<Move> Moves = Gathered.take();
  std::vector<Level> Levels = levelsOf(Moves, 2 * Made.Sites.size());
  // A pool's first request may have failed.
  if (Levels.empty()) {
    Made.Changes = {{}};
    Made.Points = {{0, 0, 0}};
    return Made;
  }

  auto LevelsBefore = [&](uint64_t Nanos) {
    return countLeading(
        Levels, [&](const Level &Each) { return Each.End->Nanos < Nanos; });
  };
  uint64_t PeakNanos = Run.Pools[Pool].PeakNanos;
  size_t Peak =
      highestOf(Levels, std::min(LevelsBefore(PeakNanos), Levels.size() - 1),
                LevelsBefore(PeakNanos + 1));
  if (Levels.size() > MaxPoints)
    thin(Levels, Peak, MaxPoints);
  pack(Moves, Levels[Peak].End, Made);
  Made.IsThinned = Run.FirstEvent || Made.Points.size() < Levels.size();
  if (!Owner.Summaries[Pool].Floor)
    return Made;
  Made.Watched = {0, Made.Points.size() - 1};
  if (!Run.hasAllLives())
    Made.Watched = {countLeading(Made.Points,
                                 [&, Begin = Gathered.nanosOf(0)](
                                     const Course::Point &Each) {
                                   return Each.Nanos < Begin;
                                 }),
                    Made.pointAt(Gathered.nanosOf(Uses.size() - 1))};
  return Made;
}
