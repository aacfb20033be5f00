//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Remembers CUDA memory that was freed and has not been handed out again.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_FREEDRANGES_H
#define TENSORLIFE_RUNTIME_SHIM_FREEDRANGES_H

#include "runtime/TraceFormat.h"
#include <algorithm>

namespace tensorlife::shim {

struct FreedRange {
  uintptr_t Begin, End;
  uint64_t Event;
  format::SiteId Site;
  format::StackId FreeStack;
  /// Whether it still lies in libtorch's cache. Otherwise the driver has it,
  /// and may hand it out through a call that has no hook.
  bool IsCached = false;
};

/// Holds disjoint ranges in the order of their addresses. When it is full, the
/// one that was freed first goes.
class FreedRanges {
public:
  /// A range that overlaps the given one, or null.
  const FreedRange *find(uintptr_t Begin, uintptr_t End) {
    const FreedRange *First = firstEndingAfter(Begin);
    return First != end() && First->Begin < End ? First : nullptr;
  }

  /// Forgets each range that overlaps the given one.
  void reuse(uintptr_t Begin, uintptr_t End) {
    FreedRange *First = firstEndingAfter(Begin), *Last = First;
    while (Last != end() && Last->Begin < End)
      ++Last;
    erase(First, Last);
  }

  /// Notes that libtorch's cache gave these addresses back to the driver.
  void uncache(uintptr_t Begin, uintptr_t End) {
    for (FreedRange *Each = firstEndingAfter(Begin);
         Each != end() && Each->Begin < End; ++Each)
      Each->IsCached = false;
  }

  void insert(const FreedRange &New) {
    reuse(New.Begin, New.End);
    if (Count == Capacity) {
      FreedRange *Oldest = std::min_element(
          Ranges, end(), [](auto &A, auto &B) { return A.Event < B.Event; });
      erase(Oldest, Oldest + 1);
    }
    FreedRange *Place = firstEndingAfter(New.Begin);
    std::move_backward(Place, end(), end() + 1);
    *Place = New;
    ++Count;
  }

  void clear() { Count = 0; }

private:
  static constexpr size_t Capacity = 1024;

  FreedRange *end() { return Ranges + Count; }

  FreedRange *firstEndingAfter(uintptr_t Address) {
    return std::partition_point(
        Ranges, end(), [&](const FreedRange &R) { return R.End <= Address; });
  }

  void erase(FreedRange *First, FreedRange *Last) {
    if (First != Last)
      Count = std::move(Last, end(), First) - Ranges;
  }

  FreedRange Ranges[Capacity] = {};
  size_t Count = 0;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_FREEDRANGES_H
