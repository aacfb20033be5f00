//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests what a finding's identity holds, and that layout is no part of it.
///
//===----------------------------------------------------------------------===//

#include "report/Identity.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/raw_ostream.h"
#include "gtest/gtest.h"
#include <random>

using namespace llvm;
using namespace tensorlife;

/// Identifies a finding at the word "kept" in \p Text.
static Identity identityIn(StringRef Text) {
  SmallString<128> Path;
  int FD = -1;
  EXPECT_FALSE(sys::fs::createTemporaryFile("tensorlife", "cpp", FD, Path));
  const FileRemover Remover(Path);
  raw_fd_ostream(FD, /*shouldClose=*/true) << Text;
  Report Finding;
  Finding.Message.At = {std::string(Path), unsigned(Text.find("kept"))};
  SourceTexts Texts;
  return Identifier(Texts).identify(Finding);
}

TEST(IdentityTest, TakesOneStatement) {
  for (const StringRef Text :
       {"a(); T x = kept(1); b();", "if (f(a)) T x = kept(1);",
        "for (i = 0; i < n; ++i) { T x = kept(1); }",
        "if (a) b(); else T x = kept(1);", "#if A\nT x = kept(1);\n#endif",
        "s = R\"(\";)\"; n = 1'0; c = '\"'; T x = kept(1);",
        "\xEF\xBB\xBFT x = kept(1)"})
    EXPECT_EQ(identityIn(Text).Code, "T x=kept(1)") << Text.str();
  EXPECT_EQ(identityIn("for (a; kept; b) c();").Code, "for(a;kept;b)");
  EXPECT_EQ(identityIn("kept(\"long\" \"text\");").Code, "kept()");
}

TEST(IdentityTest, IgnoresAnyLayout) {
  const StringRef Tokens = "if ( a ) { before ( ) ; const std :: vector < T < "
                           "int > > x = kept [ 0 ] -> to ( d , 1.5 ) ; }";
  static constexpr StringLiteral Gaps[] = {
      " ", "\t", "\n", "\r\n", " /* ; } \xE9 */", " // {\n", " \\\n"};
  std::mt19937 Random(7);
  for (unsigned Round = 0; Round != 200; ++Round) {
    std::string Text;
    for (const StringRef Token : split(Tokens, ' '))
      Text += (Gaps[Random() % std::size(Gaps)] + Token).str();
    const Identity Id = identityIn(Text);
    EXPECT_EQ(Id.Code, "const std::vector<T<int>>x=kept[0]->to(d,1.5)") << Text;
    EXPECT_EQ(Id.Preceding, "before()") << Text;
  }
}

TEST(IdentityTest, TellsCopiesApartByWhatPrecedesThem) {
  const Identity Old{"check", "/a.cpp", "f", "kept()", "old()"};
  const Identity Copy{"check", "/a.cpp", "f", "kept()", "pasted()"};
  std::vector<Identity> Known = {Old};
  SourceTexts Texts;
  const BitVector Matched = takeMatches(Known, {Copy, Old}, Texts).Known;
  EXPECT_TRUE(!Matched[0] && Matched[1] && Known.empty());
}

TEST(IdentityTest, GivesEachOfEqualStatementsTheEntryThatCoversIt) {
  auto Weighing = [](unsigned Severity) {
    return Identity{"check", "/a.cpp", "f", "kept()", "", 1, {{Severity, 1}}};
  };
  SourceTexts Texts;
  std::vector<Identity> Known = {Weighing(1), Weighing(0)};
  EXPECT_TRUE(
      takeMatches(Known, {Weighing(0), Weighing(1)}, Texts).Known.all());

  Known = {Weighing(1), Weighing(0)};
  const Matches Result = takeMatches(Known, {Weighing(1), Weighing(1)}, Texts);
  EXPECT_EQ(Result.Known.count(), 1U);
  EXPECT_EQ(Result.Worse.count(), 1U);
  EXPECT_TRUE(Known.empty());
}
