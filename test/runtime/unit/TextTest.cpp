//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests how sizes and names are read and written.
///
//===----------------------------------------------------------------------===//

#include "runtime/CommandLine.h"
#include "runtime/Settings.h"
#include "tools/trace/Libraries.h"
#include "tools/trace/SourceFrame.h"
#include "tools/trace/Support.h"
#include <gtest/gtest.h>

using namespace tensorlife;
using namespace tensorlife::trace;

TEST(Sizes, AreParsed) {
  EXPECT_EQ(parseSize("2GiB"), uint64_t(2) << 30);
  EXPECT_EQ(parseSize("1.5 GB"), 1'500'000'000U);
  EXPECT_EQ(parseSize("0"), 0U);
  for (const char *Bad :
       {"", "GiB", "-1", "1e9", "1..2", "2G", "1 MiB ", "99999999999TiB"})
    EXPECT_FALSE(parseSize(Bad)) << Bad;
}

TEST(Sizes, AreFormatted) {
  EXPECT_EQ(formatBytes(1023), "1023 B");
  EXPECT_EQ(formatBytes((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(formatBytes(UINT64_MAX), "16.0 EiB");
}

TEST(Names, KeepUnicodeAndSpellOutTheRest) {
  EXPECT_EQ(printable("größe 大 🙂"), "größe 大 🙂");
  EXPECT_EQ(printable("a\n\x1b\xc2\x9b"), R"(a\x0a\x1b\xc2\x9b)");
  EXPECT_EQ(printable("\xc0\xaf\xed\xa0\x80\xe5\xa4"),
            R"(\xc0\xaf\xed\xa0\x80\xe5\xa4)");
}

TEST(Names, LoseTheirTypes) {
  EXPECT_EQ(functionName("main"), "main");
  EXPECT_EQ(functionName("_Zbroken"), "_Zbroken");
  EXPECT_EQ(functionName("_ZNK3Net7forwardEi"), "Net::forward");
  EXPECT_EQ(functionName("_ZN12_GLOBAL__N_14stepIiEESt6vectorIT_SaIS2_EEv"),
            "step");
  EXPECT_EQ(functionName("_ZZ4mainENKUliE_clEi"),
            "main::{lambda#1}::operator()");
  EXPECT_EQ(functionName("_ZN2atlsERSoi"), "at::operator<<");
  EXPECT_EQ(functionName("_Z4nameB5cxx11v.cold"), "name");
}

TEST(Libraries, AreKnownByTheirWholeNames) {
  for (const char *Known :
       {"/opt/libtorch/lib/libtorch_cpu.so", "libcudart.so.12.4.127",
        "libcudart-d0da41ae.so.11.0", "libc-2.31.so", "ld-linux-x86-64.so.2",
        "libnvidia-ml.so.1", "libpython3.11.so.1.0", "/usr/bin/python3.13t"})
    EXPECT_TRUE(isLibraryModule(Known)) << Known;
  for (const char *Own :
       {"libcuda_ops.so", "libtorch_ops.so", "libc10_extras.so", "libnvs.so",
        "libcuda-ops.so", "libtorch.ops.so", "libcudart_helpers.so", "ld-train",
        "libpython_bridge.so", "python3_embed", "/lib/python3_ext/libops.so"})
    EXPECT_FALSE(isLibraryModule(Own)) << Own;
}

TEST(Frames, AreTheUsersDespiteTheirBeginnings) {
  EXPECT_TRUE(isUserCode({"grab", "/src/include/cuda_utils.h", 1, "train"}));
  EXPECT_TRUE(isUserCode({"_start_epoch", "train.cpp", 1, "train"}));
  EXPECT_TRUE(isUserCode({"cudaWorkspace", "", 0, "train"}));
  EXPECT_FALSE(isUserCode({"cudaMallocAsync_ptsz", "", 0, "train"}));
  EXPECT_FALSE(
      isUserCode({"cudaMalloc", "/cuda/include/cuda_runtime.h", 1, "train"}));
}

TEST(CommandLines, LoseTheirArguments) {
  constexpr std::pair<const char *, std::string_view> Cases[] = {
      {"./train KEY", "./train"},
      {"sh -c KEY", "sh"},
      {"python_server KEY", "python_server"},
      {"/bin/python3.11 -u train.py KEY", "/bin/python3.11 train.py"},
      {"python -X KEY -WKEY -uW KEY a.py -m KEY", "python a.py"},
      {"python --check-hash-based-pycs always a.py KEY", "python a.py"},
      {"python -m pkg KEY", "python -m pkg"},
      {"python -umpkg KEY", "python -m pkg"},
      {"python -c KEY KEY", "python -c"},
      {"python -IcKEY KEY", "python -c"},
      {"python - KEY", "python -"},
      {"python -- -a.py KEY", "python -a.py"},
      {"python -X", "python"}};
  for (auto [Given, Expected] : Cases) {
    std::string Words = Given, Kept;
    for (char &Letter : Words)
      Letter = Letter == ' ' ? '\0' : Letter;
    forEachNamingWord(Words, [&](std::string_view Word) {
      Kept.append(Kept.empty() ? "" : " ").append(Word);
    });
    EXPECT_EQ(Kept, Expected);
  }
}
