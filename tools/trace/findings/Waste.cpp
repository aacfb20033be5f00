//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Replays the watched window without each cause, and judges what that saves.
///
/// A correct program has needless memory too, mostly one variable that the next
/// step rebinds. So a share of the peak is a fault only with the right shape.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Waste.h"
#include "tools/trace/findings/Lines.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

/// Each replay takes the whole window, so only the largest causes get one.
constexpr size_t MaxReplays = 32;
constexpr size_t MaxNotes = 3;
/// So many blocks of one site are a store, not a variable.
constexpr size_t LeastPile = 3;
/// The percentages of the peak from which a saving matters.
constexpr uint64_t NoteShare = 5, OverlapShare = 5, CycleShare = 10,
                   GuardShare = 15, PileShare = 20, SingleShare = 30,
                   TemporaryShare = 40;

namespace {

class WasteFinder : FinderContext {
public:
  explicit WasteFinder(const FinderContext &Context)
      : FinderContext(Context), Keepers(Run), Growths(measureGrowth(Context)) {}

  void run();

private:
  uint64_t mostHeld(const Cause &Each) const;
  uint64_t lastingWorkspaces(unsigned Pool, const Curve &Live) const;
  std::vector<Waste> replay(std::vector<Cause> &All, unsigned Pool);
  void takeStock(Waste &Found, Tick Now) const;
  size_t countSteps(const Waste &Found);
  void addGrowth(Waste &Found) const;
  bool growsToEnd(const Waste &Found) const;
  bool lingers(const Waste &Found);
  bool isFault(const Waste &Found);
  bool isWorthNote(const Waste &Found);
  bool haveOneHolder(const Waste &A, const Waste &B) const;
  void noteLiveStores(const std::vector<SiteId> &Sites) const;

  Holders Keepers;
  std::vector<SiteGrowth> Growths;
};

} // namespace

/// Workspaces are left out, so that a program is judged alike on any device.
static bool isShare(uint64_t Bytes, const Waste &Found, uint64_t Percent) {
  return 100 * Bytes >= Percent * (Found.Peak - Found.Workspaces);
}

static bool savesShare(const Waste &Found, uint64_t Percent) {
  return isShare(std::max(Found.Saved, Found.SavedTogether), Found, Percent);
}

static bool isGraph(Reason Why) {
  return Why == Reason::NoBackward || Why == Reason::GraphKept ||
         Why == Reason::GraphCarried || Why == Reason::GraphInGradient;
}

uint64_t WasteFinder::mostHeld(const Cause &Each) const {
  std::map<Tick, int64_t> Changes;
  for (auto [Life, At] : Each.Releases) {
    Changes[At] += Uses[Life].Bytes;
    Changes[Uses.endOf(Life)] -= Uses[Life].Bytes;
  }
  int64_t Bytes = 0, Most = 0;
  for (auto [At, Change] : Changes)
    Most = std::max(Most, Bytes += Change);
  uint64_t Grown = 0;
  for (SiteId Site : Each.Growing)
    Grown += Growths[Site].Bytes;
  return std::max<uint64_t>(Most, Grown);
}

/// Those at the top of \p Live, apart from an operator's own.
uint64_t WasteFinder::lastingWorkspaces(unsigned Pool,
                                        const Curve &Live) const {
  if (!Live.top())
    return 0;
  uint64_t Bytes = 0;
  for (Tick Life = 0, Top = Live.topTick(); Life <= Top; ++Life)
    if (Uses.poolOf(Life) == Pool && Uses.endOf(Life) > Top &&
        Uses.isOffLimits(Life) &&
        Purposes.of(Uses[Life].Site) == Role::Workspaces)
      Bytes += Uses[Life].Bytes;
  return std::min(Bytes, Live.top());
}

void WasteFinder::takeStock(Waste &Found, Tick Now) const {
  Found.Held.clear();
  Found.Sites.clear();
  Found.Bytes = Found.MostOfOneSite = 0;
  Found.Nanos = Uses[Now].Nanos;
  std::map<SiteId, uint64_t> Bytes, Blocks;
  for (const Release &Each : Found.Origin.Releases) {
    const format::Life &Its = Uses[Each.Life];
    if (Now < Each.At || Now >= Its.End)
      continue;
    Found.Held.push_back(Each);
    Found.Bytes += Its.Bytes;
    Bytes[Its.Site] += Its.Bytes;
    Found.MostOfOneSite =
        std::max<size_t>(Found.MostOfOneSite, ++Blocks[Its.Site]);
  }
  for (auto [Site, Sum] : Bytes)
    Found.Sites.push_back(Site);
  sortBy(Found.Sites, [&](SiteId Site) { return ~Bytes[Site]; });
}

/// Over how many steps the largest site's blocks piled up. It is zero for a
/// store whose blocks became needless all at once.
size_t WasteFinder::countSteps(const Waste &Found) {
  if (Found.MostOfOneSite < MinSteps - 1)
    return 0;
  SiteId Site = Found.Sites.front();
  // A model's state is built or moved piece by piece, and those are no steps.
  const EventList *Ticks = Run.hasAllEvents() &&
                                   !isModelState(Purposes.of(Site)) &&
                                   !Loops.allocations(Site).empty()
                               ? Loops.loopOf(Site).Ticks
                               : nullptr;
  auto StepOf = [&](Tick Now) -> size_t {
    return !Ticks ? Uses[Now].Backwards
                  : countLeading(*Ticks, [&](size_t Event) {
                      return Run.Events[Event].Nanos <= Uses[Now].Nanos;
                    });
  };
  std::set<size_t> Births, Onsets;
  std::vector<Tick> Pile;
  for (auto [Life, At] : Found.Held) {
    if (Uses[Life].Site == Site) {
      Pile.push_back(Life);
      Births.insert(StepOf(Life));
      Onsets.insert(StepOf(std::max(At, Life + 1) - 1));
    }
  }
  return Onsets.size() >= MinSteps && !Uses.areLayers(Pile) ? Births.size() : 0;
}

/// Growth is measured over the whole run, and uses only within the window.
void WasteFinder::addGrowth(Waste &Found) const {
  std::vector<SiteId> Sites = Found.Origin.Growing;
  sortBy(Sites, [&](SiteId Site) { return ~Growths[Site].Bytes; });
  SiteGrowth Sum = Growths[Sites.front()];
  Sum.Bytes = 0;
  Sum.BytesPerStep = 0;
  uint64_t AtPeak = 0;
  for (SiteId Site : Sites) {
    Sum.Bytes += Growths[Site].Bytes;
    Sum.BytesPerStep += Growths[Site].BytesPerStep;
    AtPeak += Run.bytesAtPeak(Site);
  }
  if (Sum.Bytes < Options.MinBytes)
    return;
  Found.Growth = Sum;
  for (SiteId Site : Found.Sites)
    if (!anyOf(Sites, [&](SiteId Other) { return Other == Site; }))
      Sites.push_back(Site);
  Found.Sites = std::move(Sites);
  if (!Run.hasAllLives()) {
    Found.Peak = Run.Pools[Found.Origin.Pool].PeakBytes;
    Found.Saved = Found.SavedTogether = std::min(AtPeak, Sum.Bytes);
  }
}

std::vector<Waste> WasteFinder::replay(std::vector<Cause> &All, unsigned Pool) {
  std::vector<std::pair<uint64_t, Cause *>> Largest;
  for (Cause &Each : All)
    if (uint64_t Bytes = Each.Pool == Pool ? mostHeld(Each) : 0;
        Bytes && Bytes >= Options.MinBytes)
      Largest.emplace_back(Bytes, &Each);
  sortBy(Largest, [](const auto &Each) {
    return std::pair(Each.second->Growing.empty(), ~Each.first);
  });
  Largest.resize(std::min(Largest.size(), MaxReplays));
  if (Largest.empty())
    return {};

  const Curve Live =
      Curve(Uses, Pool) - Curve(Uses, Uses.releaseSearches(Pool));
  const uint64_t Workspaces = lastingWorkspaces(Pool, Live);
  Curve Repaired = Live;
  for (auto [Bytes, Each] : Largest)
    Repaired -= Curve(Uses, Each->Releases);

  std::vector<Waste> Measured;
  for (auto [Bytes, Each] : Largest) {
    Waste Found;
    Found.Origin = std::move(*Each);
    Found.Peak = Live.top();
    Found.Workspaces = Workspaces;
    if (!Found.Origin.Releases.empty()) {
      Curve Freed(Uses, Found.Origin.Releases), Left = Repaired + Freed;
      Found.Saved = Found.Peak - (Live - Freed).top();
      Found.SavedTogether = Left.top() - Repaired.top();
      takeStock(Found, Freed.topTick());
      if (size_t Steps = countSteps(Found);
          Steps >= MinSteps && Found.Origin.Why != Reason::SummedLoss)
        Found.Growth = {Found.Bytes, Steps, Found.Nanos,
                        double(Found.Bytes) / double(Steps)};
      else if (Found.Saved || Found.SavedTogether)
        takeStock(Found, (Found.Saved ? Live : Left).topTick());
    }
    if (!Found.Origin.Growing.empty())
      addGrowth(Found);
    if (!Found.Sites.empty())
      Measured.push_back(std::move(Found));
  }
  return Measured;
}

bool WasteFinder::growsToEnd(const Waste &Found) const {
  return !Found.Origin.Growing.empty() &&
         (!Run.hasAllLives() || Found.Held.empty() ||
          anyOf(Found.Held, [&](const Release &Each) {
            return Uses.endOf(Each.Life) == Uses.size();
          }));
}

/// Whether a single block is more than one step's temporary.
bool WasteFinder::lingers(const Waste &Found) {
  SiteId Site = Found.Sites.front();
  if (Uses.livesOf(Site).size() == Found.Held.size())
    return true;
  return Purposes.of(Site) != Role::Inputs &&
         allOf(Found.Held, [&](const Release &Each) {
           Tick End = Uses.endOf(Each.Life);
           return !(Uses[Each.Life].Flags & format::HasHistory) &&
                  End <= Uses.successorOf(Each.Life) &&
                  End >= Uses.afterBackward(Each.At) && Run.Done.BackwardSteps;
         });
}

bool WasteFinder::isFault(const Waste &Found) {
  Reason Why = Found.Origin.Why;
  if (Found.Growth.Bytes && (isGraph(Why) || growsToEnd(Found)))
    return true;
  if (std::max(Found.Saved, Found.SavedTogether) < Options.MinBytes)
    return false;

  switch (Why) {
  case Reason::Replaced:
    return savesShare(Found, OverlapShare);
  case Reason::InCycle:
  case Reason::GraphInGradient:
    return savesShare(Found, CycleShare);
  case Reason::NoBackward:
  case Reason::GraphCarried:
    return savesShare(Found, GuardShare);
  case Reason::GraphKept: {
    // The last step's graph stays until a variable is bound again. It may save
    // a state from the step before, so only the largest site counts.
    std::set<uint32_t> Steps;
    for (const Release &Each : Found.Held)
      if (Uses[Each.Life].Site == Found.Sites.front())
        Steps.insert(Uses[Each.Life].Backwards);
    return Steps.size() >= LeastPile && savesShare(Found, GuardShare);
  }
  case Reason::SummedLoss:
    return savesShare(Found, SingleShare);
  case Reason::Regrown:
    return savesShare(Found, PileShare);
  case Reason::Stored:
  case Reason::Viewed:
    break;
  }
  Role Purpose = Purposes.of(Found.Sites.front());
  if (!Found.Growth.Bytes && isModelState(Purpose))
    return false;
  if (Found.MostOfOneSite >= LeastPile ||
      (Found.Held.size() > LeastPile &&
       contains(Keepers.of(Found.Sites.front()).Name, "[*]")))
    return savesShare(Found, PileShare);
  if (lingers(Found))
    return isShare(Found.Saved, Found, SingleShare);
  // A model's last input or output stays bound in nearly every loop.
  return Purpose == Role::Other && !Loops.isInModel(Found.Sites.front()) &&
         savesShare(Found, TemporaryShare);
}

bool WasteFinder::isWorthNote(const Waste &Found) {
  if (std::max(Found.Saved, Found.SavedTogether) < Options.MinBytes ||
      !savesShare(Found, NoteShare) || Found.Held.empty())
    return false;
  // No edit frees a statement's own temporary any sooner.
  const format::Life &Its = Uses[Found.Held.front().Life];
  auto LineOf = [&](format::StackId Stack) {
    return Symbols.line(Stack).location();
  };
  return Found.Origin.Why != Reason::Stored || Found.Held.size() > 1 ||
         Its.End > Uses.successorOf(Found.Held.front().Life) ||
         LineOf(Its.FreeStack) != LineOf(Run.Sites[Its.Site].Stack);
}

/// Where no holder has a name, it shows in that both go at once.
bool WasteFinder::haveOneHolder(const Waste &A, const Waste &B) const {
  const Holder &OfA = Keepers.of(A.Sites.front()),
               &OfB = Keepers.of(B.Sites.front());
  if (!OfA.Name.empty() || !OfB.Name.empty())
    return OfA.container() == OfB.container();
  if (A.Held.empty() || B.Held.empty())
    return false;
  const format::Life &First = Uses[A.Held.front().Life],
                     &Second = Uses[B.Held.front().Life];
  return First.End == Second.End &&
         Symbols.line(First.FreeStack).location() ==
             Symbols.line(Second.FreeStack).location();
}

void WasteFinder::noteLiveStores(const std::vector<SiteId> &Sites) const {
  std::set<std::string> Faulty;
  for (const Finding &Other : Findings)
    if (Other.Cure && !Other.IsNote)
      for (SiteId Site : Other.Sites)
        Faulty.insert(Symbols.line(Run.Sites[Site].Stack).location());
  std::set<SiteId> Stores;
  for (SiteId Site : Sites)
    if (!Faulty.count(Symbols.line(Run.Sites[Site].Stack).location()))
      Stores.insert(Site);
  std::vector<LineTotal> Lines = totalsByLine(Run, Symbols, [&](SiteId Site) {
    return Stores.count(Site) ? Growths[Site].Bytes : 0;
  });
  if (Options.ExcusesLiveStores)
    Lines.resize(std::min(Lines.size(), MaxNotes));
  for (LineTotal &Line : Lines) {
    if (Line.Bytes < Options.MinBytes)
      break;
    double Rate = 0;
    for (SiteId Site : Line.Sites)
      Rate += Growths[Site].BytesPerStep;
    auto PerStep = static_cast<uint64_t>(Rate);
    Finding &New =
        add(FindingKind::Growth, Line.Stack, Line.Pool, Line.Bytes,
            "a store that is read again grows by " + formatBytes(PerStep) +
                " a step on " + Run.poolName(Line.Pool) + " (" +
                formatBytes(Line.Bytes) + " in all)");
    New.IsNote = Options.ExcusesLiveStores;
    New.BytesPerStep = PerStep;
    New.Nanos = Growths[Line.Sites.front()].Nanos;
    const Holder &Keeper = Keepers.of(Line.Sites.front());
    New.Holder = Keeper.Name;
    if (!New.Holder.empty())
      New.Notes.push_back(describeHolder(Keeper));
    New.Sites = std::move(Line.Sites);
  }
}

void WasteFinder::run() {
  Causes Found = findCauses(*this, Keepers, Growths);
  for (unsigned Pool = 0; Pool < Run.Pools.size(); ++Pool) {
    std::vector<Waste> Measured = replay(Found.All, Pool);
    sortBy(Measured, [](const Waste &Each) {
      return std::pair(~Each.Saved, ~Each.SavedTogether);
    });
    size_t Notes = 0;
    for (const Waste &Each : Measured) {
      // Results that are stored with their graphs are one fault, not two.
      bool IsFault = isFault(Each) && !anyOf(Measured, [&](const Waste &Other) {
                       return Each.Origin.Why == Reason::Stored &&
                              isGraph(Other.Origin.Why) && Other.Growth.Bytes &&
                              Each.Growth.Bytes && haveOneHolder(Each, Other);
                     });
      if (IsFault || (isWorthNote(Each) && ++Notes <= MaxNotes))
        Findings.emplace_back(describeWaste(*this, Keepers, Each)).IsNote =
            !IsFault;
    }
  }
  noteLiveStores(Found.LiveStores);
}

void trace::findWaste(const FinderContext &Context) {
  WasteFinder(Context).run();
}
