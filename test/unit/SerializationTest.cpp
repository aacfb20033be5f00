//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Facts survive being stored, and damaged ones are refused.
///
//===----------------------------------------------------------------------===//

#include "ir/Serialization.h"
#include "test/unit/RandomProgram.h"
#include "llvm/Support/raw_ostream.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace tensorlife;

static std::string randomFacts(unsigned Seed) {
  RandomProgram Generated(Seed);
  Generated.P.Files.add({"caf\xc3\xa9.cpp", {}});
  Generated.Driver.Variables[VariableId(0)].Constant = -int64_t{Seed};
  Generated.P.Functions.add(Generated.Driver);
  return writeFacts(Generated.P);
}

TEST(Serialization, ReadsWhatItWrites) {
  for (unsigned Seed = 0; Seed != 100; ++Seed) {
    const std::string Bytes = randomFacts(Seed);
    const Program Read = cantFail(readFacts(Bytes));
    EXPECT_EQ(Read.Functions[FunctionId(0)].Variables[VariableId(0)].Constant,
              -int64_t{Seed});
    EXPECT_EQ(writeFacts(Read), Bytes) << "seed " << Seed;
  }
}

TEST(Serialization, RefusesEveryTruncation) {
  const std::string Bytes = randomFacts(1);
  for (size_t Length = 0; Length != Bytes.size(); ++Length)
    ASSERT_EQ(toString(readFacts(Bytes.substr(0, Length)).takeError()),
              "the facts are truncated or damaged");
}
