//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Says what a cause holds, who holds it, and what to change where.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/Libraries.h"
#include "tools/trace/findings/Waste.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

constexpr size_t MaxOtherLines = 3;

namespace {

class Adviser : FinderContext {
public:
  Adviser(const FinderContext &Context, const Holders &Keepers,
          const Waste &Found)
      : FinderContext(Context), Keepers(Keepers), Found(Found),
        Why(Found.Origin.Why) {}

  Finding run();

private:
  void chooseHolder();
  bool isRetained() const;
  void state();
  void listOtherLines();
  std::string advise();
  std::string adviseRelease();
  std::string at(std::optional<SourceFrame> Line);
  const SourceFrame &lastUse() const;
  std::string saving() const;

  const Holders &Keepers;
  const Waste &Found;
  Reason Why;
  Holder Keeper;
  Finding New = {};
};

} // namespace

std::string trace::describeHolder(const Holder &Keeper) {
  if (Keeper.How == format::Hold::InCycle)
    return "held by an object that refers to itself through " + Keeper.Name;
  return "held by " + Keeper.Name +
         (Keeper.How == format::Hold::Directly
              ? ""
              : ", through its autograd graph");
}

void Adviser::chooseHolder() {
  // A variable with only the newest block does not keep a pile.
  bool IsPile = Found.Growth.Bytes && Why != Reason::Regrown;
  for (SiteId Site : Found.Sites) {
    const Holder &Each = Keepers.of(Site);
    if (Each.Bytes > Keeper.Bytes && !(IsPile && Each.HasOne) &&
        (Why != Reason::InCycle || Each.How == format::Hold::InCycle))
      Keeper = Each;
  }
  if (Why == Reason::GraphInGradient || Why == Reason::SummedLoss)
    Keeper = {};
}

/// Whether most of it is a few graphs that have outlived their backward calls.
bool Adviser::isRetained() const {
  uint64_t Unpacked = 0;
  for (const Release &Each : Found.Held)
    if (Uses[Each.Life].Passes)
      Unpacked += Uses[Each.Life].Bytes;
  return Why == Reason::GraphKept && !Found.Growth.Bytes &&
         2 * Unpacked > Found.Bytes;
}

void Adviser::state() {
  const std::string Bytes = formatBytes(Found.Bytes),
                    Device = " on " + Run.poolName(Found.Origin.Pool),
                    Peak = "the peak of " + formatBytes(Found.Peak) + Device;
  const SiteGrowth &Growth = Found.Growth;
  auto Say = [&](FindingKind Kind, std::string Message) {
    New.Kind = Kind;
    New.Message = std::move(Message);
  };
  New.Bytes = Growth.Bytes ? Growth.Bytes : Found.Bytes;
  New.Nanos = Growth.Bytes ? Growth.Nanos : Found.Nanos;
  New.BytesPerStep = static_cast<uint64_t>(Growth.BytesPerStep);

  if (Why == Reason::InCycle || Why == Reason::GraphInGradient) {
    Say(FindingKind::Cycle, formatBytes(New.Bytes) + " allocated here" +
                                Device + " hangs on a reference cycle");
  } else if (Growth.Bytes) {
    Say(FindingKind::Growth,
        "memory allocated here grows by " + formatBytes(New.BytesPerStep) +
            " a step" + Device + " (" + formatBytes(Growth.Bytes) + " in " +
            formatCount(Growth.Steps, "step") + ")");
  } else if (Why == Reason::SummedLoss) {
    Say(FindingKind::SummedLoss,
        Bytes + " in independent graphs waits for one backward, at " + Peak);
  } else if (Why == Reason::Replaced) {
    Tick Successor = Found.Held.front().At;
    New.Stack = Run.Sites[Uses[Successor].Site].Stack;
    New.LacksLines = !Symbols.line(New.Stack).Line;
    Say(FindingKind::Overlap,
        formatBytes(Uses[Successor].Bytes) + " is allocated just before the " +
            Bytes + " that it replaces is freed, which sets " + Peak);
  } else if (Why == Reason::Stored || Why == Reason::Viewed) {
    Say(FindingKind::Idle,
        Bytes + " allocated here is held at " + Peak +
            (Why == Reason::Viewed ? ", for the sake of small views"
                                   : ", and no operator reads it again"));
  } else {
    Say(FindingKind::UnusedGraph,
        Bytes +
            (isRetained()
                 ? " is still saved after its backward, at "
                 : " is saved for a backward that never reads it, at ") +
            Peak);
  }
}

void Adviser::listOtherLines() {
  std::set<std::string> Seen = {Symbols.line(New.Stack).location()};
  std::string List;
  for (SiteId Site : Found.Sites) {
    std::string Line = Symbols.line(Run.Sites[Site].Stack).location();
    if (Seen.insert(Line).second && Seen.size() <= MaxOtherLines + 1)
      List += (List.empty() ? "" : ", ") + Line;
  }
  if (Seen.size() > MaxOtherLines + 1)
    List +=
        " and " + formatCount(Seen.size() - MaxOtherLines - 1, "other line");
  if (!List.empty())
    New.Notes.push_back((Why == Reason::Replaced ? "the old block came from "
                                                 : "also allocated at ") +
                        List);
}

std::string Adviser::at(std::optional<SourceFrame> Line) {
  New.EditAt = std::move(Line);
  return New.EditAt ? " at " + New.EditAt->location() : "";
}

/// The statement of the last use, in a function that also sees the block come
/// or go, since only there can it be released.
const SourceFrame &Adviser::lastUse() const {
  Tick Latest = Found.Held.front().Life;
  for (const Release &Each : Found.Held)
    if (Uses.usedUntil(Each.Life) > Uses.usedUntil(Latest))
      Latest = Each.Life;
  const format::Life &Its = Uses[Latest];
  for (const SourceFrame *Use : Symbols.frames(Its.UseStack))
    for (format::StackId Stack : {Run.Sites[Its.Site].Stack, Its.FreeStack})
      if ((Use->IsUser || isPackageSource(Use->File)) &&
          !startsWith(Use->Function, "<listcomp>") &&
          anyOf(Symbols.frames(Stack), [&](const SourceFrame *Other) {
            return Other->Function == Use->Function && Other->File == Use->File;
          }))
        return *Use;
  return Symbols.line(Its.UseStack);
}

std::string Adviser::adviseRelease() {
  if (Why == Reason::Replaced)
    return "free the old block before the new one is made" +
           at(Symbols.line(New.Stack));
  if (Found.Growth.Bytes || Found.Held.empty())
    return "drop each entry after its use, or do not store it" +
           at(findStore(Keeper, Symbols.frames(New.Stack)));
  if (Purposes.of(Found.Sites.front()) == Role::Gradients)
    return "set the gradients to None right after their last use" +
           at(lastUse());
  return "free it after its last use" + at(lastUse());
}

std::string Adviser::advise() {
  auto AtStore = [&] {
    return at(findStore(Keeper, Symbols.frames(New.Stack)));
  };
  if (isRetained()) {
    New.Cure = Change::Release;
    return "pass retain_graph only to a backward that another one follows";
  }
  switch (Why) {
  case Reason::Stored:
  case Reason::Replaced:
    New.Cure = Change::Release;
    // Where uses are unseen, only the holder tells of a graph.
    if (Keeper.How != format::Hold::ThroughGraph || !Found.Held.empty())
      return adviseRelease();
    [[fallthrough]];
  case Reason::GraphKept:
    New.Cure = Change::Detach;
    return "store .detach() or .item() instead" + AtStore();
  case Reason::GraphCarried:
    New.Cure = Change::Detach;
    return "each step's graph is built on the last one's; detach what is "
           "carried over" +
           AtStore();
  case Reason::NoBackward:
    New.Cure = Change::Guard;
    return "no backward follows, so switch autograd off for the work" +
           at(callerOfModel(Symbols, New.Stack));
  case Reason::SummedLoss:
    New.Cure = Change::SplitBackward;
    return "call backward on each part of the sum, after it is computed" +
           at(callerOfModel(Symbols, New.Stack));
  case Reason::Viewed:
    New.Cure = Change::Clone;
    return "a view keeps its whole storage, so store a copy of it" + AtStore();
  case Reason::Regrown:
    New.Cure = Change::Reduce;
    return "only the next concatenation reads it, so reduce each part before "
           "it "
           "is added" +
           AtStore();
  case Reason::InCycle:
    New.Cure = Change::BreakCycle;
    return "drop the reference that leads back, or make it weak" + AtStore();
  case Reason::GraphInGradient:
    New.Cure = Change::BreakCycle;
    return "with create_graph, a gradient keeps its own tensor; reset it, or "
           "use autograd.grad" +
           at(Symbols.line(Run.GraphInGradients));
  }
  return "";
}

std::string Adviser::saving() const {
  const std::string Condition = Found.Origin.IsPresumed || Found.Held.empty()
                                    ? "if nothing reads it unseen, "
                                    : "";
  // Another cause may set a second peak that is nearly as high.
  if (Found.SavedTogether > Found.Saved + Found.Saved / 10)
    return Condition + "this takes " + formatBytes(Found.Saved) +
           " off the peak, and " + formatBytes(Found.SavedTogether) +
           " once the other needless memory is gone";
  return Condition + "this takes " + formatBytes(Found.Saved) + " off the peak";
}

Finding Adviser::run() {
  New.Pool = Found.Origin.Pool;
  New.Sites = Found.Sites;
  New.Stack = Run.Sites[Found.Sites.front()].Stack;
  // A graph's fault lies where it is built, not where its inputs come from.
  for (auto Site = Found.Sites.rbegin(); Site != Found.Sites.rend(); ++Site)
    if (Purposes.of(*Site) == Role::SavedActivations &&
        Purposes.of(Found.Sites.front()) == Role::Inputs)
      New.Stack = Run.Sites[*Site].Stack;
  New.SavedBytes = Found.Saved;
  New.SavedBytesTogether = Found.SavedTogether;
  chooseHolder();
  state();
  listOtherLines();
  New.Holder = Keeper.Name;
  if (!New.Holder.empty())
    New.Notes.push_back(describeHolder(Keeper));
  if (Why == Reason::InCycle)
    New.Notes.emplace_back(Run.has(format::CollectorOff)
                               ? "only Python's collector can free it, and the "
                                 "program switches that off"
                               : "only Python's collector can free it");
  std::string Advice = advise();
  New.Notes.push_back(nameOf(*New.Cure) + ": " + Advice);
  New.Notes.push_back(saving());
  return std::move(New);
}

Finding trace::describeWaste(const FinderContext &Context,
                             const Holders &Keepers, const Waste &Found) {
  return Adviser(Context, Keepers, Found).run();
}
