//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the two formats that are JSON: our own, and Perfetto's.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Lines.h"
#include "tools/trace/formats/Formats.h"
#include "tools/trace/formats/Timeline.h"
#include "tools/trace/formats/Wording.h"
#include <nlohmann/json.hpp>

using namespace tensorlife;
using namespace tensorlife::trace;
using Json = nlohmann::ordered_json;

static void dump(const Json &Value, int Indent, std::ostream &Out) {
  Out << Value.dump(Indent, ' ', false, Json::error_handler_t::replace) << '\n';
}

static Json orNull(const std::string &Text) {
  return Text.empty() ? Json() : Json(Text);
}

static Json orNull(std::optional<uint64_t> Number) {
  return Number ? Json(*Number) : Json();
}

static Json toJson(const SourceFrame &Frame) {
  return {{"file", orNull(Frame.File)},
          {"line", Frame.File.empty() ? Json() : Json(Frame.Line)},
          {"function", orNull(Frame.Function)},
          {"module", orNull(Frame.Module)},
          {"address", Frame.Module.empty() ? Json() : Json(Frame.Address)}};
}

static Json toJson(const Finding &Found, const Process &Owner) {
  Json Stack = Json::array();
  for (const SourceFrame *Frame : Owner.Symbols.frames(Found.Stack))
    if (Frame->IsUser)
      Stack.push_back(toJson(*Frame));
  Json Value = {
      {"kind", nameOf(Found.Kind)},
      {"location", toJson(Owner.Symbols.line(Found.Stack))},
      {"device", Found.Pool ? Json(Owner.Run.poolName(*Found.Pool)) : Json()},
      {"bytes", Found.Bytes},
      {"message", Found.Message},
      {"notes", Found.Notes},
      {"stack", Stack},
      {"holder", orNull(Found.Holder)},
      {"change", Found.Cure ? Json(nameOf(*Found.Cure)) : Json()},
      {"edit", Found.EditAt ? toJson(*Found.EditAt) : Json()},
      {"saved_bytes", orNull(Found.SavedBytes)},
      {"saved_together_bytes", orNull(Found.SavedBytesTogether)}};
  if (Found.Kind == FindingKind::Growth)
    Value["bytes_per_step"] = Found.BytesPerStep;
  return Value;
}

/// The lines that hold a part of the peak, or else all others.
static Json linesToJson(const Process &Owner, unsigned Pool, bool AtPeak) {
  const Trace &Run = Owner.Run;
  auto Allocated = [&](format::SiteId Site) {
    return Run.Sites[Site].Pool == Pool ? Run.Sites[Site].AllocatedBytes : 0;
  };
  std::multimap<uint64_t, Json, std::greater<>> Lines;
  for (const LineTotal &Line : totalsByLine(Run, Owner.Symbols, Allocated)) {
    uint64_t Bytes = 0;
    for (format::SiteId Site : Line.Sites)
      Bytes += Run.bytesAtPeak(Site);
    if ((Bytes != 0) != AtPeak)
      continue;
    std::string Operator(Owner.Symbols.operatorName(Line.Stack));
    Lines.emplace(Bytes,
                  Json{{"location", toJson(Owner.Symbols.line(Line.Stack))},
                       {"bytes", Bytes},
                       {"operator", orNull(Operator)},
                       {"allocated_bytes", Line.Bytes}});
  }
  Json Sorted = Json::array();
  for (auto &Entry : Lines)
    Sorted.push_back(std::move(Entry.second));
  return Sorted;
}

static Json poolToJson(const Process &Owner, unsigned Pool) {
  const PoolSummary &Summary = Owner.Summaries[Pool];
  Json Parts, Modules = Json::array();
  for (size_t Part = 0; Part < Summary.Parts.size(); ++Part) {
    std::string Name(RoleNames[Part]);
    for (char &Letter : Name)
      if (Letter == ' ')
        Letter = '_';
    Parts[Name] = Summary.Parts[Part];
  }
  for (const PoolSummary::ModuleShare &Each : Summary.Modules)
    Modules.push_back({{"module", Each.Name}, {"bytes", Each.Bytes}});
  return {{"device", Owner.Run.poolName(Pool)},
          {"peak_bytes", Owner.Run.Pools[Pool].PeakBytes},
          {"live_bytes", Owner.Run.Pools[Pool].LiveBytes},
          {"watched_peak_bytes",
           Summary.Floor ? Json(Summary.WatchedPeak) : Json()},
          {"floor_bytes", orNull(Summary.Floor)},
          {"peak_without_search_bytes", orNull(Summary.PeakWithoutSearch)},
          {"parts_at_peak", Parts},
          {"modules_at_peak", Modules},
          {"lines_at_peak", linesToJson(Owner, Pool, /*AtPeak=*/true)},
          {"other_lines", linesToJson(Owner, Pool, /*AtPeak=*/false)}};
}

static Json toJson(const Process &Owner) {
  const Trace &Run = Owner.Run;
  Json Devices = Json::array(), Findings = Json::array(), Notes = Json::array(),
       Pauses = Json::array(), Collector;
  for (unsigned Pool = 0; Pool < Run.Pools.size(); ++Pool)
    Devices.push_back(poolToJson(Owner, Pool));
  for (const Finding &Found : Owner.Findings)
    Findings.push_back(toJson(Found, Owner));
  for (const Finding &Found : Owner.Notes)
    Notes.push_back(toJson(Found, Owner));
  if (Run.has(format::WatchesCollector) || Run.Done.Collections) {
    for (const Step &Each : Owner.LatestSteps)
      Pauses.push_back(Each.CollectorNanos);
    Collector = {{"collections", Run.Done.Collections},
                 {"nanoseconds", Run.Done.CollectorNanos},
                 {"nanoseconds_by_step", Pauses}};
  }
  return {
      {"trace", Run.Path},
      {"host", Run.host()},
      {"pid", Run.Id.Pid},
      {"rank", Run.Id.Rank < 0 ? Json() : Json(Run.Id.Rank)},
      {"forked_from", Run.Id.ForkedFrom ? Json(Run.Id.ForkedFrom) : Json()},
      {"command", Run.commandLine()},
      {"ended", Run.Done.Ending != format::State::Open},
      {"events", Run.Done.EventCount},
      {"events_kept", Run.Events.size()},
      {"steps", Owner.StepCount},
      {"steps_from", Owner.StepsFrom ? Json(nameOf(*Owner.StepsFrom)) : Json()},
      {"collector", Collector},
      {"devices", Devices},
      {"mapped_bytes", Run.MappedBytes},
      {"findings", Findings},
      {"notes", Notes}};
}

void trace::writeJson(const Report &Whole, std::ostream &Out) {
  constexpr const char *Verdicts[] = {"clean", "findings", "incomplete"};
  Json Processes = Json::array();
  for (const std::unique_ptr<Process> &Each : Whole.processes())
    Processes.push_back(toJson(*Each));
  dump({{"version", JsonVersion},
        {"verdict", Verdicts[static_cast<int>(Whole.verdict())]},
        {"suppressed", Whole.suppressedCount()},
        {"gaps", Whole.gaps()},
        {"warnings", Whole.warnings()},
        {"processes", Processes}},
       2, Out);
}

/// \p Number stands in for the process's own, which two hosts may share.
static void appendTraceEvents(const Process &Owner, size_t Number,
                              uint64_t StartNanos, Json &Events) {
  enum Track { StepTrack = 1, CollectorTrack, FindingTrack };
  auto Add = [&](const char *Phase, int Track, const std::string &Name,
                 uint64_t Nanos, Json Arguments) -> Json & {
    return Events.emplace_back(Json{{"ph", Phase},
                                    {"pid", Number},
                                    {"tid", Number * 4 + Track},
                                    {"name", Name},
                                    {"ts", double(StartNanos + Nanos) / 1e3},
                                    {"args", std::move(Arguments)}});
  };
  const Trace &Run = Owner.Run;
  Add("M", 0, "process_name", 0,
      {{"name", Owner.label() + " on " + Run.host()}});
  Add("M", StepTrack, "thread_name", 0, {{"name", "steps"}});
  Add("M", CollectorTrack, "thread_name", 0, {{"name", "Python's collector"}});
  Add("M", FindingTrack, "thread_name", 0, {{"name", "findings"}});

  for (unsigned Pool = 0; Pool < Run.Pools.size(); ++Pool) {
    Timeline Drawn = timelineOf(Owner, Pool);
    for (const Timeline::Point &Each : Drawn.Points) {
      Json Counters = {{"total", 0}};
      uint64_t Total = 0;
      for (size_t Band = 0; Band < Drawn.Bands.size(); ++Band) {
        Counters[Drawn.Bands[Band]] = Each.Bytes[Band];
        Total += Each.Bytes[Band];
      }
      Counters["total"] = Total;
      Add("C", 0, Run.poolName(Pool), Each.Nanos, std::move(Counters));
    }
  }

  // Durations that are rounded apart could make neighbours overlap.
  auto AddSlice = [&](int Track, const std::string &Name, uint64_t Begin,
                      uint64_t End) {
    Add("B", Track, Name, Begin, Json::object());
    Add("E", Track, Name, End, Json::object());
  };
  uint64_t StepNumber = Owner.StepCount - Owner.LatestSteps.size();
  for (const Step &Each : Owner.LatestSteps)
    AddSlice(StepTrack, "step " + std::to_string(++StepNumber), Each.BeginNanos,
             Each.EndNanos);
  for (const format::Event &Each : Run.Events)
    if (Each.Kind == format::EventKind::Collection)
      AddSlice(CollectorTrack, "collection",
               Each.Nanos - std::min(Each.Bytes, Each.Nanos), Each.Nanos);
  for (const Finding &Found : Owner.Findings)
    Add("i", FindingTrack,
        nameOf(Found.Kind) + " at " +
            Owner.Symbols.line(Found.Stack).location(),
        Found.Nanos.value_or(Run.Events.empty() ? 0 : Run.Events.back().Nanos),
        {{"message", Found.Message}})["s"] = "t";
}

void trace::writePerfetto(const Report &Whole, std::ostream &Out) {
  uint64_t Start = UINT64_MAX;
  for (const std::unique_ptr<Process> &Each : Whole.processes())
    Start = std::min(Start, Each->Run.Id.StartUnixNanos);
  Json Events = Json::array();
  size_t Number = 0;
  for (const std::unique_ptr<Process> &Each : Whole.processes())
    appendTraceEvents(*Each, ++Number, Each->Run.Id.StartUnixNanos - Start,
                      Events);
  dump({{"traceEvents", std::move(Events)}}, -1, Out);
}

/// A formatter may have been over the file since.
static std::string withoutBlanks(std::string_view Text) {
  std::string Dense;
  for (char Letter : Text)
    if (!isspace(static_cast<unsigned char>(Letter)))
      Dense += Letter;
  return Dense;
}

bool trace::startsLikeJson(std::string_view Start) {
  std::string Dense = withoutBlanks(Start);
  return startsWith(Dense, R"({"version":)") &&
         contains(Dense, R"(,"verdict":")") &&
         contains(Dense, R"(","suppressed":)") &&
         contains(Dense, R"(,"gaps":[)");
}

bool trace::startsLikePerfetto(std::string_view Start) {
  std::string Dense = withoutBlanks(Start);
  return Dense == R"({"traceEvents":[]})" ||
         startsWith(Dense, R"({"traceEvents":[{"ph":"M","pid":1,"tid":4,)");
}
