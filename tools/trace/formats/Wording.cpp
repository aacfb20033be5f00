//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the text and the page both say.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/formats/Wording.h"
#include "tools/trace/Libraries.h"
#include "tools/trace/findings/Lines.h"

using namespace tensorlife;
using namespace tensorlife::trace;

constexpr size_t MaxCallers = 6, MaxListedProcesses = 8, MaxListedModules = 4;

static bool isRank(const Process &Each) {
  return Each.Run.Id.Rank >= 0 && !Each.Run.Id.ForkedFrom;
}

static std::string listProcesses(const std::vector<const Process *> &Listed) {
  std::string Text;
  for (size_t I = 0; I < std::min(Listed.size(), MaxListedProcesses); ++I)
    Text += (I ? ", " : "") + Listed[I]->label();
  if (Listed.size() > MaxListedProcesses)
    Text +=
        " and " + std::to_string(Listed.size() - MaxListedProcesses) + " more";
  return Text;
}

/// The innermost line of an installed package that \p Line calls, or null.
static const SourceFrame *packageFrame(const SourceStack &Stack,
                                       const SourceFrame &Line) {
  for (const SourceFrame *Frame : Stack) {
    if (Frame == &Line)
      break;
    if (isPackageSource(Frame->File))
      return Frame;
  }
  return nullptr;
}

std::vector<std::string> trace::detailsOf(const FindingGroup &Group,
                                          const Report &Whole) {
  auto [Owner, Found] = Group.front();
  const SourceFrame &Line = Owner->Symbols.line(Found->Stack);
  std::vector<std::string> Details;
  std::string_view Operator = Owner->Symbols.operatorName(Found->Stack);
  if (!Line.Function.empty() && !Found->IsNote)
    Details.push_back(
        "in " + printable(Line.Function) +
        (Operator.empty() ? "" : ", by the operator " + printable(Operator)));
  if (const SourceFrame *Inner =
          packageFrame(Owner->Symbols.frames(Found->Stack), Line))
    Details.push_back("inside " + describeFrame(*Inner));
  bool IsCaller = false;
  for (const SourceFrame *Frame : Owner->Symbols.frames(Found->Stack)) {
    if (IsCaller && Frame->IsUser && !Found->IsNote &&
        Details.size() <= MaxCallers)
      Details.push_back("called from " + describeFrame(*Frame));
    IsCaller |= Frame == &Line;
  }
  Details.insert(Details.end(), Found->Notes.begin(), Found->Notes.end());

  if (Whole.processes().size() > 1) {
    std::vector<const Process *> Struck, Spared;
    for (const std::unique_ptr<Process> &Each : Whole.processes()) {
      if (anyOf(Group,
                [&](const auto &Member) { return Member.first == Each.get(); }))
        Struck.push_back(Each.get());
      else if (isRank(*Each))
        Spared.push_back(Each.get());
    }
    Details.push_back(
        "seen in " + listProcesses(Struck) +
        (Spared.empty() ? "" : ", but not in " + listProcesses(Spared)));
  }
  return Details;
}

static std::vector<std::string> headlineOf(const Process &Owner, unsigned Pool,
                                           bool NamesProcess) {
  const Trace &Run = Owner.Run;
  const PoolSummary &Summary = Owner.Summaries[Pool];
  std::string First = "the peak on " + Run.poolName(Pool) + " is " +
                      formatBytes(Run.Pools[Pool].PeakBytes) +
                      (NamesProcess ? " in " + Owner.label() : "");
  if (Summary.Floor)
    First += (Run.hasAllLives() ? ", and the floor is "
                                : "; the watched steps reach " +
                                      formatBytes(Summary.WatchedPeak) +
                                      ", and their floor is ") +
             formatBytes(*Summary.Floor);
  std::vector<std::string> Lines = {First};
  if (Summary.Parts[size_t(Role::Other)] < Run.Pools[Pool].PeakBytes)
    Lines.push_back(describeSplit(Summary.Parts));

  std::string Modules;
  for (size_t I = 0; I < std::min(Summary.Modules.size(), MaxListedModules);
       ++I)
    Modules += (I ? ", " : "by module: ") + Summary.Modules[I].Name + ' ' +
               formatBytes(Summary.Modules[I].Bytes);
  if (!Modules.empty())
    Lines.push_back(Modules);
  if (Summary.PeakWithoutSearch)
    Lines.push_back("cuDNN's search for algorithms sets this peak, and can do "
                    "with less; savings count from the " +
                    formatBytes(*Summary.PeakWithoutSearch) + " without it");
  if (Run.MappedBytes && Run.Pools[Pool].Kind == format::Memory::Cpu)
    Lines.push_back("this leaves out " + formatBytes(Run.MappedBytes) +
                    " that is mapped from files, as weights may be");
  return Lines;
}

std::vector<std::vector<std::string>> trace::headlines(const Report &Whole) {
  std::map<std::string, std::pair<const Process *, unsigned>> Highest;
  auto PeakOf = [](const auto &Entry) {
    return Entry.first ? Entry.first->Run.Pools[Entry.second].PeakBytes : 0;
  };
  for (const std::unique_ptr<Process> &Each : Whole.processes()) {
    for (unsigned Pool = 0; Pool < Each->Run.Pools.size(); ++Pool) {
      auto &Entry = Highest[Each->Run.poolName(Pool)];
      if (Each->Run.Pools[Pool].PeakBytes > PeakOf(Entry) &&
          !isQuietWorker(*Each, Whole))
        Entry = {Each.get(), Pool};
    }
  }
  std::vector<std::vector<std::string>> All;
  for (const auto &[Name, Entry] : Highest)
    if (Entry.first)
      All.push_back(
          headlineOf(*Entry.first, Entry.second, Whole.processes().size() > 1));
  return All;
}

bool trace::isQuietWorker(const Process &Each, const Report &Whole) {
  return Each.Run.Id.ForkedFrom && Each.Findings.empty() &&
         !Each.Run.Done.BackwardSteps && Whole.processes().size() > 1;
}

std::string trace::nameOf(StepKind Kind) {
  return Kind == StepKind::Marked     ? "marked"
         : Kind == StepKind::Backward ? "backward"
                                      : "inferred";
}

std::vector<std::vector<std::string>> trace::processTable(const Report &Whole) {
  std::vector<std::vector<std::string>> Rows = {
      {"process", "host", "steps", "device", "peak", "growth a step",
       "findings", "state"}};
  size_t Workers = 0;
  uint64_t WorkerPeak = 0;
  for (const std::unique_ptr<Process> &Each : Whole.processes()) {
    const Trace &Run = Each->Run;
    bool IsQuiet = isQuietWorker(*Each, Whole);
    Workers += IsQuiet;
    for (unsigned Pool = 0; Pool < Run.Pools.size(); ++Pool) {
      if (IsQuiet) {
        WorkerPeak = std::max(WorkerPeak, Run.Pools[Pool].PeakBytes);
        continue;
      }
      uint64_t Growth = 0, Count = 0;
      for (const Finding &Found : Each->Findings) {
        Growth += Found.Pool == Pool ? Found.BytesPerStep : 0;
        Count += Found.Pool.value_or(0) == Pool;
      }
      std::string Steps = "-";
      if (Each->StepsFrom)
        Steps =
            std::to_string(Each->StepCount) +
            (Each->StepsFrom == StepKind::Inferred && Run.FirstEvent ? "+ "
                                                                     : " ") +
            nameOf(*Each->StepsFrom);
      Rows.push_back({Each->label(), Run.host(), Steps, Run.poolName(Pool),
                      formatBytes(Run.Pools[Pool].PeakBytes),
                      Growth ? formatBytes(Growth) : "-", std::to_string(Count),
                      Run.Done.Ending == format::State::Open
                          ? "running or killed"
                          : "ended"});
    }
  }
  if (Workers)
    Rows.push_back({formatCount(Workers, "forked worker"), "", "", "",
                    formatBytes(WorkerPeak), "-", "0", ""});
  return Rows;
}

std::vector<std::string> trace::collectorNotes(const Report &Whole) {
  std::vector<std::string> Notes;
  for (const std::unique_ptr<Process> &Each : Whole.processes()) {
    // The first step also holds the program's start.
    size_t Paused = 0, Count = 0;
    uint64_t Total = 0, Longest = 0;
    for (size_t I = 1; I < Each->LatestSteps.size(); ++I, ++Count) {
      uint64_t Nanos = Each->LatestSteps[I].CollectorNanos;
      Paused += Nanos != 0;
      Total += Nanos;
      Longest = std::max(Longest, Nanos);
    }
    if (Paused && !isQuietWorker(*Each, Whole))
      Notes.push_back("Python's collector paused " + std::to_string(Paused) +
                      " of the last " + formatCount(Count, "step") + " of " +
                      Each->label() + ", for " + formatDuration(Total) +
                      " in all and at most " + formatDuration(Longest) +
                      " in one");
  }
  return Notes;
}
