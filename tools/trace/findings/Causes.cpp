//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Works out why each site's blocks stay, and when they would go after a
/// change.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Causes.h"
#include "tools/trace/findings/Replacement.h"
#include "tools/trace/findings/SummedLosses.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

/// So many steps in a row tell a habit from a coincidence.
constexpr size_t ManySteps = 4;
/// How many lines below a replacement the old block may go.
constexpr unsigned ReplacementSlack = 3;

namespace {

class CauseFinder : FinderContext {
public:
  CauseFinder(const FinderContext &Context, const Holders &Keepers,
              const std::vector<SiteGrowth> &Growths)
      : FinderContext(Context), Keepers(Keepers), Growths(Growths) {}

  Causes run();

private:
  using Ticks = std::vector<Tick>;

  template <typename Predicate>
  size_t countLives(SiteId Site, Predicate Matches) const {
    size_t Count = 0;
    for (Tick Life : Uses.livesOf(Site))
      Count += bool(Matches(Life));
    return Count;
  }
  template <typename Predicate>
  bool mostly(SiteId Site, Predicate Matches) const {
    return 2 * countLives(Site, Matches) > Uses.livesOf(Site).size();
  }

  size_t mostAtOnce(SiteId Site) const;
  Ticks findLateUses(SiteId Site) const;
  bool isConcatenated(SiteId Site) const;
  bool isRegrown(SiteId Site) const;
  bool isCarried(SiteId Site) const;
  bool isTrained(SiteId Site) const;
  Reason reasonOfGraph(SiteId Site) const;
  bool goesInBulk(Tick Life) const;
  std::optional<Tick> replacementOf(Tick Old, bool IsPile);
  bool isInCycle(Tick Life) const;
  bool isAutogradsOwn(Tick Life) const;

  std::string keyOf(SiteId Site, Reason Why);
  Cause &causeOf(SiteId Site, Reason Why);
  Cause &causeOf(unsigned Pool, Reason Why, const std::string &Key);
  void addSite(SiteId Site);
  void addRegrown(SiteId Site);

  const Holders &Keepers;
  const std::vector<SiteGrowth> &Growths;
  std::map<std::tuple<unsigned, Reason, std::string>, Cause> ByKey;
  std::map<std::pair<SiteId, Reason>, Cause *> BySite;
  std::map<std::tuple<SiteId, SiteId, format::StackId>, bool> Replacements;
  std::vector<bool> IsSummed;
  std::vector<SiteId> LiveStores;
};

} // namespace

size_t CauseFinder::mostAtOnce(SiteId Site) const {
  std::multiset<Tick> Ends;
  size_t Most = 0;
  for (Tick Life : Uses.livesOf(Site)) {
    Ends.erase(Ends.begin(), Ends.upper_bound(Life));
    Ends.insert(Uses.endOf(Life));
    Most = std::max(Most, Ends.size());
  }
  return Most;
}

/// The last uses that came after much of the site's store had been added. It is
/// empty unless there are enough of them to call it a store that is read again.
CauseFinder::Ticks CauseFinder::findLateUses(SiteId Site) const {
  constexpr size_t Share = 10, ManyInherited = 64;
  const Ticks &All = Uses.livesOf(Site);
  size_t Lag = std::max<size_t>(2, mostAtOnce(Site) / 4), Inherited = 0;
  Ticks Late;
  for (size_t I = 0; I < All.size(); ++I) {
    const format::Life &Its = Uses[All[I]];
    if (Its.Flags & format::Exposed) {
      Late.push_back(Uses.endOf(All[I]));
    } else if (Uses.isInherited(All[I])) {
      if (Its.Uses && !(Its.Flags & format::Saved)) {
        Late.push_back(Uses.usedUntil(All[I]));
        ++Inherited;
      }
    } else if (I + Lag < All.size() && Uses.usedUntil(All[I]) > All[I + Lag]) {
      Late.push_back(Uses.usedUntil(All[I]));
    }
  }
  if (Late.size() * Share < All.size() && Inherited < ManyInherited)
    return {};
  sortBy(Late, [](Tick Each) { return Each; });
  return Late;
}

/// Joining a long run's results raises the peak, and so opens a window just too
/// late to see them read.
bool CauseFinder::isConcatenated(SiteId Site) const {
  for (Tick Life = 0; Life < Uses.size() && Uses.isInherited(Life); ++Life)
    if (Uses[Life].Bytes >= Growths[Site].Bytes &&
        callsOperator(Symbols, Run.Sites[Uses[Life].Site].Stack,
                      {"cat", "concat", "stack", "vstack"}))
      return true;
  return false;
}

bool CauseFinder::isRegrown(SiteId Site) const {
  return mostly(Site, [&](Tick Life) {
    return Uses[Life].Uses == 1 && !Uses.isOffLimits(Life) &&
           Uses.usedUntil(Life) == Uses.successorOf(Life) + 1;
  });
}

bool CauseFinder::isCarried(SiteId Site) const {
  const Ticks &All = Uses.livesOf(Site);
  auto Oldest = std::find_if(All.begin(), All.end(), [&](Tick Life) {
    return Uses[Life].Passes >= ManySteps && Uses.isHeldByGraph(Life);
  });
  if (Oldest == All.end())
    return false;
  // Several backward calls through one graph are no chain.
  std::set<uint32_t> Steps;
  for (auto Life = Oldest; Life != All.end() && *Life < Uses.usedUntil(*Oldest);
       ++Life)
    Steps.insert(Uses[*Life].Backwards);
  return Steps.size() >= ManySteps;
}

/// Whether the site's graphs are those of training steps.
bool CauseFinder::isTrained(SiteId Site) const {
  if (countLives(Site, [&](Tick Life) { return Uses[Life].Passes; }))
    return true;
  // A side branch is never unpacked either, but it comes once a step.
  std::set<uint32_t> Steps;
  for (Tick Life : Uses.livesOf(Site))
    Steps.insert(Uses[Life].Backwards);
  return Steps.size() >= ManySteps && mostly(Site, [&](Tick Life) {
           return Uses.endOf(Life) >= Uses.afterBackward(Life);
         });
}

Reason CauseFinder::reasonOfGraph(SiteId Site) const {
  return isCarried(Site)   ? Reason::GraphCarried
         : isTrained(Site) ? Reason::GraphKept
                           : Reason::NoBackward;
}

/// Whether another block of its site goes at the same time and place.
bool CauseFinder::goesInBulk(Tick Life) const {
  const Ticks &All = Uses.livesOf(Uses[Life].Site);
  size_t Own = countLeading(All, [&](Tick Other) { return Other < Life; });
  return anyOf(std::array{Own - 1, Own + 1}, [&](size_t Other) {
    return Other < All.size() && Uses[All[Other]].End == Uses[Life].End &&
           Uses[All[Other]].FreeStack == Uses[Life].FreeStack;
  });
}

std::optional<Tick> CauseFinder::replacementOf(Tick Old, bool IsPile) {
  const format::Life &Its = Uses[Old];
  if (!Its.FreeStack || goesInBulk(Old))
    return std::nullopt;
  Tick Next = Uses.successorOf(Old), End = Uses.endOf(Old);
  Tick New = Next < End && !IsPile ? Next : End - 1;
  if (New < Uses.neededUntil(Old) || Uses.poolOf(New) != Uses.poolOf(Old))
    return std::nullopt;
  SiteId Site = Uses[New].Site;
  auto [Entry, IsNew] =
      Replacements.try_emplace({Its.Site, Site, Its.FreeStack});
  if (IsNew)
    // Each batch replaces the one before, in any loop.
    Entry->second = Purposes.of(Site) != Role::Inputs &&
                    isReplacement(Run, Symbols, Its.Site, Site, Its.FreeStack,
                                  ReplacementSlack);
  return Entry->second ? std::optional(New) : std::nullopt;
}

bool CauseFinder::isInCycle(Tick Life) const {
  return (Uses[Life].Flags & format::Collected) ||
         Keepers.of(Uses[Life].Site).How == format::Hold::InCycle;
}

/// When backward lets go of what it works with is not up to the program.
bool CauseFinder::isAutogradsOwn(Tick Life) const {
  const format::Life &Its = Uses[Life];
  return (Its.Flags & format::FreedInBackward) &&
         Uses.endOf(Life) <= Uses.afterBackward(Uses.usedUntil(Life) - 1) &&
         (Its.Passes || (Run.Sites[Its.Site].Flags & format::MadeInBackward));
}

/// Sites with the same reason and key have one cause.
std::string CauseFinder::keyOf(SiteId Site, Reason Why) {
  const Holder &Keeper = Keepers.of(Site);
  format::StackId Stack = Run.Sites[Site].Stack;
  const Ticks &All = Uses.livesOf(Site);
  format::Life Typical =
      All.empty() ? format::Life() : Uses[All[All.size() / 2]];
  if (Why == Reason::NoBackward) {
    // A batch belongs with the model that it is given to.
    const SourceFrame &Caller = callerOfModel(
        Symbols, Purposes.of(Site) == Role::Inputs ? Typical.UseStack : Stack);
    return Caller.File + ':' + Caller.Function;
  }
  if (Why == Reason::InCycle || Why == Reason::GraphInGradient ||
      Why == Reason::GraphCarried)
    return "";
  if (!Keeper.Name.empty() && (!Keeper.HasOne || Why == Reason::GraphKept))
    return Keeper.container();
  // The parts of a graph go at one line, wherever they came from.
  return Symbols.line(Typical.FreeStack).location() +
         (Why == Reason::GraphKept ? "" : Symbols.line(Stack).location());
}

Cause &CauseFinder::causeOf(unsigned Pool, Reason Why, const std::string &Key) {
  return ByKey.try_emplace({Pool, Why, Key}, Cause{Why, Pool, {}, {}})
      .first->second;
}

Cause &CauseFinder::causeOf(SiteId Site, Reason Why) {
  Cause *&Known = BySite[{Site, Why}];
  if (!Known)
    Known = &causeOf(Run.Sites[Site].Pool, Why, keyOf(Site, Why));
  return *Known;
}

void CauseFinder::addRegrown(SiteId Site) {
  Cause &Found = causeOf(Site, Reason::Regrown);
  Found.Growing.push_back(Site);
  for (Tick Life : Uses.livesOf(Site))
    Found.Releases.push_back({Life, Life});
}

void CauseFinder::addSite(SiteId Site) {
  const Ticks &All = Uses.livesOf(Site);
  bool Grows = Growths[Site].Bytes;
  if (Grows && Growths[Site].IsOneBlock && !All.empty()) {
    // Otherwise it only follows the size of the batch.
    Grows = false;
    if (callsOperator(Symbols, Run.Sites[Site].Stack,
                      {"cat", "concat", "vstack"})) {
      if (isRegrown(Site))
        return addRegrown(Site);
      LiveStores.push_back(Site);
    }
  }

  Reason OfGraph = reasonOfGraph(Site);
  Ticks LateUses =
      OfGraph == Reason::GraphCarried ? Ticks() : findLateUses(Site);
  bool IsViewed = mostly(Site, [&](Tick Life) {
    return Uses[Life].LastWholeUse < Uses.usedUntil(Life) &&
           Uses.successorOf(Life) < Uses.usedUntil(Life) &&
           !Uses.isInherited(Life);
  });
  if (Grows && !IsViewed && (!LateUses.empty() || isConcatenated(Site))) {
    LiveStores.push_back(Site);
    Grows = false;
  }
  // After any change, a variable still has the newest block until the next.
  bool IsBound = Keepers.isBound(Site) || Purposes.of(Site) == Role::Inputs;
  bool IsPile = mostAtOnce(Site) > 2;
  bool IsOrphan = Run.GraphInGradients &&
                  Keepers.of(Site).Bytes < Run.Sites[Site].LiveBytes / 2 &&
                  IsPile;

  Cause *Main = nullptr;
  std::map<Cause *, uint64_t> Durations;
  for (Tick Life : All) {
    if (Uses.isOffLimits(Life) || IsSummed[Life] || isAutogradsOwn(Life))
      continue;
    Tick End = Uses.endOf(Life), Needed = Uses.neededUntil(Life);
    Tick At = Grows ? Uses.usedUntil(Life) : Needed;
    Reason Why = Reason::Stored;
    if (IsOrphan && Uses[Life].End == format::Never) {
      Why = Reason::GraphInGradient;
    } else if (isInCycle(Life)) {
      Why = Reason::InCycle;
    } else if (Uses.isHeldByGraph(Life)) {
      Why = OfGraph;
      if (Why == Reason::GraphCarried)
        Needed = At = Uses.afterBackward(Life);
    } else if (IsViewed && At == Uses.usedUntil(Life)) {
      Why = Reason::Viewed;
      Needed = At = std::min(Uses[Life].LastWholeUse, At);
    } else if (std::optional<Tick> New = replacementOf(Life, IsPile)) {
      format::StackId Stack = Run.Sites[Uses[*New].Site].Stack;
      causeOf(Uses.poolOf(Life), Reason::Replaced,
              Symbols.line(Stack).location())
          .Releases.push_back({Life, *New});
      continue;
    } else if (size_t Late = countLeading(
                   LateUses, [&](Tick Use) { return Use <= End; })) {
      // No program can drop just the entries that it will not happen to read.
      At = std::max(At, LateUses[Late - 1]);
    }
    bool IsOneOfMany = Why != Reason::Stored || (IsPile && LateUses.empty());
    if (IsBound && IsOneOfMany)
      At = std::max(At, Uses.successorOf(Life) + 1);
    if (At >= End)
      continue;

    Cause &Found = causeOf(Site, Why);
    Found.Releases.push_back({Life, At});
    Found.IsPresumed |= At < Needed;
    if ((Durations[&Found] += End - At) > Durations[Main])
      Main = &Found;
  }
  if (Grows)
    (Main ? *Main : causeOf(Site, Reason::Stored)).Growing.push_back(Site);
}

Causes CauseFinder::run() {
  IsSummed.resize(Uses.size());
  for (const Release &Each : findSummedLosses(Uses)) {
    IsSummed[Each.Life] = true;
    causeOf(Uses.poolOf(Each.Life), Reason::SummedLoss, "")
        .Releases.push_back(Each);
  }
  for (SiteId Site = 0; Site < Run.Sites.size(); ++Site)
    if (!isKept(Site) && (Growths[Site].Bytes || !Uses.livesOf(Site).empty()))
      addSite(Site);

  Causes Found = {{}, std::move(LiveStores)};
  for (auto &[Key, Each] : ByKey)
    Found.All.push_back(std::move(Each));
  return Found;
}

Causes trace::findCauses(const FinderContext &Context, const Holders &Keepers,
                         const std::vector<SiteGrowth> &Growths) {
  return CauseFinder(Context, Keepers, Growths).run();
}
