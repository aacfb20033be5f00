//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Cuts each step's forward pass wherever no graph reaches across.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/SummedLosses.h"

using namespace tensorlife;
using namespace tensorlife::trace;

/// Two parts are the usual way to write a loss with two terms.
constexpr size_t LeastParts = 3;

namespace {
struct Part {
  /// The blocks that it saves, and that the backward call frees.
  std::vector<Tick> Saved;
  Tick End;
};
} // namespace

static std::vector<Part> findParts(const Usage &Uses, Tick Begin, Tick End) {
  std::vector<bool> IsCut(End - Begin + 1, true);
  for (Tick Now = End, Reach = End; Now-- > Begin;) {
    Reach = std::min(Reach, Uses[Now].Reach);
    IsCut[Now - Begin] = Reach >= Now;
  }

  std::vector<Part> Parts;
  Part Next = {};
  bool HasGraph = false;
  for (Tick Now = Begin; Now < End; ++Now) {
    const format::Life &Its = Uses[Now];
    if (Its.Passes == 1 && !(Its.Flags & format::InGraph) &&
        !Uses.isOffLimits(Now) && Its.End <= End) {
      Next.Saved.push_back(Now);
      HasGraph |= (Its.Flags & format::HasHistory) != 0;
    }
    if (HasGraph && IsCut[Now + 1 - Begin]) {
      Next.End = Now + 1;
      Parts.push_back(std::move(Next));
      Next = {};
      HasGraph = false;
    }
  }
  return Parts;
}

std::vector<Release> trace::findSummedLosses(const Usage &Uses) {
  std::vector<Release> Releases;
  for (Tick Begin = 0, End; Begin < Uses.size(); Begin = End) {
    End = Uses.afterBackward(Begin);
    std::vector<Part> Parts = findParts(Uses, Begin, End);
    // The same code has to make them, as a loop over micro-batches does.
    std::map<format::SiteId, std::vector<const Part *>> Alike;
    for (const Part &Each : Parts)
      Alike[Uses[Each.Saved.back()].Site].push_back(&Each);
    for (auto &[Site, Group] : Alike) {
      if (Group.size() < LeastParts)
        continue;
      Group.pop_back();
      for (const Part *Each : Group)
        for (Tick Life : Each->Saved)
          if (Each->End < Uses.endOf(Life))
            Releases.push_back({Life, Each->End});
    }
  }
  return Releases;
}
