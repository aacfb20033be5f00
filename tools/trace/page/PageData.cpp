//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Turns a report into the page's findings, and a view for each device.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/page/PageData.h"
#include "tools/trace/formats/Wording.h"
#include "tools/trace/page/Course.h"
#include "tools/trace/page/StackTable.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using Json = nlohmann::json;

/// A point takes about ten bytes. The views share them.
constexpr size_t PointsInPage = 400'000, LeastPointsInView = 10'000;
constexpr size_t MaxSteps = 5000, MaxModules = 6;

template <typename T> static Json orNull(const std::optional<T> &Value) {
  return Value ? Json(*Value) : Json();
}

/// The ways to divide the peak. Each has a title, and parts with their bytes.
static Json splitsOf(const PoolSummary &Summary) {
  using Parts = std::vector<std::pair<std::string_view, uint64_t>>;
  Parts Roles, Modules;
  for (size_t I = 0; I < Summary.Parts.size(); ++I)
    if (Summary.Parts[I])
      Roles.emplace_back(RoleNames[I], Summary.Parts[I]);
  for (const PoolSummary::ModuleShare &Each : Summary.Modules) {
    if (Modules.size() <= MaxModules)
      Modules.emplace_back(Modules.size() < MaxModules
                               ? std::string_view(Each.Name)
                               : "other modules",
                           0);
    Modules.back().second += Each.Bytes;
  }

  Json Splits = Json::array();
  for (const auto &[Title, Its] :
       {std::pair("By role", Roles), std::pair("By module", Modules)})
    if (Its.size() > 1)
      Splits.push_back({{"title", Title}, {"parts", Its}});
  return Splits;
}

/// Where steps end, by their numbers. A long run has only some.
static Json stepsOf(const Process &Owner) {
  const Trace &Run = Owner.Run;
  std::vector<uint64_t> Numbers, Events, Pauses;
  auto Add = [&](uint64_t Number, uint64_t Event, uint64_t PauseNanos) {
    if (Number <= (Numbers.empty() ? 0 : Numbers.back()))
      return;
    Numbers.push_back(Number);
    Events.push_back(Event);
    Pauses.push_back(PauseNanos / 1000);
  };

  for (const Checkpoint &Each : Run.Checkpoints)
    if (Each.Event < Run.FirstEvent)
      Add(Run.Done.MarkedSteps ? Each.MarkedSteps : Each.BackwardSteps,
          Each.Event, 0);
  const std::vector<Step> &Steps = Owner.LatestSteps;
  size_t Stride = Steps.size() / MaxSteps + 1;
  // Steps that were inferred from the latest events lack their true numbers.
  bool AreNumbered = Owner.StepsFrom != StepKind::Inferred || !Run.FirstEvent;
  for (size_t I = 0; AreNumbered && I < Steps.size(); ++I) {
    uint64_t Number = Owner.StepCount - Steps.size() + I + 1;
    if (Number % Stride && I + 1 < Steps.size())
      continue;
    size_t End = countLeading(Run.Events, [&](const format::Event &Each) {
      return Each.Nanos < Steps[I].EndNanos;
    });
    Add(Number, Run.FirstEvent + End,
        Stride == 1 ? Steps[I].CollectorNanos : 0);
  }
  return {{"numbers", Numbers}, {"events", Events}, {"pauses", Pauses}};
}

/// Differences are shorter than the values.
static void addPoints(const Course &Drawn, Json &View) {
  Json &Changes = View["points"], &Events = View["events"],
       &Micros = View["micros"];
  Course::Point Last = {};
  for (const Course::Point &Each : Drawn.Points) {
    Changes.push_back(Each.Change);
    Events.push_back(Each.Event - Last.Event);
    Micros.push_back(Each.Nanos / 1000 - Last.Nanos / 1000);
    Last = Each;
  }
}

namespace {

class PageData {
public:
  explicit PageData(const Report &Whole)
      : Whole(Whole), Groups(Whole.groups()) {}

  Json make();

private:
  Json entriesOf(const std::vector<FindingGroup> &Listed);
  Json views();
  Json viewOf(const Process &Owner, unsigned Pool, size_t MaxPoints);
  Json sitesOf(const Process &Owner, unsigned Pool, const Course &Drawn);
  Json marksOf(const Process &Owner, unsigned Pool, const Course &Drawn) const;

  const Report &Whole;
  std::vector<FindingGroup> Groups;
  StackTable Stacks;
};

} // namespace

Json PageData::entriesOf(const std::vector<FindingGroup> &Listed) {
  Json List = Json::array();
  for (const FindingGroup &Group : Listed) {
    auto [Owner, Found] = Group.front();
    List.push_back(
        {{"kind", nameOf(Found->Kind)},
         {"message", Found->Message},
         {"details", Found->IsNote ? Found->Notes : detailsOf(Group, Whole)},
         {"edit", Found->EditAt ? Json(Stacks.numberOf(*Owner, *Found->EditAt))
                                : Json()},
         {"frame", Stacks.lineOf(*Owner, Found->Stack)},
         {"node", Stacks.nodeOf(*Owner, Found->Stack)}});
  }
  return List;
}

/// Each has its stack, its line, its operator, and whether a finding is about
/// that line.
Json PageData::sitesOf(const Process &Owner, unsigned Pool,
                       const Course &Drawn) {
  std::set<size_t> FaultyLines;
  for (const Finding &Found : Owner.Findings)
    if (Found.Pool == Pool)
      FaultyLines.insert(Stacks.lineOf(Owner, Found.Stack));
  Json List = Json::array();
  for (format::SiteId Site : Drawn.Sites) {
    format::StackId Stack = Owner.Run.Sites[Site].Stack;
    size_t Line = Stacks.lineOf(Owner, Stack);
    List.push_back({Stacks.nodeOf(Owner, Stack), Line,
                    printable(Owner.Symbols.operatorName(Stack)),
                    FaultyLines.count(Line)});
  }
  return List;
}

/// Each is a finding's index, and the point where it was at its worst.
Json PageData::marksOf(const Process &Owner, unsigned Pool,
                       const Course &Drawn) const {
  std::map<size_t, size_t> Marks;
  for (size_t I = 0; I < Groups.size(); ++I)
    for (auto [Struck, Found] : Groups[I])
      if (Struck == &Owner && Found->Pool == Pool)
        Marks.emplace(I, Drawn.pointAt(Found->Nanos.value_or(UINT64_MAX)));
  return Marks;
}

Json PageData::viewOf(const Process &Owner, unsigned Pool, size_t MaxPoints) {
  const Trace &Run = Owner.Run;
  const PoolSummary &Summary = Owner.Summaries[Pool];
  Course Drawn = courseOf(Owner, Pool, MaxPoints);
  Json View = {{"title", Run.poolName(Pool) + " in " + Owner.label()},
               {"command", Run.commandLine()},
               {"peakBytes", Run.Pools[Pool].PeakBytes},
               {"peakPoint", Drawn.PeakPoint},
               {"floorBytes", orNull(Summary.Floor)},
               {"watchedBytes", Summary.WatchedPeak},
               {"watched", orNull(Drawn.Watched)},
               {"mappedBytes", Run.Pools[Pool].Kind == format::Memory::Cpu
                                   ? Run.MappedBytes
                                   : 0},
               {"splits", splitsOf(Summary)},
               {"isThinned", Drawn.IsThinned},
               {"steps", stepsOf(Owner)},
               {"marks", marksOf(Owner, Pool, Drawn)},
               {"sites", sitesOf(Owner, Pool, Drawn)},
               {"changes", Drawn.Changes}};
  addPoints(Drawn, View);
  return View;
}

Json PageData::views() {
  std::vector<std::pair<const Process *, unsigned>> Devices;
  for (const std::unique_ptr<Process> &Each : Whole.processes())
    if (!isQuietWorker(*Each, Whole))
      for (unsigned Pool = 0; Pool < Each->Run.Pools.size(); ++Pool)
        Devices.emplace_back(Each.get(), Pool);
  Json List = Json::array();
  for (auto [Owner, Pool] : Devices)
    List.push_back(
        viewOf(*Owner, Pool,
               std::max(PointsInPage / Devices.size(), LeastPointsInView)));
  return List;
}

Json PageData::make() {
  constexpr const char *Verdicts[] = {"clean", "findings", "incomplete"};
  Json Data = {{"verdict", Verdicts[static_cast<int>(Whole.verdict())]},
               {"summary", Whole.summary()},
               {"gaps", Whole.gaps()},
               {"processes", processTable(Whole)},
               {"findings", entriesOf(Groups)},
               {"remarks", entriesOf(Whole.noteGroups())},
               {"views", views()}};
  // These two know only of the frames that have been asked for.
  Data["stacks"] = Stacks.toJson();
  std::vector<std::string> Notes = collectorNotes(Whole);
  for (const std::string &Warning : Whole.warnings())
    Notes.push_back("Warning: " + Warning);
  Data["notes"] = Notes;
  return Data;
}

std::string trace::pageDataOf(const Report &Whole) {
  return PageData(Whole).make().dump(-1, ' ', false,
                                     Json::error_handler_t::replace);
}
