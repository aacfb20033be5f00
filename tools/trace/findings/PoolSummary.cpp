//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Measures a pool's floor, and splits its peak.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/PoolSummary.h"

using namespace tensorlife;
using namespace tensorlife::trace;

/// Replaces each part of a path that is a number by a star.
static std::string withoutIndices(std::string_view Path) {
  std::string Joined;
  for (size_t Begin = 0; Begin < Path.size();) {
    size_t End = std::min(Path.find('.', Begin), Path.size());
    bool IsIndex = Path.find_first_not_of("0123456789", Begin) >= End;
    Joined.append(Begin ? "." : "")
        .append(IsIndex ? "*" : Path.substr(Begin, End - Begin));
    Begin = End + 1;
  }
  return printable(Joined);
}

static std::vector<PoolSummary::ModuleShare>
splitByModule(const Trace &Run, const Usage &Uses, Roles &Purposes, Tick Now) {
  std::map<uint32_t, std::string> Names;
  for (const format::NameRecord &Each : Run.ModuleNames) {
    const std::string &Path = Run.Strings[Each.Name];
    // The last index stays, or a Sequential's layers would all be one.
    size_t Last = std::min(Path.rfind('.'), Path.size());
    Names[Each.Number] =
        withoutIndices(Path.substr(0, Last)) + printable(Path.substr(Last));
  }
  std::map<std::string, uint64_t> Sums;
  for (Tick Life = 0; Life < Uses.size(); ++Life)
    if ((Life <= Now || Uses.isInherited(Life)) && Uses.endOf(Life) > Now &&
        Uses.poolOf(Life) == Uses.poolOf(Now) &&
        Names.count(Uses[Life].Module) &&
        Purposes.of(Uses[Life].Site) != Role::Workspaces)
      Sums[Names[Uses[Life].Module]] += Uses[Life].Bytes;

  std::vector<PoolSummary::ModuleShare> Shares;
  Shares.reserve(Sums.size());
  for (const auto &[Name, Bytes] : Sums)
    Shares.push_back({Name, Bytes});
  sortBy(Shares, [](const auto &Each) { return ~Each.Bytes; });
  return Shares;
}

PoolSummary trace::summarizePool(const Trace &Run, const Usage &Uses,
                                 Roles &Purposes, unsigned Pool) {
  PoolSummary Summary;
  Summary.Parts = Purposes.split(
      Pool, [&](format::SiteId Site) { return Run.bytesAtPeak(Site); });
  Curve Live(Uses, Pool);
  if (!Live.top())
    return Summary;
  Summary.Modules = splitByModule(Run, Uses, Purposes, Live.topTick());
  if (uint64_t Top = (Live - Curve(Uses, Uses.releaseSearches(Pool))).top();
      Top < Live.top())
    Summary.PeakWithoutSearch = Top;

  // Scalars have no ticks, and may add a little to the peak.
  Summary.WatchedPeak =
      Run.hasAllLives() ? Run.Pools[Pool].PeakBytes : Live.top();
  Curve Needed = Live - Curve(Uses, Uses.releaseAll(Pool));
  Summary.Floor = Summary.WatchedPeak -
                  std::min(Live.top() - Needed.top(), Summary.WatchedPeak);
  return Summary;
}
