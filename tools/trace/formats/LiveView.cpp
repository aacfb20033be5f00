//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the screen of 'report --follow'.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/formats/LiveView.h"
#include "tools/trace/findings/Lines.h"
#include "tools/trace/formats/Table.h"
#include "tools/trace/formats/Wording.h"
#include <ostream>

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

constexpr size_t MaxLines = 8, MaxFindings = 5, HistoryWidth = 24;

namespace {
struct Device {
  const Process *Owner;
  unsigned Pool;

  const format::Pool &totals() const { return Owner->Run.Pools[Pool]; }
};
} // namespace

/// The highest live bytes in each of some equal parts of the run's events.
static std::vector<uint64_t> historyOf(const Trace &Run, unsigned Pool) {
  std::vector<uint64_t> Highest(HistoryWidth);
  uint64_t Width = (Run.FirstEvent + Run.Events.size()) / HistoryWidth + 1;
  auto Note = [&](uint64_t Event, uint64_t Bytes) {
    uint64_t &Slot = Highest[std::min(Event / Width, HistoryWidth - 1)];
    Slot = std::max(Slot, Bytes);
  };
  auto SumOf = [&](auto BytesOf) {
    uint64_t Sum = 0;
    for (SiteId Site = 0; Site < Run.Sites.size(); ++Site)
      Sum += Run.Sites[Site].Pool == Pool ? BytesOf(Site) : 0;
    return Sum;
  };

  for (const Checkpoint &Each : Run.Checkpoints)
    Note(Each.Event, SumOf([&](SiteId Site) { return Each.bytesOf(Site); }));
  std::vector<uint64_t> Before = Run.bytesBeforeEvents();
  uint64_t Bytes = SumOf([&](SiteId Site) { return Before[Site]; });
  uint64_t Number = Run.FirstEvent;
  for (const format::Event &Each : Run.Events) {
    if (changesMemory(Each) && Run.Sites[Each.Site].Pool == Pool)
      Bytes += Each.Kind == format::EventKind::Free ? -Each.Bytes : Each.Bytes;
    Note(Number++, Bytes);
  }
  Highest.resize(std::min(Number / Width + 1, HistoryWidth));
  return Highest;
}

static std::string sparkline(const Device &Drawn) {
  constexpr std::string_view Bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  uint64_t Level = Drawn.totals().PeakBytes / std::size(Bars) + 1;
  std::string Line;
  for (uint64_t Bytes : historyOf(Drawn.Owner->Run, Drawn.Pool))
    Line += Bars[std::min<uint64_t>(Bytes / Level, std::size(Bars) - 1)];
  return Line;
}

static void writeDevices(const std::vector<Device> &Devices,
                         std::ostream &Out) {
  Table Rows = {{"process", "steps", "device", "live", "peak", "so far"}};
  for (const Device &Each : Devices) {
    const Process &Owner = *Each.Owner;
    Rows.push_back(
        {Owner.label(),
         Owner.StepsFrom
             ? std::to_string(Owner.StepCount) + ' ' + nameOf(*Owner.StepsFrom)
             : "-",
         Owner.Run.poolName(Each.Pool), formatBytes(Each.totals().LiveBytes),
         formatBytes(Each.totals().PeakBytes), sparkline(Each)});
  }
  writeTable(Rows, Out);
}

static void writeFindings(const std::vector<const Process *> &Processes,
                          std::ostream &Out) {
  std::set<std::string> Seen;
  for (const Process *Owner : Processes) {
    for (const Finding &Found : Owner->Findings) {
      std::string Heading = Owner->Symbols.line(Found.Stack).location() + ": " +
                            nameOf(Found.Kind);
      if (Seen.insert(Heading).second && Seen.size() <= MaxFindings)
        Out << Heading << ": " << Found.Message << '\n';
    }
  }
  if (Seen.size() > MaxFindings)
    Out << "and " << formatCount(Seen.size() - MaxFindings, "more finding")
        << '\n';
  if (!Seen.empty())
    Out << '\n';
}

static void writeLines(const Device &Shown, std::ostream &Out) {
  const Process &Owner = *Shown.Owner;
  const Trace &Run = Owner.Run;
  // Between two steps, most lines hold nothing.
  std::vector<LineTotal> Lines =
      totalsByLine(Run, Owner.Symbols, [&](SiteId Site) {
        return Run.Sites[Site].Pool == Shown.Pool
                   ? std::max(Run.Sites[Site].LiveBytes, Run.bytesAtPeak(Site))
                   : 0;
      });
  Lines.resize(std::min(Lines.size(), MaxLines));

  Table Rows = {{"live", "at the peak",
                 "allocated on " + Run.poolName(Shown.Pool) + " in " +
                     Owner.label() + " at"}};
  for (const LineTotal &Line : Lines) {
    uint64_t Live = 0, AtPeak = 0;
    for (SiteId Site : Line.Sites) {
      Live += Run.Sites[Site].LiveBytes;
      AtPeak += Run.bytesAtPeak(Site);
    }
    Rows.push_back({formatBytes(Live), formatBytes(AtPeak),
                    describeFrame(Owner.Symbols.line(Line.Stack))});
  }
  writeTable(Rows, Out);
}

void trace::writeLiveView(const std::vector<const Process *> &Processes,
                          std::ostream &Out) {
  constexpr size_t MaxDevices = 8;
  std::vector<Device> Devices;
  for (const Process *Owner : Processes)
    for (unsigned Pool = 0; Pool < Owner->Run.Pools.size(); ++Pool)
      Devices.push_back({Owner, Pool});
  if (Devices.empty())
    return;
  sortBy(Devices, [](const Device &Each) { return ~Each.totals().PeakBytes; });
  Device Highest = Devices.front();
  Devices.resize(std::min(Devices.size(), MaxDevices));
  // Rows that changed places at each refresh would be hard to read.
  sortBy(Devices, [](const Device &Each) {
    const format::Identity &Id = Each.Owner->Run.Id;
    return std::tuple(uint32_t(Id.Rank), Id.StartUnixNanos, Each.Pool);
  });

  writeDevices(Devices, Out);
  writeFindings(Processes, Out);
  writeLines(Highest, Out);
}
