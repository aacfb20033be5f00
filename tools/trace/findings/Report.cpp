//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs the finders on each process, and reaches a verdict.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Report.h"
#include "tools/trace/MergeSites.h"
#include "tools/trace/findings/Finders.h"

using namespace tensorlife;
using namespace tensorlife::trace;

static std::vector<std::string> findGaps(const Trace &Run) {
  std::vector<std::string> Gaps;
  if (Run.Truncated)
    Gaps.push_back("the trace '" + printable(Run.Path) +
                   "' is truncated, and was read as far as it goes");
  if (Run.has(format::LostStacks))
    Gaps.emplace_back(
        "the trace had no room for all stacks; raise --trace-size");
  if (Run.has(format::LostBlocks))
    Gaps.emplace_back("the shim had no room to follow all blocks");

  bool SawCudaTensor = anyOf(Run.Sites, [&](const format::Site &Site) {
    return Site.From == format::Source::Tensor &&
           Run.Pools[Site.Pool].Kind == format::Memory::Cuda;
  });
  if (Run.has(format::BypassedCache))
    Gaps.emplace_back(
        "libtorch's CUDA allocator took memory without reporting its tensors, "
        "as it does when caching is switched off at run time; start the "
        "program with PYTORCH_NO_CUDA_MEMORY_CACHING=1 instead");
  else if (Run.has(format::SawSegments) && !SawCudaTensor && !Run.Truncated)
    Gaps.emplace_back(
        "libtorch's CUDA allocator took memory, but its blocks could not be "
        "hooked; this version of libtorch is not supported");
  // Backward cannot run without a tensor.
  bool SawTensor = anyOf(Run.Sites, [](const format::Site &Site) {
    return Site.From == format::Source::Tensor;
  });
  if (Run.Done.BackwardSteps && !SawTensor && !Run.Truncated)
    Gaps.emplace_back(
        "the program ran backward, but none of its tensors was seen; it may "
        "have an allocator of its own");
  return Gaps;
}

static std::vector<Step> timeSteps(const Trace &Run, const Loop &Main) {
  // A mark or a backward call ends its step. An inferred tick begins it.
  EventList Bounds = *Main.Ticks;
  if (Run.Events.empty() || Bounds.empty())
    return {};
  if (Main.Kind == StepKind::Inferred) {
    size_t Length = Bounds.size() > 1
                        ? Bounds.back() - Bounds[Bounds.size() - 2]
                        : SIZE_MAX / 2;
    Bounds.push_back(std::min(Bounds.back() + Length, Run.Events.size() - 1));
  } else {
    Bounds.insert(Bounds.begin(), 0);
  }

  std::vector<Step> Timed;
  for (size_t I = 1; I < Bounds.size(); ++I) {
    Step &Next = Timed.emplace_back(
        Step{Run.Events[Bounds[I - 1]].Nanos, Run.Events[Bounds[I]].Nanos, 0});
    for (size_t Event = Bounds[I - 1]; Event < Bounds[I]; ++Event)
      if (Run.Events[Event].Kind == format::EventKind::Collection)
        Next.CollectorNanos += Run.Events[Event].Bytes;
  }
  return Timed;
}

Process::Process(Trace Read, BinaryCache &Binaries,
                 const FindingOptions &Options, const Suppressions &Known)
    : Run(std::move(Read)), Symbols(Run, Binaries), Gaps(findGaps(Run)) {
  mergeSites(Run, Symbols);
  Steps Loops(Run, Symbols);
  Usage Uses(Run, Symbols);
  Roles Purposes(Run, Symbols);
  for (unsigned Pool = 0; Pool < Run.Pools.size(); ++Pool)
    Summaries.push_back(summarizePool(Run, Uses, Purposes, Pool));

  std::vector<Finding> All;
  for (auto *Find :
       {explainFailures, describeFaults, checkLimit, findWaste, findKeptNodes,
        findLeaks, findEscapes, findCycles, findOverlaps})
    Find({Run, Symbols, Loops, Uses, Purposes, Options, All});
  for (Finding &Found : All) {
    // The limit is about the whole run, whichever line holds the most.
    if (Found.Kind != FindingKind::Limit &&
        Known.hides(Found, Symbols.frames(Found.Stack)))
      SuppressedCount += !Found.IsNote;
    else if (Found.IsNote)
      Notes.push_back(std::move(Found));
    else if (Found.LacksLines)
      Gaps.push_back("there may be an " + nameOf(Found.Kind) + " at " +
                     Symbols.line(Found.Stack).location() +
                     "; it takes debug information (-g) to tell");
    else
      Findings.push_back(std::move(Found));
  }

  if (std::optional<Loop> Main = Loops.mainLoop()) {
    StepsFrom = Main->Kind;
    LatestSteps = timeSteps(Run, *Main);
    StepCount = Main->Kind == StepKind::Marked     ? Run.Done.MarkedSteps
                : Main->Kind == StepKind::Backward ? Run.Done.BackwardSteps
                                                   : Main->Ticks->size();
  }
}

std::string Process::label() const {
  std::string Pid = "pid " + std::to_string(Run.Id.Pid);
  if (Run.Id.Rank < 0)
    return Pid;
  std::string Rank = "rank " + std::to_string(Run.Id.Rank);
  return Run.Id.ForkedFrom ? Pid + " of " + Rank : Rank;
}

Report::Report(const std::vector<std::string> &Files,
               const FindingOptions &Options, const Suppressions &Known) {
  for (const std::string &File : Files) {
    if (Result<Trace> Run = readTrace(File))
      add(std::move(*Run), Options, Known);
    else
      addGap(Run.error().Message);
  }
}

void Report::add(Trace Run, const FindingOptions &Options,
                 const Suppressions &Known) {
  Processes.push_back(
      std::make_unique<Process>(std::move(Run), Binaries, Options, Known));
  sortBy(Processes, [](const std::unique_ptr<Process> &Each) {
    const format::Identity &Id = Each->Run.Id;
    return std::tuple(Id.ForkedFrom != 0, uint32_t(Id.Rank), Id.StartUnixNanos);
  });
}

std::vector<FindingGroup> Report::groups() const {
  return group(&Process::Findings);
}

std::vector<FindingGroup> Report::noteGroups() const {
  return group(&Process::Notes);
}

std::vector<FindingGroup>
Report::group(std::vector<Finding> Process::*List) const {
  std::map<std::tuple<FindingKind, std::string, std::optional<Change>>,
           FindingGroup>
      ByLine;
  for (const std::unique_ptr<Process> &Each : Processes)
    for (const Finding &Found : *Each.*List)
      ByLine[{Found.Kind, Each->Symbols.line(Found.Stack).location(),
              Found.Cure}]
          .emplace_back(Each.get(), &Found);

  std::vector<FindingGroup> Groups;
  for (auto &[Key, Group] : ByLine) {
    sortBy(Group, [](const auto &Member) { return ~Member.second->Bytes; });
    Groups.push_back(std::move(Group));
  }
  sortBy(Groups, [](const FindingGroup &Group) {
    // After the faults come the changes that take the most off the peak.
    const Finding &First = *Group.front().second;
    return std::tuple(std::min(First.Kind, FindingKind::Growth),
                      ~First.SavedBytes.value_or(0), First.Kind, ~First.Bytes);
  });
  return Groups;
}

std::vector<std::string> Report::gaps() const {
  std::vector<std::string> Gaps = OwnGaps;
  for (const std::unique_ptr<Process> &Each : Processes)
    for (const std::string &Gap : Each->Gaps)
      Gaps.push_back(Processes.size() > 1 ? Each->label() + ": " + Gap : Gap);
  if (Gaps.empty() &&
      allOf(Processes, [](auto &Each) { return Each->Run.Pools.empty(); }))
    Gaps.emplace_back(
        "no tensor or CUDA allocation was seen; the program may make none, "
        "link libtorch statically, or replace its allocator");
  return Gaps;
}

std::set<std::string> Report::warnings() const {
  std::set<std::string> Warnings;
  for (const std::unique_ptr<Process> &Each : Processes) {
    Warnings.merge(describeProbes(Each->Run, Each->Symbols));
    Warnings.insert(Each->Symbols.warnings().begin(),
                    Each->Symbols.warnings().end());
    if (Each->Run.has(format::UnknownLayout) ||
        (Each->Run.Watched.Number && Each->Run.Done.BackwardSteps &&
         !Each->Run.has(format::SeesUses)))
      Warnings.insert("this libtorch does not show which tensors its operators "
                      "use, so there is no floor, and only growth is judged");
    if (Each->Run.has(format::UnknownPython))
      Warnings.insert(
          "this build of Python is not supported, so no Python line is named");
  }
  return Warnings;
}

size_t Report::suppressedCount() const {
  size_t Count = 0;
  for (const std::unique_ptr<Process> &Each : Processes)
    Count += Each->SuppressedCount;
  return Count;
}

Verdict Report::verdict() const {
  if (anyOf(Processes, [](auto &Each) { return !Each->Findings.empty(); }))
    return Verdict::Findings;
  return gaps().empty() ? Verdict::Clean : Verdict::Incomplete;
}

std::string Report::summary() const {
  size_t Count = groups().size(), Suppressed = suppressedCount();
  std::string Text = Count            ? formatCount(Count, "finding")
                     : gaps().empty() ? "no findings"
                                      : "no verdict";
  if (anyOf(Processes, [](auto &Each) {
        return Each->Run.Done.Ending == format::State::Open &&
               !Each->Run.Id.ForkedFrom;
      }))
    Text += " so far";
  if (Suppressed)
    Text += ", " + std::to_string(Suppressed) + " suppressed";
  return gaps().empty() ? Text : Text + "; not all of the run was observed";
}
