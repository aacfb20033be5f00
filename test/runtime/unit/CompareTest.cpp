//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests how the lines and findings of two runs are paired and judged.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/compare/Comparison.h"
#include <gtest/gtest.h>
#include <sstream>

using namespace tensorlife::trace;

constexpr uint64_t MiB = 1 << 20;

static SourceFrame at(const std::string &File, unsigned Line) {
  SourceFrame Frame;
  Frame.Function = "forward";
  Frame.File = File;
  Frame.Line = Line;
  return Frame;
}

static Profile profileOf(const std::vector<Profile::Line> &Lines) {
  Profile Made;
  Profile::Device &Cpu = Made.Devices["cpu"];
  Cpu.Lines = Lines;
  for (const Profile::Line &Each : Lines)
    Cpu.PeakBytes += Each.BytesAtPeak;
  return Made;
}

/// Each line that changed, as "BEFORE>AFTER".
static std::string changes(const Profile &Before, const Profile &After) {
  Comparison Change(Before, After, {});
  std::string Text;
  for (auto [Old, New] : Change.Devices.at(0).Lines)
    Text += (Old ? Old->Frame.location() : "") + '>' +
            (New ? New->Frame.location() : "") + ' ';
  return Text;
}

TEST(Compare, FollowsLinesThatAnInsertionMoved) {
  Profile Before = profileOf({{at("a.py", 1), "mm", 10, 100},
                              {at("a.py", 2), "mm", 20, 200},
                              {at("a.py", 3), "exp", 30, 300}});
  Profile After = profileOf({{at("a.py", 1), "mm", 5, 50},
                             {at("a.py", 2), "mm", 10, 100},
                             {at("a.py", 3), "mm", 20, 200},
                             {at("a.py", 4), "exp", 0, 300}});
  EXPECT_EQ(changes(Before, After), "a.py:3>a.py:4 >a.py:1 ");
  EXPECT_EQ(changes(After, Before), "a.py:4>a.py:3 a.py:1> ");
}

TEST(Compare, KeepsALineThatWasEditedInPlace) {
  EXPECT_EQ(changes(profileOf({{at("a.py", 7), "mm", 10, 100}}),
                    profileOf({{at("a.py", 7), "clone", 1, 10}})),
            "a.py:7>a.py:7 ");
}

TEST(Compare, TellsFilesOfOneNameApartInAnotherCheckout) {
  Profile Before = profileOf({{at("/old/x/net.py", 1), "mm", 10, 1},
                              {at("/old/y/net.py", 1), "mm", 20, 1}});
  Profile After = profileOf({{at("/new/y/net.py", 1), "mm", 21, 1},
                             {at("/new/x/net.py", 1), "mm", 10, 1}});
  EXPECT_EQ(changes(Before, After), "/old/y/net.py:1>/new/y/net.py:1 ");
}

TEST(Compare, TakesAFileForRenamedOnlyIfItIsGone) {
  Profile::Line Old = {at("a.py", 1), "mm", 10, 1},
                New = {at("b.py", 1), "mm", 10, 1};
  EXPECT_EQ(changes(profileOf({Old}), profileOf({New})), "");
  EXPECT_EQ(changes(profileOf({Old}), profileOf({Old, New})), ">b.py:1 ");
}

TEST(Compare, AllowsARiseUpToTheTolerance) {
  auto Judge = [](uint64_t Before, uint64_t After, const Tolerance &Allowed) {
    return Comparison(profileOf({{at("a.py", 1), "mm", Before, 1}}),
                      profileOf({{at("a.py", 1), "mm", After, 1}}), Allowed)
        .verdict();
  };
  EXPECT_EQ(Judge(100 * MiB, 105 * MiB, {}), Verdict::Clean);
  EXPECT_EQ(Judge(100 * MiB, 105 * MiB + 1, {}), Verdict::Findings);
  EXPECT_EQ(Judge(64, 4096, {}), Verdict::Clean);
  EXPECT_EQ(Judge(64, 65, *parseTolerance("0")), Verdict::Findings);
  EXPECT_EQ(Judge(1000, 1025, *parseTolerance("2.5%")), Verdict::Clean);
  EXPECT_EQ(Judge(MiB, 3 * MiB, *parseTolerance("2MiB")), Verdict::Clean);
  for (const char *Bad : {"%", "-1%", "nan%", "inf%", "5 %", "5%%", "five"})
    EXPECT_FALSE(parseTolerance(Bad)) << Bad;
}

TEST(Compare, CountsOnlyNewFindings) {
  Profile Before, After;
  Before.Findings = {{"growth", at("a.py", 5), "", 10},
                     {"cycle", at("a.py", 9), "", 30}};
  After.Findings = {{"growth", at("a.py", 5), "", 20},
                    {"growth", at("a.py", 8), "", 10}};
  Comparison Change(Before, After, {});
  using List = std::vector<const Profile::Finding *>;
  EXPECT_EQ(Change.New, List{&After.Findings[0]});
  EXPECT_EQ(Change.Remaining, List{&After.Findings[1]});
  EXPECT_EQ(Change.Gone, List{&Before.Findings[1]});
  EXPECT_EQ(Change.verdict(), Verdict::Findings);
}

TEST(Compare, SaysThatAPeakStayedIfBothReadAlike) {
  Profile Before = profileOf({{at("a.py", 1), "mm", MiB, 1}}),
          After = profileOf({{at("a.py", 1), "mm", MiB + 12, 1}});
  std::ostringstream Text;
  writeComparison(Comparison(Before, After, {}), Text);
  EXPECT_TRUE(contains(Text.str(), "stayed near 1.0 MiB (+12 B)"));
}

TEST(Compare, CallsNoGapClean) {
  Profile Whole = profileOf({{at("a.py", 1), "mm", MiB, 1}}), Partial;
  Partial.Gaps = {"nothing was seen"};
  EXPECT_EQ(Comparison(Whole, Partial, {}).verdict(), Verdict::Incomplete);
  EXPECT_EQ(Comparison(Partial, Whole, {}).verdict(), Verdict::Incomplete);
}

static Result<Profile> parseProcesses(const std::string &Processes) {
  return parseProfile(R"({"version": 1, "verdict": "clean", "processes": [)" +
                      Processes + "]}");
}

TEST(Profiles, KeepRanksApartAndJoinWorkers) {
  auto Process = [](const std::string &Identity, int Peak) {
    return '{' + Identity +
           R"(, "devices": [{"device": "cpu", "peak_bytes": )" +
           std::to_string(Peak) + "}]}";
  };
  Result<Profile> Read = parseProcesses(
      Process(R"("rank": 0)", 1) + ',' + Process(R"("rank": 1)", 2) + ',' +
      Process(R"("forked_from": 7)", 4) + ',' +
      Process(R"("forked_from": 7)", 3));
  ASSERT_TRUE(Read);
  EXPECT_EQ(Read->Devices.size(), 3U);
  EXPECT_EQ(Read->Devices["cpu of rank 1"].PeakBytes, 2U);
  EXPECT_EQ(Read->Devices["cpu of a forked worker"].PeakBytes, 4U);
}

TEST(Profiles, AreRefusedWhenDamaged) {
  for (const char *Bad :
       {"", "1", "{", R"({"devices": 1})", R"({"devices": [{}]})",
        R"({"devices": [{"peak_bytes": -1}]})",
        R"({"devices": [{"peak_bytes": "1"}]})",
        R"({"devices": [{"peak_bytes": 18446744073709551615}]})",
        R"({"devices": [{"peak_bytes": 1, "lines_at_peak": [[]]}]})"})
    EXPECT_FALSE(parseProcesses(Bad)) << Bad;
}

TEST(Profiles, CannotSteerATerminal) {
  Result<Profile> Read = parseProcesses(R"({
    "devices": [{"device": "\u001b", "peak_bytes": 1, "lines_at_peak": [
      {"bytes": 1, "location": {"file": "\u001b", "function": "\u001b"}}]}],
    "findings": [{"kind": "\u001b", "message": "\u001b"}]})");
  ASSERT_TRUE(Read);
  std::ostringstream Out;
  writeComparison(Comparison(Profile(), *Read, {}), Out);
  EXPECT_TRUE(contains(Out.str(), R"(\x1b:0 in \x1b)"));
  EXPECT_FALSE(contains(Out.str(), "\x1b"));
}
