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

  struct SiteFacts {
    /// The reason for those of its blocks that a graph holds.
    Reason OfGraph;
    bool IsPile, IsViewed, IsReadAgain;
    /// Whether it grows, and is not read again.
    bool Grows;
    /// Whether a variable has its newest block until the next, after any
    /// change.
    bool IsBound;
    /// Whether it is never freed, and no variable leads to it.
    bool IsOrphan;
    std::map<Tick, Tick> WholeStores;
  };

  Ticks fullest(SiteId Site) const;
  bool isReadAgain(const Ticks &Store) const;
  std::map<Tick, Tick> findWholeStores(SiteId Site, size_t Size) const;
  bool isViewed(Tick Life) const;
  bool isFilledForKernels(const Ticks &Store) const;
  bool isFailedForward(const Ticks &Store) const;
  bool isConcatenated(SiteId Site) const;
  bool isRegrown(SiteId Site) const;
  bool isCarried(SiteId Site) const;
  bool isTrained(SiteId Site) const;
  Reason reasonOfGraph(SiteId Site) const;
  bool goesInBulk(Tick Life) const;
  std::optional<Tick> replacementOf(Tick Old, bool IsPile);
  bool isBatch(Tick Life) const;
  bool isInCycle(Tick Life) const;
  bool isAutogradsOwn(Tick Life) const;

  SiteFacts study(SiteId Site) const;
  std::pair<Reason, Tick> explain(Tick Life, const SiteFacts &Facts);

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
  /// For each tick, the first from then on whose block is no model's state.
  Ticks NextWork;
  std::vector<SiteId> LiveStores;
};

} // namespace

template <typename Predicate>
static bool mostOf(const std::vector<Tick> &Lives, Predicate Matches) {
  size_t Count = 0;
  for (Tick Life : Lives)
    Count += Matches(Life);
  return 2 * Count > Lives.size();
}

/// The site's lives at the moment when it has the most.
CauseFinder::Ticks CauseFinder::fullest(SiteId Site) const {
  std::multiset<Tick> Ends;
  size_t Most = 0;
  Tick Moment = 0;
  for (Tick Life : Uses.livesOf(Site)) {
    Ends.erase(Ends.begin(), Ends.upper_bound(Life));
    Ends.insert(Uses.endOf(Life));
    if (Ends.size() > Most) {
      Most = Ends.size();
      Moment = Life;
    }
  }
  Ticks Store;
  for (Tick Life : Uses.livesOf(Site))
    if (Life <= Moment && Moment < Uses.endOf(Life))
      Store.push_back(Life);
  return Store;
}

/// Whether a fair part of a store is used after much more has been added.
bool CauseFinder::isReadAgain(const Ticks &Store) const {
  constexpr size_t Share = 10, ManyInherited = 64;
  size_t Lag = std::max<size_t>(2, Store.size() / 4), Late = 0, Inherited = 0;
  for (size_t I = 0; I < Store.size(); ++I) {
    const format::Life &Its = Uses[Store[I]];
    if (Its.Flags & format::Exposed)
      ++Late;
    else if (Uses.isInherited(Store[I]))
      Inherited += Its.Uses && !(Its.Flags & format::Saved);
    else
      Late +=
          I + Lag < Store.size() && Uses.usedUntil(Store[I]) > Store[I + Lag];
  }
  // A window sees few of the reads of a large replay buffer.
  return (Late + Inherited) * Share > Store.size() ||
         Inherited >= ManyInherited;
}

/// No program can drop just the entries that it will not happen to read. So a
/// store that is read again can go only as a whole. This maps the ends of such
/// stores to their last uses.
std::map<Tick, Tick> CauseFinder::findWholeStores(SiteId Site,
                                                  size_t Size) const {
  std::map<Tick, std::pair<size_t, Tick>> ByEnd;
  for (Tick Life : Uses.livesOf(Site)) {
    auto &[Count, LastUse] = ByEnd[Uses.endOf(Life)];
    ++Count;
    LastUse = std::max(LastUse, Uses.neededUntil(Life));
  }
  std::map<Tick, Tick> Stores;
  for (auto [End, Group] : ByEnd)
    if (4 * Group.first >= Size)
      Stores[End] = Group.second;
  return Stores;
}

/// Whether only small views of it were used while it waited in a store.
bool CauseFinder::isViewed(Tick Life) const {
  return std::max(Uses[Life].LastWholeUse, Uses.successorOf(Life)) <
             Uses.usedUntil(Life) &&
         !Uses.isInherited(Life);
}

/// Whether the blocks may be the layers of one call of a model, which ran out
/// of memory before it could be differentiated.
bool CauseFinder::isFailedForward(const Ticks &Store) const {
  if (Store.empty() || !(Uses[Store.back()].Flags & format::Doubtful) ||
      !Uses.isHeldByGraph(Store.back()))
    return false;
  for (Tick Life = Store.front(); Life <= Store.back(); ++Life)
    if (!Loops.isInModel(Uses[Life].Site))
      return false;
  return true;
}

/// Whether code that reads unseen went on for more than two of the store's
/// steps after it was full.
bool CauseFinder::isFilledForKernels(const Ticks &Store) const {
  if (Store.empty() || Uses.isHeldByGraph(Store.back()))
    return false;
  size_t Full = Uses.countBlindBefore(Store.back());
  size_t During = Full - Uses.countBlindBefore(Store.front());
  size_t After = Uses.countBlindBefore(Uses.endOf(Store.front())) - Full;
  return After * Store.size() > 2 * During;
}

/// Joining a long run's results raises the peak, and so opens a window just too
/// late to see them read.
bool CauseFinder::isConcatenated(SiteId Site) const {
  for (Tick Life = 0;
       Growths[Site].Bytes && Life < Uses.size() && Uses.isInherited(Life);
       ++Life)
    if (Uses[Life].Bytes >= Growths[Site].Bytes &&
        callsOperator(Symbols, Run.Sites[Uses[Life].Site].Stack,
                      {"cat", "concat", "stack", "vstack"}))
      return true;
  return false;
}

bool CauseFinder::isRegrown(SiteId Site) const {
  // If the whole is more than reduced in the end, it is the program's result.
  const Ticks &All = Uses.livesOf(Site);
  return !Uses.isOffLimits(All.back()) &&
         callsOperator(Symbols, Uses[All.back()].UseStack,
                       {"amax", "amin", "argmax", "argmin", "log_softmax",
                        "max", "mean", "min", "softmax", "sum", "topk"}) &&
         mostOf(All, [&](Tick Life) {
           return Uses[Life].Uses == 1 && !Uses.isOffLimits(Life) &&
                  Uses.usedUntil(Life) == Uses.successorOf(Life) + 1;
         });
}

bool CauseFinder::isCarried(SiteId Site) const {
  const Ticks &All = Uses.livesOf(Site);
  auto Oldest = All.begin();
  while (Oldest != All.end() &&
         (Uses[*Oldest].Passes < ManySteps || !Uses.isHeldByGraph(*Oldest)))
    ++Oldest;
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
  Ticks InGraphs;
  std::set<uint32_t> Steps;
  for (Tick Life : Uses.livesOf(Site)) {
    if (Uses[Life].Passes)
      return true;
    if (Uses.isHeldByGraph(Life)) {
      InGraphs.push_back(Life);
      Steps.insert(Uses[Life].Backwards);
    }
  }
  // A side branch is never unpacked either, but it comes once a step.
  return Steps.size() >= ManySteps && mostOf(InGraphs, [&](Tick Life) {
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
    Entry->second =
        !isBatch(New) && isReplacement(Run, Symbols, Its.Site, Site,
                                       Its.FreeStack, ReplacementSlack);
  return Entry->second ? std::optional(New) : std::nullopt;
}

/// Each batch replaces the one before, in any loop.
bool CauseFinder::isBatch(Tick Life) const {
  SiteId Site = Uses[Life].Site;
  format::StackId Stack = Run.Sites[Site].Stack;
  bool IsRandom = callsOperator(Symbols, Stack, {"rand", "randn", "randint"});
  if (Purposes.of(Site) == Role::Inputs)
    return IsRandom || callsOperator(Symbols, Stack, {"to", "_to_copy"});
  return IsRandom &&
         Uses[Uses.endOf(Life) - 1].Backwards > Uses[Life].Backwards;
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

CauseFinder::SiteFacts CauseFinder::study(SiteId Site) const {
  const Ticks Store = fullest(Site);
  SiteFacts Facts;
  Facts.OfGraph = reasonOfGraph(Site);
  Facts.IsPile = Store.size() > 2;
  Facts.IsViewed = mostOf(Store, [&](Tick Life) { return isViewed(Life); });
  Facts.IsReadAgain = Facts.OfGraph != Reason::GraphCarried &&
                      !Facts.IsViewed &&
                      (isReadAgain(Store) || isConcatenated(Site));
  if (Facts.IsReadAgain)
    Facts.WholeStores = findWholeStores(Site, Store.size());
  Facts.Grows = Growths[Site].Bytes && !Facts.IsReadAgain &&
                (!Growths[Site].IsOneBlock || Store.empty()) &&
                !Uses.areLayers(Store) && !isFailedForward(Store) &&
                !isFilledForKernels(Store);
  Facts.IsBound = Keepers.isBound(Site) || Purposes.of(Site) == Role::Inputs;
  Facts.IsOrphan = Run.GraphInGradients && Facts.IsPile &&
                   Keepers.of(Site).Bytes < Run.Sites[Site].LiveBytes / 2;
  return Facts;
}

/// Why a block stays, and when it would go after the change for that.
std::pair<Reason, Tick> CauseFinder::explain(Tick Life,
                                             const SiteFacts &Facts) {
  // What grows unread is taken for needless even where uses may go unseen.
  Tick At = Facts.Grows ? Uses.usedUntil(Life) : Uses.neededUntil(Life);
  if (Facts.IsOrphan && Uses[Life].End == format::Never)
    return {Reason::GraphInGradient, At};
  // Whatever owns a model is in use for as long as that is built or moved.
  if (isInCycle(Life))
    return {Reason::InCycle,
            isModelState(Purposes.of(Uses[Life].Site)) ? NextWork[At] : At};
  if (Uses.isHeldByGraph(Life))
    return {Facts.OfGraph, Facts.OfGraph == Reason::GraphCarried
                               ? Uses.afterBackward(Life)
                               : At};
  if (Facts.IsViewed && At == Uses.usedUntil(Life))
    return {Reason::Viewed, std::min(Uses[Life].LastWholeUse, At)};
  if (std::optional<Tick> New = replacementOf(Life, Facts.IsPile))
    return {Reason::Replaced, *New};
  if (!Facts.IsReadAgain)
    return {Reason::Stored, At};
  auto Whole = Facts.WholeStores.find(Uses.endOf(Life));
  return {Reason::Stored,
          Whole == Facts.WholeStores.end() ? Uses.endOf(Life) : Whole->second};
}

void CauseFinder::addSite(SiteId Site) {
  const Ticks &All = Uses.livesOf(Site);
  // Unless a concatenation makes it, such a block only follows the batch's
  // size.
  bool Regrows = Growths[Site].IsOneBlock && !All.empty() &&
                 callsOperator(Symbols, Run.Sites[Site].Stack,
                               {"cat", "concat", "vstack"});
  if (Regrows && isRegrown(Site))
    return addRegrown(Site);
  const SiteFacts Facts = study(Site);
  if (Regrows || (Growths[Site].Bytes && Facts.IsReadAgain))
    LiveStores.push_back(Site);

  Cause *Main = nullptr;
  std::map<Cause *, uint64_t> Durations;
  for (Tick Life : All) {
    if (Uses.isOffLimits(Life) || IsSummed[Life] || isAutogradsOwn(Life))
      continue;
    auto [Why, At] = explain(Life, Facts);
    if (Why == Reason::Replaced) {
      format::StackId Stack = Run.Sites[Uses[At].Site].Stack;
      causeOf(Uses.poolOf(Life), Why, Symbols.line(Stack).location())
          .Releases.push_back({Life, At});
      continue;
    }
    if (Facts.IsBound &&
        (Why != Reason::Stored || (Facts.IsPile && !Facts.IsReadAgain)))
      At = std::max(At, Uses.successorOf(Life) + 1);
    if (At >= Uses.endOf(Life))
      continue;

    Cause &Found = causeOf(Site, Why);
    Found.Releases.push_back({Life, At});
    Found.IsPresumed |=
        std::max(At, Uses.usedUntil(Life)) < Uses.neededUntil(Life);
    Durations[&Found] += Uses.endOf(Life) - At;
    if (Durations[&Found] > Durations[Main])
      Main = &Found;
  }
  if (Facts.Grows)
    (Main ? *Main : causeOf(Site, Reason::Stored)).Growing.push_back(Site);
}

Causes CauseFinder::run() {
  NextWork.assign(Uses.size() + 1, Uses.size());
  for (Tick Now = Uses.size(); Now--;)
    NextWork[Now] =
        isModelState(Purposes.of(Uses[Now].Site)) ? NextWork[Now + 1] : Now;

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
