//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Adds the uses that may have gone unseen to those that were seen.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Usage.h"
#include "tools/trace/findings/Workspaces.h"

using namespace tensorlife;
using namespace tensorlife::trace;

/// Whether a free came from the end of an autograd node.
static bool endsNode(const SourceStack &Free) {
  return anyOf(Free, [](const SourceFrame *Frame) {
    std::string_view Name = Frame->Function;
    return startsWith(Name, "torch::autograd::") &&
           (contains(Name, "Backward") || contains(Name, "Node") ||
            contains(Name, "SavedVariable"));
  });
}

/// Whether a storage was made without an operator only to be loaded or copied.
static bool copiesStorage(const SourceStack &Allocation) {
  for (const SourceFrame *Frame : Allocation)
    if (Frame->Module.empty())
      return endsWith(Frame->File, "/torch/serialization.py") ||
             endsWith(Frame->File, "/torch/storage.py");
  return false;
}

Usage::Usage(const Trace &Run, Symbolizer &Symbols)
    : Run(Run), BySite(Run.Sites.size()) {
  std::map<format::StackId, bool> EndsNode = {{0, true}};
  for (Tick Life = 0; Life < size(); ++Life) {
    const format::Life &Its = Run.Lives[Life];
    BySite[Its.Site].push_back(Life);
    if ((Its.Flags & format::Blind) &&
        !copiesStorage(Symbols.frames(Run.Sites[Its.Site].Stack)))
      BlindTicks.push_back(Life);
    // A graph also holds its leaves, without saving them.
    bool InGraph = (Its.Flags & format::InGraph) ||
                   (Its.FreeStack && !(Its.Flags & format::FreedInBackward));
    if (InGraph && !EndsNode.count(Its.FreeStack))
      EndsNode[Its.FreeStack] = endsNode(Symbols.frames(Its.FreeStack));
    HeldByGraph.push_back(InGraph && EndsNode[Its.FreeStack]);
  }

  for (const std::vector<Tick> &Lives : BySite)
    if (!Lives.empty() &&
        isSearch(Symbols.frames(Run.Sites[Run.Lives[Lives[0]].Site].Stack)))
      Searches.insert(Searches.end(), Lives.begin(), Lives.end());

  for (Tick Life = 0; Life < size(); ++Life) {
    Tick End = endOf(Life);
    if (isOffLimits(Life) || isDoubtful(Life)) {
      Needed.push_back(End);
      continue;
    }
    // Compiled code is not given what only an earlier step's graph holds.
    if (isHeldByGraph(Life))
      End = std::min(End, afterBackward(Life));
    size_t Blind = countBlindBefore(End);
    Needed.push_back(
        std::max(usedUntil(Life), Blind ? BlindTicks[Blind - 1] + 1 : 0));
  }
}

Tick Usage::successorOf(Tick Life) const {
  const std::vector<Tick> &All = livesOf(Run.Lives[Life].Site);
  size_t Next = countLeading(All, [&](Tick Other) { return Other <= Life; });
  return Next < All.size() ? All[Next] : size();
}

Tick Usage::afterBackward(Tick Now) const {
  return countLeading(Run.Lives, [&](const format::Life &Each) {
    return Each.Backwards <= Run.Lives[Now].Backwards;
  });
}

bool Usage::isOffLimits(Tick Life) const {
  const format::Site &Site = Run.Sites[Run.Lives[Life].Site];
  // Kernels read the CUDA runtime's blocks unseen.
  return (Run.Lives[Life].Flags & format::Exposed) ||
         (Site.Flags & format::Kept) || Site.From != format::Source::Tensor;
}

bool Usage::isInherited(Tick Life) const {
  return (Run.Lives[Life].Flags & format::Earlier) && Run.Watched.Number > 1;
}

bool Usage::isDoubtful(Tick Life) const {
  const format::Life &Its = Run.Lives[Life];
  bool GoesOnUnseen =
      !Run.Watched.IsOpen || Run.Done.Ending == format::State::Open;
  // Its address may have been handed out before the window.
  return (Its.Flags & format::Doubtful) ||
         (Its.End == format::Never && GoesOnUnseen) ||
         (isInherited(Life) && !isHeldByGraph(Life));
}

bool Usage::areLayers(const std::vector<Tick> &Lives) const {
  std::set<uint32_t> Modules = {0};
  return !Lives.empty() && allOf(Lives, [&](Tick Life) {
    return Modules.insert(Run.Lives[Life].Module).second;
  });
}

std::vector<Release> Usage::releaseAll(unsigned Pool) const {
  std::vector<Release> All;
  for (Tick Life = 0; Life < size(); ++Life)
    if (poolOf(Life) == Pool && neededUntil(Life) < endOf(Life))
      All.push_back({Life, neededUntil(Life)});
  return All;
}

std::vector<Release> Usage::releaseSearches(unsigned Pool) const {
  std::vector<Release> All;
  for (Tick Life : Searches)
    if (poolOf(Life) == Pool)
      All.push_back({Life, Life});
  return All;
}

Curve::Curve(const Usage &Uses, unsigned Pool) : Bytes(Uses.size()) {
  for (Tick Now = 0; Now < Uses.size(); ++Now)
    if (Uses.poolOf(Now) == Pool)
      Bytes[Now] = Uses[Now].PoolBytes;
}

Curve::Curve(const Usage &Uses, const std::vector<Release> &Releases)
    : Bytes(Uses.size() + 1) {
  for (auto [Life, At] : Releases) {
    Bytes[At] += Uses[Life].Bytes;
    Bytes[Uses.endOf(Life)] -= Uses[Life].Bytes;
  }
  Bytes.pop_back();
  for (size_t Now = 1; Now < Bytes.size(); ++Now)
    Bytes[Now] += Bytes[Now - 1];
}

Curve &Curve::operator+=(const Curve &Other) {
  for (size_t Now = 0; Now < Bytes.size(); ++Now)
    Bytes[Now] += Other.Bytes[Now];
  return *this;
}

Curve &Curve::operator-=(const Curve &Other) {
  for (size_t Now = 0; Now < Bytes.size(); ++Now)
    Bytes[Now] -= Other.Bytes[Now];
  return *this;
}

Tick Curve::topTick() const {
  return Bytes.rend() - std::max_element(Bytes.rbegin(), Bytes.rend()) - 1;
}
