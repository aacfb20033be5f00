//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the sites whose live bytes rise step after step.
///
/// Each site is sampled once a step in the latest events, and at each
/// checkpoint in a run that is longer than those.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Growth.h"
#include "tools/trace/findings/Trend.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

/// What is first allocated within so many steps of training is warm-up.
constexpr size_t WarmUpSteps = 3;

namespace {

/// A site's state at some of the ticks of its loop.
struct Samples {
  EventList Ticks;
  std::vector<uint64_t> Bytes;
  /// Counted from the first event on.
  std::vector<int64_t> Blocks;
};

class GrowthFinder : FinderContext {
public:
  explicit GrowthFinder(const FinderContext &Context)
      : FinderContext(Context) {}

  std::vector<SiteGrowth> run();

private:
  std::optional<SiteGrowth> inEvents(SiteId Site);
  std::optional<SiteGrowth>
  inCheckpoints(SiteId Site, const std::optional<SiteGrowth> &Recent) const;

  bool setsManyHighs(SiteId Site) const;
  Samples sample(SiteId Site, const EventList &Ticks) const;
  std::set<SiteId> sitesBetween(size_t Begin, size_t End) const;
  bool levelsOff(SiteId Site, const Samples &Taken, const Rise &Found,
                 const std::set<SiteId> &Body) const;
  bool isSetUp(SiteId Site, const std::set<SiteId> &Body);
  bool feedsBackward(SiteId Site) const;
};

} // namespace

/// A cheap test that most sites fail.
bool GrowthFinder::setsManyHighs(SiteId Site) const {
  size_t Highs = 0;
  uint64_t Highest = 0;
  for (size_t Event : Loops.allocations(Site)) {
    Highs += Run.Events[Event].SiteBytes > Highest;
    Highest = std::max(Highest, Run.Events[Event].SiteBytes);
    // The latest events may begin at the top of an earlier rise.
    if (Run.Events[Event].SiteBytes < Highest / 2 && Run.FirstEvent)
      Highest /= 2;
  }
  return Highs >= MinSteps;
}

/// From the step of the site's first allocation to that of its last.
Samples GrowthFinder::sample(SiteId Site, const EventList &Ticks) const {
  const EventList &Made = Loops.allocations(Site),
                  &Changes = Loops.changes(Site);
  size_t End = std::min(countBefore(Ticks, Made.back()) + 1, Ticks.size());
  Samples Taken;
  uint64_t Bytes = 0;
  int64_t Blocks = 0;
  auto Change = Changes.begin();
  for (size_t Tick = countBefore(Ticks, Made.front() + 1); Tick < End; ++Tick) {
    for (; Change != Changes.end() && *Change < Ticks[Tick]; ++Change) {
      Bytes = Run.Events[*Change].SiteBytes;
      Blocks +=
          Run.Events[*Change].Kind == format::EventKind::Allocate ? 1 : -1;
    }
    Taken.Ticks.push_back(Ticks[Tick]);
    Taken.Bytes.push_back(Bytes);
    Taken.Blocks.push_back(Blocks);
  }
  return Taken;
}

std::set<SiteId> GrowthFinder::sitesBetween(size_t Begin, size_t End) const {
  std::set<SiteId> Sites;
  for (size_t I = Begin; I < End; ++I)
    if (Run.Events[I].Kind == format::EventKind::Allocate)
      Sites.insert(Run.Events[I].Site);
  return Sites;
}

/// Whether the loop went on while the site stayed near its top, as it does with
/// a cache that has filled.
bool GrowthFinder::levelsOff(SiteId Site, const Samples &Taken,
                             const Rise &Found,
                             const std::set<SiteId> &Body) const {
  size_t Top = Taken.Ticks[Found.Last], Drop = Run.Events.size();
  uint64_t Half = (Taken.Bytes[Found.First] + Taken.Bytes[Found.Last]) / 2;
  for (size_t Event : Loops.changes(Site))
    if (Event > Top && Run.Events[Event].SiteBytes <= Half)
      Drop = std::min(Drop, Event);

  return anyOf(Body, [&](SiteId Other) {
    const EventList &Made = Loops.allocations(Other);
    size_t UpToTop = countBefore(Made, Top);
    size_t InTwoSteps =
        UpToTop - countBefore(Made, Taken.Ticks[Found.Last - 2]);
    return 2 * (countBefore(Made, Drop) - UpToTop) >
           InTwoSteps * Found.patience();
  });
}

static bool isConstructor(std::string_view Function) {
  size_t Last = Function.rfind("::");
  if (Last == std::string_view::npos)
    return false;
  std::string_view Class = Function.substr(0, Last);
  return Class.substr(Class.rfind(':') + 1) == Function.substr(Last + 2);
}

/// Whether a frame builds, loads, moves or copies a model, or is an
/// optimizer's.
static bool setsUp(const SourceFrame *Frame) {
  constexpr std::string_view Functions[] = {
      "__init__",        "from_pretrained", "load",    "load_file",
      "load_state_dict", "_apply",          "deepcopy"};
  constexpr std::string_view Spaces[] = {
      "torch::optim::", "torch::serialize::", "torch::jit::load",
      "torch::nn::Module::to", "torch::nn::Cloneable::"};
  std::string_view Name = Frame->Function;
  return anyOf(Functions, [&](auto Each) { return Name == Each; }) ||
         anyOf(Spaces, [&](auto Each) { return startsWith(Name, Each); }) ||
         contains(Frame->File, "/torch/optim/") || isConstructor(Name);
}

/// Whether a loop that was only inferred prepares the real steps.
bool GrowthFinder::isSetUp(SiteId Site, const std::set<SiteId> &Body) {
  const EventList &Made = Loops.allocations(Site),
                  &Backward = Loops.backwardSteps();
  size_t FirstStep = countBefore(Backward, Made.front());
  size_t LastStep = countBefore(Backward, Made.back());
  if (Run.Sites[Site].Flags & format::MadeInBackward ||
      (FirstStep > 0 && LastStep <= WarmUpSteps &&
       LastStep + WarmUpSteps <= Backward.size()))
    return true;
  if (anyOf(Body, [&](SiteId Other) { return Loops.isInModel(Other); }))
    return false;
  if (LastStep < Backward.size() || isModelState(Purposes.of(Site)) ||
      allOf(
          Body,
          [&](SiteId Other) {
            return anyOf(Symbols.frames(Run.Sites[Other].Stack), setsUp);
          }))
    return true;
  for (SiteId Later = 0; Later < Run.Sites.size(); ++Later)
    if (Loops.isInModel(Later) && !Loops.allocations(Later).empty() &&
        Loops.allocations(Later).back() > Made.back())
      return true;
  return false;
}

/// Whether backward freed most of the site, as after an unrolled sequence.
bool GrowthFinder::feedsBackward(SiteId Site) const {
  size_t Freed = 0;
  for (size_t Event : Loops.changes(Site))
    Freed += Run.Events[Event].Kind == format::EventKind::Free &&
             (Run.Events[Event].Flags & format::InBackward);
  return 2 * Freed > Loops.allocations(Site).size();
}

std::optional<SiteGrowth> GrowthFinder::inEvents(SiteId Site) {
  if (!setsManyHighs(Site))
    return std::nullopt;
  Loop Around = Loops.loopOf(Site);
  Samples Taken = sample(Site, *Around.Ticks);
  std::optional<Rise> Found = findRise(Taken.Bytes);
  if (!Found)
    return std::nullopt;
  // A site may rise only now and then, so the rate counts from one rise to
  // another.
  uint64_t Highest = Taken.Bytes[Found->Last];
  SiteGrowth Growth = {Highest - Taken.Bytes[Found->First], Found->length(),
                       Run.Events[Taken.Ticks[Found->Last]].Nanos,
                       double(Highest - Taken.Bytes[Found->First + 1]) /
                           double(Found->length() - 1)};

  // One block that is replaced by ever larger ones grows too, but batches of
  // varying size must not look so.
  Growth.IsOneBlock =
      Taken.Blocks[Found->Last] - Taken.Blocks[Found->First] + 1 <
      int64_t(MinSteps);
  if (Growth.IsOneBlock &&
      (Growth.BytesPerStep <= format::ScalarBytes ||
       !std::is_sorted(Taken.Bytes.data(),
                       Taken.Bytes.data() + Taken.Bytes.size())))
    return std::nullopt;

  const size_t *Top = &Taken.Ticks[Found->Last];
  std::set<SiteId> Body, Earlier = sitesBetween(Top[-2], Top[-1]);
  for (SiteId Other : sitesBetween(Top[-1], Top[0]))
    if (Earlier.count(Other))
      Body.insert(Other);
  if (levelsOff(Site, Taken, *Found, Body) ||
      (Around.Kind == StepKind::Inferred &&
       (anyOf(Body, [&](SiteId Other) { return feedsBackward(Other); }) ||
        isSetUp(Site, Body))))
    return std::nullopt;
  return Growth;
}

std::optional<SiteGrowth>
GrowthFinder::inCheckpoints(SiteId Site,
                            const std::optional<SiteGrowth> &Recent) const {
  std::vector<uint64_t> Series;
  Series.reserve(Run.Checkpoints.size());
  for (const Checkpoint &Each : Run.Checkpoints)
    Series.push_back(Each.bytesOf(Site));
  std::optional<Rise> Found = findRise(Series);
  if (!Found)
    return std::nullopt;

  uint64_t Bytes = Series[Found->Last] - Series[Found->First];
  size_t Drop = Found->Last;
  while (Drop < Series.size() && Series[Drop] > Series[Found->Last] - Bytes / 2)
    ++Drop;
  // Among many sites sampled at random phases, some rise briefly by chance.
  bool IsBrief = Found->length() < 3 * MinSteps;
  if (Drop - Found->Last > Found->patience() || (IsBrief && !Recent))
    return std::nullopt;

  const Checkpoint &Bottom = Run.Checkpoints[Found->First];
  const Checkpoint &Top = Run.Checkpoints[Found->Last];
  uint64_t StepCount = Run.Done.MarkedSteps
                           ? Top.MarkedSteps - Bottom.MarkedSteps
                           : Top.BackwardSteps - Bottom.BackwardSteps;
  if (StepCount < MinSteps) {
    const format::Site &Totals = Run.Sites[Site];
    uint64_t PerStep = Recent ? uint64_t(Recent->BytesPerStep)
                              : Totals.AllocatedBytes / Totals.Allocations;
    StepCount = std::max<uint64_t>(Bytes / std::max<uint64_t>(PerStep, 1), 1);
  }
  return SiteGrowth{Bytes, StepCount, Top.Nanos,
                    double(Bytes) / double(StepCount),
                    Recent && Recent->IsOneBlock};
}

std::vector<SiteGrowth> GrowthFinder::run() {
  std::vector<SiteGrowth> Growths(Run.Sites.size());
  for (SiteId Id = 0; Id < Run.Sites.size(); ++Id) {
    const format::Site &Site = Run.Sites[Id];
    bool IsScalar =
        !Site.Allocations ||
        Site.AllocatedBytes / Site.Allocations <= format::ScalarBytes;
    // What the collector frees in the end is reported as a cycle.
    if (isKept(Id) || IsScalar || Site.CollectedBytes > Site.AllocatedBytes / 2)
      continue;
    std::optional<SiteGrowth> Recent = inEvents(Id);
    std::optional<SiteGrowth> Overall =
        Run.hasAllEvents() ? std::nullopt : inCheckpoints(Id, Recent);
    Growths[Id] = Overall.value_or(Recent.value_or(SiteGrowth()));
  }
  return Growths;
}

std::vector<SiteGrowth> trace::measureGrowth(const FinderContext &Context) {
  return GrowthFinder(Context).run();
}
