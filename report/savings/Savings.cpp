//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads each process's trace, and replays it for each finding.
///
//===----------------------------------------------------------------------===//

#include "report/savings/Savings.h"
#include "report/savings/Sharing.h"
#include "report/savings/SiteIndex.h"
#include "tools/trace/findings/Report.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace tensorlife {

using namespace savings;

/// The sites whose blocks some repair frees, in one process.
using Explained = DenseSet<SiteId>;

static Error readTraces(ArrayRef<std::string> Paths, trace::Report &Run) {
  std::set<sys::fs::UniqueID> Seen;
  for (const std::string &Path : Paths) {
    const std::vector<std::string> Files = trace::findTraces(Path);
    if (Files.empty())
      return createStringError("there is no trace at '" +
                               trace::printable(Path) +
                               "'; 'tensorlife run --trace PATH' records one");
    for (const std::string &File : Files) {
      if (sys::fs::UniqueID Id;
          !sys::fs::getUniqueID(File, Id) && !Seen.insert(Id).second)
        continue;
      trace::Result<trace::Trace> Read = trace::readTrace(File);
      if (!Read)
        return createStringError(Read.error().Message);
      Run.add(std::move(*Read), {}, {});
    }
  }
  return Error::success();
}

static bool savesLess(const Saving &A, const Saving &B) {
  return std::tie(A.OffPeakTogetherBytes, A.OffPeakBytes, A.HeldBytes) <
         std::tie(B.OffPeakTogetherBytes, B.OffPeakBytes, B.HeldBytes);
}

static Explained replay(const trace::Process &Traced,
                        ArrayRef<const Report *> Findings, Savings &Result,
                        std::set<std::string> &Warnings) {
  const Replay Run(Traced.Run);
  SiteIndex Index(Traced.Run, Traced.Symbols);
  std::vector<Claim> Claims;
  for (const Report *Finding : Findings)
    Claims.push_back(Index.claimOf(*Finding));
  const JointRepairs Repairs(Run, Claims);

  Explained Freed;
  for (auto [Finding, Claimed, Best] : enumerate(Claims, Result.ByFinding)) {
    if (Claimed.Cure == Remedy::None || Claimed.Allocations.empty())
      continue;
    const EarlyFrees &Frees = Repairs.claimedBy(Finding);
    Best = Best.value_or(Saving());
    for (const unsigned Pool : Run.poolsOf(Frees)) {
      Saving InPool = Repairs.measure(Finding, Pool);
      for (const unsigned Partner : Repairs.partnersOf(Finding))
        InPool.SharedWith.push_back(Index.lineOf(*Findings[Partner]));
      Best = std::max(*Best, InPool, savesLess);
    }
    for (const Block *Each : make_first_range(Frees))
      Freed.insert(Each->Site);
    // In a run on the CPU this frees nothing, but it is about that growth.
    if (Claimed.Cure == Remedy::MoveToHost)
      Freed.insert(Claimed.Allocations.begin(), Claimed.Allocations.end());
  }

  Warnings.insert(Index.warnings().begin(), Index.warnings().end());
  if (Traced.Run.FirstEvent)
    Warnings.insert("the run outgrew its trace, so only its last part was "
                    "replayed; raise --trace-size or trace fewer steps");
  // Asking for a site's line tells of a binary without debug information.
  for (const format::Site &Site : Traced.Run.Sites)
    Traced.Symbols.line(Site.Stack);
  return Freed;
}

static UnexplainedGrowth describe(const trace::Process &Traced,
                                  const trace::Finding &Growth) {
  const trace::SourceFrame &At = Traced.Symbols.line(Growth.Stack);
  if (At.File.empty())
    return {At.location(), 0, Growth.Message, Growth.Bytes};
  return {trace::printable(At.File), At.Line, Growth.Message, Growth.Bytes};
}

Expected<Savings> measureSavings(ArrayRef<std::string> Traces,
                                 ArrayRef<const Report *> Findings) {
  trace::Report Run;
  if (Error E = readTraces(Traces, Run))
    return E;

  Savings Result;
  Result.ByFinding.resize(Findings.size());
  std::set<std::string> Warnings;
  DenseMap<const trace::Process *, Explained> Freed;
  for (const auto &Each : Run.processes())
    Freed[Each.get()] = replay(*Each, Findings, Result, Warnings);

  for (const trace::FindingGroup &Group : Run.groups()) {
    for (const auto &[Traced, Found] : Group) {
      // The site that grows the most speaks for its line.
      if (Found->Kind == trace::FindingKind::Growth &&
          !Freed[Traced].contains(Found->Sites.front())) {
        Result.Unexplained.push_back(describe(*Traced, *Found));
        break;
      }
    }
  }

  Warnings.merge(Run.warnings());
  Result.Warnings = Run.gaps();
  append_range(Result.Warnings, Warnings);
  return Result;
}

} // namespace tensorlife
