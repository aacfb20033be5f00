//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Joins checkpoints, the peak and the latest events into one timeline.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/formats/Timeline.h"
#include "tools/trace/findings/Lines.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

constexpr size_t MaxNamedBands = 8;
constexpr uint64_t Intervals = 800;

/// Names the bands, and returns each site's.
static std::vector<size_t> chooseBands(const Process &Owner, unsigned Pool,
                                       std::vector<std::string> &Bands) {
  const Trace &Run = Owner.Run;
  std::vector<uint64_t> Highest(Run.Sites.size());
  for (const format::Event &Each : Run.Events)
    if (changesMemory(Each))
      Highest[Each.Site] = std::max(Highest[Each.Site], Each.SiteBytes);
  std::vector<LineTotal> Lines =
      totalsByLine(Run, Owner.Symbols, [&](SiteId Site) {
        return Run.Sites[Site].Pool == Pool
                   ? std::max(
                         {Highest[Site], Run.bytesAtPeak(Site), uint64_t(1)})
                   : 0;
      });

  // What grows goes to the bottom, where its slope is not hidden by the rest.
  std::set<std::string> Faulty;
  for (const Finding &Found : Owner.Findings)
    if (Found.Pool == Pool)
      Faulty.insert(Owner.Symbols.line(Found.Stack).location());
  sortBy(Lines, [&](const LineTotal &Line) {
    return !Faulty.count(Owner.Symbols.line(Line.Stack).location());
  });

  std::vector<size_t> BandOf(Run.Sites.size());
  for (size_t I = 0; I < Lines.size(); ++I) {
    if (I <= MaxNamedBands)
      Bands.push_back(I < MaxNamedBands
                          ? describeFrame(Owner.Symbols.line(Lines[I].Stack))
                          : "other lines");
    for (SiteId Site : Lines[I].Sites)
      BandOf[Site] = Bands.size() - 1;
  }
  return BandOf;
}

Timeline trace::timelineOf(const Process &Owner, unsigned Pool) {
  const Trace &Run = Owner.Run;
  Timeline Made;
  std::vector<size_t> BandOf = chooseBands(Owner, Pool, Made.Bands);
  auto PointAt = [&](uint64_t Nanos, auto BytesOf) {
    Timeline::Point New = {Nanos, std::vector<uint64_t>(Made.Bands.size())};
    for (SiteId Site = 0; Site < Run.Sites.size(); ++Site)
      if (Run.Sites[Site].Pool == Pool)
        New.Bytes[BandOf[Site]] += BytesOf(Site);
    return New;
  };

  for (const Checkpoint &Each : Run.Checkpoints)
    if (Each.Event <= Run.FirstEvent)
      Made.Points.push_back(
          PointAt(Each.Nanos, [&](SiteId Site) { return Each.bytesOf(Site); }));
  if (Run.Pools[Pool].PeakEvent < Run.FirstEvent)
    Made.Points.push_back(PointAt(Run.Pools[Pool].PeakNanos, [&](SiteId Site) {
      return Run.bytesAtPeak(Site);
    }));
  sortBy(Made.Points, [](const Timeline::Point &Each) { return Each.Nanos; });
  if (Run.Events.empty())
    return Made;

  // Each interval gives its highest point and its last.
  std::vector<uint64_t> Before = Run.bytesBeforeEvents();
  Timeline::Point Now =
      PointAt(Run.Events[0].Nanos, [&](SiteId Site) { return Before[Site]; });
  Timeline::Point Top = Now;
  int64_t Change = 0, TopChange = 0;
  uint64_t Width = (Run.Events.back().Nanos - Now.Nanos) / Intervals + 1;
  auto EndInterval = [&] {
    Made.Points.push_back(Top);
    if (Change != TopChange)
      Made.Points.push_back(Now);
    TopChange = INT64_MIN;
  };
  for (const format::Event &Each : Run.Events) {
    if (!changesMemory(Each) || Run.Sites[Each.Site].Pool != Pool)
      continue;
    if (Each.Nanos / Width != Now.Nanos / Width)
      EndInterval();
    int64_t Bytes = Each.Kind == format::EventKind::Free ? -int64_t(Each.Bytes)
                                                         : int64_t(Each.Bytes);
    Now.Nanos = Each.Nanos;
    Now.Bytes[BandOf[Each.Site]] += Bytes;
    Change += Bytes;
    if (Change > TopChange) {
      Top = Now;
      TopChange = Change;
    }
  }
  EndInterval();
  return Made;
}
