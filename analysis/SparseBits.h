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

#ifndef TENSORLIFE_ANALYSIS_SPARSEBITS_H
#define TENSORLIFE_ANALYSIS_SPARSEBITS_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"
#include <vector>

namespace tensorlife {

/// llvm::SparseBitVector allocates each of its words, and a dataflow problem
/// spends its time on that. This keeps them in one sorted array.
class SparseBits {
public:
  bool test(unsigned Bit) const {
    const size_t At = position(Bit);
    return holds(At, Bit) && (Words[At].Bits & mask(Bit));
  }

  void set(unsigned Bit) {
    const size_t At = position(Bit);
    if (!holds(At, Bit))
      Words.insert(Words.begin() + At, {Bit / WordSize, 0});
    Words[At].Bits |= mask(Bit);
  }

  void reset(unsigned Bit) {
    const size_t At = position(Bit);
    if (!holds(At, Bit))
      return;
    Words[At].Bits &= ~mask(Bit);
    if (!Words[At].Bits)
      Words.erase(Words.begin() + At);
  }

  /// Returns whether that added a bit.
  bool add(const SparseBits &Other) {
    bool Grew = false;
    const size_t Own = Words.size();
    size_t At = 0;
    for (const Word &Theirs : Other.Words) {
      while (At != Own && Words[At].Index < Theirs.Index)
        ++At;
      if (At == Own || Words[At].Index != Theirs.Index) {
        Words.push_back(Theirs);
      } else if (Theirs.Bits & ~Words[At].Bits) {
        Words[At].Bits |= Theirs.Bits;
        Grew = true;
      }
    }
    std::inplace_merge(
        Words.begin(), Words.begin() + Own, Words.end(),
        [](const Word &A, const Word &B) { return A.Index < B.Index; });
    return Grew || Words.size() != Own;
  }

  /// In rising order.
  template <typename Visitor> void forEach(Visitor Visit) const {
    for (const Word &W : Words)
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

  size_t position(unsigned Bit) const {
    return llvm::partition_point(
               Words, [&](const Word &W) { return W.Index < Bit / WordSize; }) -
           Words.begin();
  }

  bool holds(size_t At, unsigned Bit) const {
    return At != Words.size() && Words[At].Index == Bit / WordSize;
  }

  std::vector<Word> Words;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_SPARSEBITS_H
