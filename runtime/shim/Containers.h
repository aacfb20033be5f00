//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The shim's containers.
///
/// The shim links no C++ library, since the one that it would bring in could be
/// older than the one that libtorch needs. Its hooks also run before its
/// constructors and after its destructors, so these types have neither.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CONTAINERS_H
#define TENSORLIFE_RUNTIME_SHIM_CONTAINERS_H

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <sys/mman.h>

namespace tensorlife::shim {

template <typename T> T *pointerAt(uintptr_t Address) {
  return reinterpret_cast<T *>(Address); // NOLINT(performance-no-int-to-ptr)
}

inline uintptr_t addressOf(const void *Pointer) {
  return reinterpret_cast<uintptr_t>(Pointer);
}

/// Folds \p Value into \p Hash.
inline uint64_t mix(uint64_t Hash, uint64_t Value) {
  Hash = (Hash ^ Value) * 0x9e3779b97f4a7c15;
  return Hash ^ (Hash >> 32);
}

/// Returns zeroed memory that the program's allocator knows nothing of, or
/// null.
template <typename T> T *mapArray(size_t Count) {
  void *Pages = mmap(nullptr, Count * sizeof(T), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return Pages == MAP_FAILED ? nullptr : static_cast<T *>(Pages);
}

/// Maps keys other than zero to plain values, by linear probing.
template <typename Value> class HashMap {
public:
  Value *find(uint64_t Key) {
    if (!Count || !Key)
      return nullptr;
    Slot &Found = probe(Key);
    return Found.Key ? &Found.Mapped : nullptr;
  }

  /// Starts to fetch the key's slot, so that other work can overlap the wait.
  void prefetch(uint64_t Key) const {
    if (Slots)
      __builtin_prefetch(&Slots[home(Key)]);
  }

  /// Returns the key's value, which starts as zero, or null without memory.
  Value *insert(uint64_t Key) {
    if (Count * 2 >= Capacity && !grow())
      return nullptr;
    Slot &Found = probe(Key);
    if (!Found.Key) {
      Found = {Key, Value()};
      ++Count;
    }
    return &Found.Mapped;
  }

  /// Takes a key that is present. Later entries close the gap, so that the
  /// table does not fill with tombstones in a long run.
  void erase(uint64_t Key) {
    size_t Gap = &probe(Key) - Slots, Mask = Capacity - 1;
    for (size_t I = (Gap + 1) & Mask; Slots[I].Key; I = (I + 1) & Mask) {
      if (((I - home(Slots[I].Key)) & Mask) >= ((I - Gap) & Mask)) {
        Slots[Gap] = Slots[I];
        Gap = I;
      }
    }
    Slots[Gap].Key = 0;
    --Count;
  }

  template <typename Visitor> void forEach(Visitor Visit) {
    for (size_t I = 0; I < Capacity; ++I)
      if (Slots[I].Key)
        Visit(Slots[I].Key, Slots[I].Mapped);
  }

  void clear() {
    if (Slots)
      munmap(Slots, Capacity * sizeof(Slot));
    *this = HashMap();
  }

private:
  struct Slot {
    uint64_t Key;
    Value Mapped;
  };

  size_t home(uint64_t Key) const { return mix(0, Key) & (Capacity - 1); }

  Slot &probe(uint64_t Key) {
    size_t I = home(Key);
    while (Slots[I].Key && Slots[I].Key != Key)
      I = (I + 1) & (Capacity - 1);
    return Slots[I];
  }

  bool grow() {
    HashMap Larger;
    Larger.Capacity = Capacity ? Capacity * 2 : 256;
    Larger.Slots = mapArray<Slot>(Larger.Capacity);
    if (!Larger.Slots)
      return false;
    Larger.Count = Count;
    forEach([&](uint64_t Key, Value &Old) { Larger.probe(Key) = {Key, Old}; });
    clear();
    *this = Larger;
    return true;
  }

  Slot *Slots = nullptr;
  size_t Capacity = 0;
  size_t Count = 0;
};

/// Remembers a word for each key, for any number of threads and with no lock.
/// No key may be zero, and zero stands for no word. A crowded cache forgets.
template <size_t Capacity> class SharedCache {
public:
  uint64_t find(uint64_t Key) const {
    for (size_t I = 0; I < MaxProbes; ++I) {
      const Slot &Probed = Slots[(home(Key) + I) % Capacity];
      uint64_t Present = Probed.Key.load(std::memory_order_relaxed);
      if (Present == Key)
        return Probed.Mapped.load(std::memory_order_relaxed);
      if (!Present)
        break;
    }
    return 0;
  }

  void insert(uint64_t Key, uint64_t Mapped) {
    for (size_t I = 0; I < MaxProbes; ++I) {
      Slot &Probed = Slots[(home(Key) + I) % Capacity];
      uint64_t Present = 0;
      if (Probed.Key.compare_exchange_strong(Present, Key) || Present == Key)
        return Probed.Mapped.store(Mapped, std::memory_order_relaxed);
    }
  }

  /// The keys stay, so that no reader takes another key's word for its own.
  void forget() {
    for (Slot &Each : Slots)
      if (Each.Mapped.load(std::memory_order_relaxed))
        Each.Mapped.store(0, std::memory_order_relaxed);
  }

private:
  static constexpr size_t MaxProbes = 16;

  struct Slot {
    std::atomic<uint64_t> Key{0}, Mapped{0};
  };

  /// Keys are addresses of code, whose low bits vary enough.
  static size_t home(uint64_t Key) { return Key ^ (Key >> 48); }

  Slot Slots[Capacity];
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_CONTAINERS_H
