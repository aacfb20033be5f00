//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Typed indices, and the vector that they index.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_ID_H
#define TENSORLIFE_SUPPORT_ID_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMapInfo.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include <vector>

namespace tensorlife {

/// The index of a \p T. A default-constructed one refers to nothing.
template <typename T> class Id {
public:
  constexpr Id() = default;
  constexpr explicit Id(unsigned Index) : Index(Index) {}

  constexpr unsigned index() const { return Index; }
  constexpr explicit operator bool() const { return Index != None; }

  friend bool operator==(Id A, Id B) { return A.Index == B.Index; }
  friend bool operator!=(Id A, Id B) { return A.Index != B.Index; }
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
  friend llvm::hash_code hash_value(Id I) { return llvm::hash_value(I.Index); }
  friend bool operator<(Id A, Id B) { return A.Index < B.Index; }

private:
  static constexpr unsigned None = ~0U - 2;
  unsigned Index = None;
};

template <typename T> class IdVector {
public:
  Id<T> add(T Item) {
    if (Items.size() == Items.capacity())
      reallocate(std::max<size_t>(2 * Items.size(), 4));
    Items.push_back(std::move(Item));
    return Id<T>(Items.size() - 1);
  }

  T &operator[](Id<T> I) { return Items[I.index()]; }
  const T &operator[](Id<T> I) const { return Items[I.index()]; }

  unsigned size() const { return Items.size(); }
  void resize(unsigned Size) { Items.resize(Size); }
  void shrinkToFit() {
    if (Items.size() != Items.capacity())
      reallocate(Items.size());
  }
  auto begin() { return Items.begin(); }
  auto end() { return Items.end(); }
  auto begin() const { return Items.begin(); }
  auto end() const { return Items.end(); }

  /// The ids of the items that exist now.
  auto ids() const {
    return llvm::map_range(llvm::seq(0U, size()),
                           [](unsigned Index) { return Id<T>(Index); });
  }

private:
  /// std::vector would copy each item that has a SmallVector in it, since
  /// moving one is not noexcept. Without exceptions, it would never shrink.
  void reallocate(size_t Capacity) {
    std::vector<T> Moved;
    Moved.reserve(Capacity);
    llvm::move(Items, std::back_inserter(Moved));
    Items = std::move(Moved);
  }

  std::vector<T> Items;
};

/// For lists that are too short to be worth a set.
template <typename List, typename Items>
void appendMissing(List &To, const Items &From) {
  for (const auto &Item : From)
    if (!llvm::is_contained(To, Item))
      To.push_back(Item);
}

} // namespace tensorlife

template <typename T> struct llvm::DenseMapInfo<tensorlife::Id<T>> {
  using Key = tensorlife::Id<T>;
  static Key getEmptyKey() { return Key(~0U); }
  static Key getTombstoneKey() { return Key(~0U - 1); }
  static unsigned getHashValue(Key K) { return K.index() * 37U; }
  static bool isEqual(Key A, Key B) { return A == B; }
};

#endif // TENSORLIFE_SUPPORT_ID_H
