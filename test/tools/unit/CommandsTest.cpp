//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests the translation of nvcc's options.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/commands/Nvcc.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace tensorlife;

namespace {

/// Has a toolkit of its own, with nothing but the files that identify one.
class NvccTest : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(sys::fs::createUniqueDirectory("tensorlife", Root));
    ASSERT_FALSE(sys::fs::create_directories(Root + "/bin"));
    ASSERT_FALSE(sys::fs::create_directories(Root + "/include/cccl"));
    save("bin/nvcc", "");
    save("include/cuda_runtime.h", "");
  }

  void TearDown() override { ASSERT_FALSE(sys::fs::remove_directories(Root)); }

  void save(StringRef Name, StringRef Text) {
    std::error_code EC;
    raw_fd_ostream((Root + "/" + Name).str(), EC) << Text;
  }

  std::string translate(std::vector<std::string> Words) {
    Words.insert(Words.begin(), (Root + "/bin/nvcc").str());
    Expected<std::vector<std::string>> Result =
        translateNvcc(Words, Root, "a.cu");
    return Result ? join(*Result, " ") : toString(Result.takeError());
  }

  /// Returns only what stems from \p Words.
  std::string flags(std::vector<std::string> Words) {
    const std::string All = translate(std::move(Words));
    return StringRef(All)
        .split("--cuda-host-only")
        .first.split(' ')
        .second.trim()
        .str();
  }

  SmallString<128> Root;
};

TEST_F(NvccTest, TakesEverySpellingOfAValue) {
  EXPECT_EQ(flags({"-Ia", "-I", "b", "-I=c", "--include-path", "d,e"}),
            "-Ia -Ib -Ic -Id -Ie");
  EXPECT_EQ(
      flags({"-isystem=a", "--pre-include", "b.h", "-std", "c++17", "-O3"}),
      "-isystem a -include b.h -std=c++17 -O3");
  EXPECT_EQ(flags({"-DA=1,B", "-D", "C=1\\,2", "-DD=\"x,y\"", "-UE"}),
            "-DA=1 -DB -DC=1,2 -DD=\"x,y\" -UE");
}

TEST_F(NvccTest, UnwrapsTheHostCompilersFlags) {
  EXPECT_EQ(flags({"--compiler-options", "'-fPIC'", "-Xcompiler=-DA,-DB",
                   "-Xcompiler", "\"-fopenmp -DC\"", "-pthread"}),
            "-fPIC -DA -DB -fopenmp -DC -pthread");
}

TEST_F(NvccTest, DropsWhatOnlyTheDeviceOrTheOutputSees) {
  EXPECT_EQ(flags({"-gencode", "arch=compute_90,code=sm_90", "-Xptxas", "-O1",
                   "-Xcudafe", "--diag_suppress=1", "-Ofc=max", "-ccbin", "g++",
                   "--expt-relaxed-constexpr", "-MD", "-MF", "a.d", "-dc",
                   "a.cu", "-o", "a.o"}),
            "");
}

TEST_F(NvccTest, ReadsOptionsFiles) {
  save("flags.rsp", "-I\"with space\" -DA\n");
  EXPECT_EQ(flags({"--options-file", "flags.rsp"}), "-Iwith space -DA");
  save("loop.rsp", "-optf loop.rsp");
  EXPECT_TRUE(StringRef(translate({"-optf", "loop.rsp"})).contains("itself"));
  EXPECT_TRUE(
      StringRef(translate({"-optf", "absent"})).contains("cannot read"));
}

TEST_F(NvccTest, AddsWhatNvccSearchesByItself) {
  const std::string Cuda = translate({}), Plain = translate({"-x", "c++"});
  EXPECT_TRUE(StringRef(Cuda).contains("/cccl "));
  EXPECT_TRUE(StringRef(Cuda).ends_with(" -xcuda -c a.cu"));
  EXPECT_TRUE(StringRef(Plain).contains("/cccl "));
  EXPECT_TRUE(StringRef(Plain).ends_with(" -xc++ -c a.cu"));
}

} // namespace
