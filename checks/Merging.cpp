//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Groups findings by their stores, and decides which of their edits to keep.
///
//===----------------------------------------------------------------------===//

#include "checks/Merging.h"
#include "repair/Speller.h"
#include <map>

using namespace llvm;

namespace tensorlife {
namespace {

struct Group {
  Finding Whole;
  /// The stores of the parts that the fix leaves as they are.
  std::vector<Location> Unrepaired;

  /// Whether the edits of \p Part fit beside the others, and together would
  /// still leave one finding at most.
  bool admits(const Finding &Part) const {
    for (const Edit &Own : Whole.Fix)
      for (const Edit &Other : Part.Fix)
        if (Own.At.File == Other.At.File && !(Own == Other) &&
            Own.At.Offset < Other.At.Offset + Other.Length &&
            Other.At.Offset < Own.At.Offset + Own.Length)
          return false;
    return Whole.Fix.empty() || !Part.Fix.empty() || Unrepaired.empty() ||
           any_of(Part.Stores, [&](Location Store) {
             return is_contained(Unrepaired, Store);
           });
  }
  void add(Finding Part);
};

} // namespace

static void suggestFix(Finding &F, StringRef Reason) {
  if (F.Fix.empty())
    return;
  const Location At = F.Fix.front().At;
  F.repair(At, "make this change", std::exchange(F.Fix, {}), Reason);
}

void Group::add(Finding Part) {
  if (Part.Fix.empty())
    appendMissing(Unrepaired, Part.Stores);
  if (Whole.Fix.empty()) {
    // Another context has found the same edit, and has its doubts.
    if (any_of(Whole.Notes,
               [&](const Note &N) { return N.Suggestion == Part.Fix; }))
      Part.Fix.clear();
    suggestFix(Part, "the finding would stay");
  }
  // A release after the last use leaves nothing to free before the next store.
  if (Whole.Cure == Remedy::FreeFirst && Part.Cure == Remedy::Release &&
      !Part.Fix.empty()) {
    erase_if(Whole.Notes, [&](const Note &N) {
      return StringRef(N.Text).equals_insensitive(Whole.FixTitle);
    });
    Whole.Fix.clear();
    Whole.FixTitle = Part.FixTitle;
  }
  Whole.absorb(Part);
}

Findings foldIntoGuards(Findings Found) {
  std::map<Finding::Run, size_t> Guards;
  Findings Rest;
  for (Finding &F : Found) {
    const auto Guard = Guards.find(F.Graph);
    if (Guard != Guards.end()) {
      F.Fix.clear();
      F.Notes.clear();
      // Another check's finding at the same store goes with the guard only if
      // both are repaired at once.
      if (Rest[Guard->second].Fix.empty())
        F.Stores.clear();
      Rest[Guard->second].absorb(F);
      continue;
    }
    for (const Finding::Run &Covered : F.Covers)
      Guards.emplace(Covered, Rest.size());
    Rest.push_back(std::move(F));
  }
  return Rest;
}

Findings mergeByCause(Findings Found) {
  std::vector<Group> Groups;
  std::map<Location, size_t> ByStore;
  for (Finding &F : Found) {
    const auto Shared = find_if(F.Stores, [&](Location Store) {
      const auto Known = ByStore.find(Store);
      return Known != ByStore.end() && Groups[Known->second].admits(F);
    });
    const size_t Index =
        Shared == F.Stores.end() ? Groups.size() : ByStore[*Shared];
    for (const Location Store : F.Stores)
      if (Index == Groups.size())
        ByStore[Store] = Index;
      else
        ByStore.emplace(Store, Index);
    if (Index == Groups.size())
      Groups.push_back({std::move(F), {}});
    else
      Groups[Index].add(std::move(F));
  }

  Findings Merged;
  for (Group &G : Groups) {
    joinInsertions(G.Whole.Fix);
    Merged.push_back(std::move(G.Whole));
  }
  return Merged;
}

} // namespace tensorlife
