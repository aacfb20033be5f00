//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// ThinVector must agree with std::vector.
///
//===----------------------------------------------------------------------===//

#include "support/ThinVector.h"
#include "gtest/gtest.h"
#include <random>

using namespace tensorlife;

TEST(ThinVector, AgreesWithAVector) {
  for (unsigned Seed = 0; Seed != 50; ++Seed) {
    std::mt19937 Random(Seed);
    ThinVector<unsigned> Thin[2];
    std::vector<unsigned> Plain[2];
    for (unsigned Turn = 0; Turn != 200; ++Turn) {
      const unsigned Own = Random() % 2, Number = Random() % 6;
      switch (Random() % 4) {
      case 0:
        Thin[Own] = Thin[Number % 2];
        Plain[Own] = Plain[Number % 2];
        break;
      case 1:
        Thin[Own].resize(Number);
        Plain[Own].resize(Number);
        break;
      case 2:
        Thin[Own].push_back(Number);
        Plain[Own].push_back(Number);
        break;
      default:
        for (; !Plain[Own].empty(); Plain[Own].pop_back())
          Thin[Own].pop_back();
      }
      for (const unsigned Each : {0U, 1U})
        ASSERT_EQ(std::vector(Thin[Each].begin(), Thin[Each].end()),
                  Plain[Each]);
      ASSERT_EQ(Thin[0] == Thin[1], Plain[0] == Plain[1]);
    }
  }
}
