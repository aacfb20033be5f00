//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Remembers each return address's rule, in few of the processor's cache lines.
///
/// A kernel evicts the shim's data between two allocations, and a walk needs
/// each rule before it can ask for the next. In a hash table, every frame would
/// thus wait for memory.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_RULECACHE_H
#define TENSORLIFE_RUNTIME_SHIM_RULECACHE_H

#include "runtime/shim/Containers.h"
#include "runtime/shim/FrameRule.h"
#include <cstring>

namespace tensorlife::shim {

/// The entries lie in the order in which walks first met them, so a caller's
/// mostly follows its callee's. An entry never changes its address, which lets
/// threads share the cache without a lock. A full cache takes no more.
class RuleCache {
public:
  /// The entry that a walk found last. Zero stands for none.
  using Cursor = uint16_t;
  static constexpr uint32_t Capacity = UINT16_MAX;

  /// Returns the rule for \p Address, which must not be zero. \p Read supplies
  /// it if it is unknown.
  template <typename Reader>
  FrameRule find(uintptr_t Address, Cursor &At, Reader Read) {
    At = holds(At + 1, Address) ? At + 1 : seek(Address);
    static_assert(sizeof(FrameRule) == sizeof(uint64_t));
    FrameRule Rule;
    uint64_t Word = Entries[At].Rule.load(std::memory_order_relaxed);
    if (__builtin_expect(!Word, false)) {
      FrameRule Fresh = Read();
      memcpy(&Word, &Fresh, sizeof(Word));
      if (At)
        Entries[At].Rule.store(Word, std::memory_order_relaxed);
    }
    memcpy(&Rule, &Word, sizeof(Rule));
    return Rule;
  }

  bool knows(uintptr_t Address) const {
    return Entries[Index.find(Address)].Rule.load(std::memory_order_relaxed);
  }

  void forget() {
    for (uint32_t I = Count; I; --I)
      Entries[I].Rule.store(0, std::memory_order_relaxed);
  }

private:
  struct Entry {
    std::atomic<uint64_t> Address{0}, Rule{0};
  };

  static constexpr size_t HintCount = 2048;
  static constexpr size_t EntriesPerLine = 64 / sizeof(Entry);

  bool holds(size_t Number, uintptr_t Address) const {
    return Entries[Number].Address.load(std::memory_order_relaxed) == Address;
  }

  Cursor seek(uintptr_t Address) {
    std::atomic<Cursor> &Hint = Hints[mix(0, Address) % HintCount];
    Cursor Found = Hint.load(std::memory_order_relaxed);
    if (!holds(Found, Address)) {
      Found = Index.find(Address);
      if (!Found)
        Found = append(Address);
      Hint.store(Found, std::memory_order_relaxed);
    }
    __builtin_prefetch(&Entries[Found + EntriesPerLine]);
    __builtin_prefetch(&Entries[Found + 2 * EntriesPerLine]);
    return Found;
  }

  /// Two threads may each append the same address, which does no harm.
  Cursor append(uintptr_t Address) {
    uint32_t Last = Count;
    do {
      if (Last == Capacity)
        return 0;
    } while (!Count.compare_exchange_weak(Last, Last + 1));
    Entries[Last + 1].Address.store(Address, std::memory_order_relaxed);
    Index.insert(Address, Last + 1);
    return Last + 1;
  }

  /// Guesses that fit one page, and mostly save a look into the sparse index.
  std::atomic<Cursor> Hints[HintCount] = {};
  /// The first stays empty, and so do those that are there to be looked ahead
  /// at.
  Entry Entries[1 + Capacity + 2 * EntriesPerLine];
  SharedCache<1 << 16> Index;
  std::atomic<uint32_t> Count{0};
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_RULECACHE_H
