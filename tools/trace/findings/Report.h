//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Everything that is known about a run, ready to be written in any format.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_REPORT_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_REPORT_H

#include "tools/trace/findings/PoolSummary.h"
#include "tools/trace/findings/Suppressions.h"

namespace tensorlife::trace {

/// One step of a process's main loop.
struct Step {
  uint64_t BeginNanos, EndNanos;
  /// How long Python's collector paused it.
  uint64_t CollectorNanos;
};

/// One analysed trace. It stays in place, since Symbols refers to Run.
struct Process {
  Process(Trace Read, BinaryCache &Binaries, const FindingOptions &Options,
          const Suppressions &Known);
  Process(const Process &) = delete;

  /// As in "rank 1" and "pid 4711".
  std::string label() const;

  Trace Run;
  mutable Symbolizer Symbols;
  std::vector<Finding> Findings;
  /// What is worth knowing, and no fault.
  std::vector<Finding> Notes;
  /// By pool.
  std::vector<PoolSummary> Summaries;
  size_t SuppressedCount = 0;
  /// What the trace misses. With any of these, the process is not clean.
  std::vector<std::string> Gaps;

  std::optional<StepKind> StepsFrom;
  /// The steps within the latest events.
  std::vector<Step> LatestSteps;
  /// All of them, except that steps can be inferred only from those events.
  uint64_t StepCount = 0;
};

/// Findings of one kind at one line, in different processes or pools.
using FindingGroup = std::vector<std::pair<const Process *, const Finding *>>;

enum class Verdict { Clean = 0, Findings = 1, Incomplete = 2 };

class Report {
public:
  Report() = default;
  /// Reads and analyses the given trace files.
  Report(const std::vector<std::string> &Files, const FindingOptions &Options,
         const Suppressions &Known);

  void add(Trace Run, const FindingOptions &Options, const Suppressions &Known);
  /// Notes something unobserved that no trace tells of.
  void addGap(std::string Gap) { OwnGaps.push_back(std::move(Gap)); }

  /// By rank, then by start.
  const std::vector<std::unique_ptr<Process>> &processes() const {
    return Processes;
  }
  /// The gravest comes first, and so does the largest finding in each group.
  std::vector<FindingGroup> groups() const;
  /// The same for the notes.
  std::vector<FindingGroup> noteGroups() const;
  /// What went unobserved.
  std::vector<std::string> gaps() const;
  /// What makes the report less exact.
  std::set<std::string> warnings() const;
  size_t suppressedCount() const;
  Verdict verdict() const;
  /// The verdict in words.
  std::string summary() const;

private:
  std::vector<FindingGroup> group(std::vector<Finding> Process::*List) const;

  BinaryCache Binaries;
  std::vector<std::unique_ptr<Process>> Processes;
  std::vector<std::string> OwnGaps;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_REPORT_H
