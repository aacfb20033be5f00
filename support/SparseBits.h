//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A set of numbers that is cheap to copy and to join.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_SPARSEBITS_H
#define TENSORLIFE_SUPPORT_SPARSEBITS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"
#include <memory>
#include <vector>

namespace tensorlife {

/// llvm::SparseBitVector allocates each of its words, and a dataflow problem
/// spends its time on that. This keeps them in one sorted array, which copies
/// share until one changes: most branches leave a state as it is.
class SparseBits {
public:
  bool test(unsigned Bit) const {
    const size_t At = position(Bit);
    return holds(At, Bit) && (words()[At].Bits & mask(Bit));
  }

  void set(unsigned Bit) {
    if (test(Bit))
      return;
    const size_t At = position(Bit);
    std::vector<Word> &Words = unshare();
    if (!holds(At, Bit))
      Words.insert(Words.begin() + At, {Bit / WordSize, 0});
    Words[At].Bits |= mask(Bit);
  }

  void reset(unsigned Bit) {
    if (!test(Bit))
      return;
    const size_t At = position(Bit);
    std::vector<Word> &Words = unshare();
    Words[At].Bits &= ~mask(Bit);
    if (!Words[At].Bits)
      Words.erase(Words.begin() + At);
  }

  /// Returns whether that added a bit.
  bool add(const SparseBits &Other) {
    if (includes(Other))
      return false;
    if (Other.includes(*this)) {
      Shared = Other.Shared;
      return true;
    }
    auto Both = std::make_shared<std::vector<Word>>();
    llvm::ArrayRef<Word> A = words(), B = Other.words();
    Both->reserve(std::max(A.size(), B.size()));
    while (!A.empty() || !B.empty()) {
      if (A.empty() || (!B.empty() && B[0].Index < A[0].Index))
        std::swap(A, B);
      if (Both->empty() || Both->back().Index != A[0].Index)
        Both->push_back(A[0]);
      else
        Both->back().Bits |= A[0].Bits;
      A = A.drop_front();
    }
    Shared = std::move(Both);
    return true;
  }

  /// In rising order.
  template <typename Visitor> void forEach(Visitor Visit) const {
    for (const Word &W : words())
      for (uint64_t Rest = W.Bits; Rest; Rest &= Rest - 1)
        Visit(W.Index * WordSize + llvm::countr_zero(Rest));
  }

private:
  static constexpr unsigned WordSize = 64;

  struct Word {
    unsigned Index;
    uint64_t Bits;
  };

  static uint64_t mask(unsigned Bit) { return uint64_t(1) << Bit % WordSize; }

  llvm::ArrayRef<Word> words() const {
    return Shared ? llvm::ArrayRef(*Shared) : llvm::ArrayRef<Word>();
  }

  std::vector<Word> &unshare() {
    if (Shared.use_count() != 1)
      Shared = std::make_shared<std::vector<Word>>(words().vec());
    return *Shared;
  }

  size_t position(unsigned Bit) const {
    return llvm::partition_point(
               words(),
               [&](const Word &W) { return W.Index < Bit / WordSize; }) -
           words().begin();
  }

  bool holds(size_t At, unsigned Bit) const {
    return At != words().size() && words()[At].Index == Bit / WordSize;
  }

  bool includes(const SparseBits &Other) const {
    llvm::ArrayRef<Word> Own = words();
    return Shared == Other.Shared ||
           llvm::all_of(Other.words(), [&](const Word &Theirs) {
             Own = Own.drop_while(
                 [&](const Word &W) { return W.Index < Theirs.Index; });
             return !Own.empty() && Own[0].Index == Theirs.Index &&
                    !(Theirs.Bits & ~Own[0].Bits);
           });
  }

  std::shared_ptr<std::vector<Word>> Shared;
};

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_SPARSEBITS_H
