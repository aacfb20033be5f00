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

#include "runtime/Settings.h"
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
