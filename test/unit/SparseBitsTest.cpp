//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// SparseBits must agree with std::set.
///
//===----------------------------------------------------------------------===//

#include "support/SparseBits.h"
#include "gtest/gtest.h"
#include <random>
#include <set>

using namespace tensorlife;

TEST(SparseBits, AgreesWithASet) {
  for (unsigned Seed = 0; Seed != 50; ++Seed) {
    std::mt19937 Random(Seed);
    SparseBits Bits[2];
    std::set<unsigned> Sets[2];
    for (unsigned Turn = 0; Turn != 300; ++Turn) {
      const unsigned Own = Random() % 2, Bit = Random() % (Seed * 40 + 10);
      const size_t Before = Sets[Own].size();
      ASSERT_EQ(Bits[Own].test(Bit), Sets[Own].count(Bit) == 1);
      if (Turn % 20 == 0) {
        Sets[Own].insert(Sets[1 - Own].begin(), Sets[1 - Own].end());
        ASSERT_EQ(Bits[Own].add(Bits[1 - Own]), Sets[Own].size() != Before);
      } else if (Turn % 20 == 10) {
        Sets[Own] = Sets[1 - Own];
        Bits[Own] = Bits[1 - Own];
      } else if (Sets[Own].erase(Bit)) {
        Bits[Own].reset(Bit);
      } else {
        Sets[Own].insert(Bit);
        Bits[Own].set(Bit);
      }
      std::vector<unsigned> Listed;
      Bits[Own].forEach([&](unsigned Each) { Listed.push_back(Each); });
      ASSERT_EQ(Listed, std::vector(Sets[Own].begin(), Sets[Own].end()));
    }
  }
}
