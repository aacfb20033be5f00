//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A list that takes one pointer while it is empty.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_THINVECTOR_H
#define TENSORLIFE_SUPPORT_THINVECTOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include <memory>

namespace tensorlife {

/// For the lists in a program's millions of facts that are nearly always empty.
/// llvm::TinyPtrVector does the same, but holds only pointers.
template <typename T> class ThinVector {
public:
  using value_type = T; // NOLINT(readability-identifier-naming)

  ThinVector() = default;
  ThinVector(llvm::ArrayRef<T> From)
      : Items(From.empty() ? nullptr : std::make_unique<Storage>(From)) {}
  ThinVector(const ThinVector &Other) : ThinVector(Other.items()) {}
  ThinVector(ThinVector &&) noexcept = default;
  ThinVector &operator=(ThinVector Other) noexcept {
    Items = std::move(Other.Items);
    return *this;
  }

  T *begin() { return Items ? Items->begin() : nullptr; }
  T *end() { return Items ? Items->end() : nullptr; }
  const T *begin() const { return items().begin(); }
  const T *end() const { return items().end(); }
  size_t size() const { return items().size(); }
  bool empty() const { return items().empty(); }

  // NOLINTBEGIN(readability-identifier-naming): a container's usual names.
  void push_back(T Item) { storage().push_back(std::move(Item)); }
  void pop_back() { Items->pop_back(); }
  // NOLINTEND(readability-identifier-naming)
  void resize(size_t Size) {
    if (Size != size())
      storage().resize(Size);
  }

  friend bool operator==(const ThinVector &A, const ThinVector &B) {
    return A.items() == B.items();
  }

private:
  using Storage = llvm::SmallVector<T, 2>;

  llvm::ArrayRef<T> items() const {
    return Items ? llvm::ArrayRef<T>(*Items) : llvm::ArrayRef<T>();
  }
  Storage &storage() {
    if (!Items)
      Items = std::make_unique<Storage>();
    return *Items;
  }

  std::unique_ptr<Storage> Items;
};

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_THINVECTOR_H
