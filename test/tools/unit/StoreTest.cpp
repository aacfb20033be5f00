//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests records and digests on random data.
///
//===----------------------------------------------------------------------===//

#include "frontend/UnitFacts.h"
#include "support/Record.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "gtest/gtest.h"
#include <random>

using namespace llvm;
using namespace tensorlife;

static std::string randomBytes(std::mt19937 &Random, size_t Size) {
  std::string Bytes(Size, '\0');
  for (char &Byte : Bytes)
    Byte = static_cast<char>(Random());
  return Bytes;
}

static Inputs randomInputs(std::mt19937 &Random) {
  Inputs Result(Random() % 5);
  for (Input &In : Result)
    In = {randomBytes(Random, Random() % 20),
          static_cast<Input::StateType>(Random() % 3),
          {Random(), Random()}};
  return Result;
}

namespace {

TEST(RecordTest, ReadsBackWhatWasWritten) {
  std::mt19937 Random(1);
  for (int Round = 0; Round != 200; ++Round) {
    const Inputs Written = randomInputs(Random);
    const std::optional<Inputs> Read = decode<Inputs>(encode(Written));
    ASSERT_TRUE(Read && Read->size() == Written.size());
    for (const auto &[A, B] : zip(Written, *Read))
      EXPECT_TRUE(A.Path == B.Path && A.State == B.State &&
                  A.Content == B.Content);
  }
}

TEST(RecordTest, RejectsEveryTruncationAndChange) {
  std::mt19937 Random(2);
  for (int Round = 0; Round != 20; ++Round) {
    const std::string Bytes = encode(randomInputs(Random));
    for (size_t Size = 0; Size != Bytes.size(); ++Size)
      EXPECT_FALSE(decode<Inputs>(Bytes.substr(0, Size)));

    const std::string Sealed = seal(Bytes);
    EXPECT_TRUE(unseal(Sealed) == Bytes);
    for (size_t At = 0; At != Sealed.size(); ++At) {
      std::string Changed = Sealed;
      Changed[At] ^= 1;
      EXPECT_FALSE(unseal(Changed));
      EXPECT_FALSE(unseal(StringRef(Sealed).take_front(At)));
    }
  }
}

TEST(RecordTest, RejectsNoise) {
  std::mt19937 Random(3);
  for (int Round = 0; Round != 1000; ++Round)
    EXPECT_FALSE(decode<UnitFacts>(randomBytes(Random, Random() % 200)));
}

TEST(DigestTest, IsTheSameForAFileAndItsText) {
  std::mt19937 Random(4);
  for (const size_t Size : {0, 1, 131071, 131072, 131073, 262144, 300000}) {
    std::string Text = randomBytes(Random, Size);
    int FD = -1;
    SmallString<128> Path;
    ASSERT_FALSE(sys::fs::createTemporaryFile("tensorlife", "", FD, Path));
    const FileRemover Remover(Path);
    raw_fd_ostream(FD, /*shouldClose=*/true) << Text;
    EXPECT_TRUE(Digest::ofFile(Path) == Digest::of(Text));
    if (Size) {
      Text[Random() % Size] ^= 1;
      EXPECT_TRUE(Digest::ofFile(Path) != Digest::of(Text));
    }
  }
}

} // namespace
