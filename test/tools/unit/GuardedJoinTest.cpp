//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests the join's isolation with a join that fails on purpose, since no known
/// input makes the real one fail.
///
//===----------------------------------------------------------------------===//

#include "project/join/GuardedJoin.h"
#include "gtest/gtest.h"
#include <csignal>
#include <unistd.h>

using namespace llvm;
using namespace tensorlife;

namespace {

class GuardedJoinTest : public testing::Test {
protected:
  /// Each file's facts are its name.
  Expected<ProjectFindings> join(ArrayRef<StringRef> Names) {
    Settings.Checks = {"check"};
    for (const StringRef Name : Names) {
      ProjectFile &File = P.Files.emplace_back();
      File.Role = ProjectFile::Implied;
      File.Name = File.Path = Name;
      File.Settings = &Settings;
      File.Units.emplace_back().State = UnitFacts::Lowered;
      File.Units.back().Facts = Name;
    }
    ExtractionOptions Limits;
    Limits.Timeout = std::chrono::seconds(is_contained(Names, "hang"));
    return joinGuarded(P, findOneInEach, Limits);
  }

  static Expected<Reports> findOneInEach(const Project &P,
                                         const std::vector<std::string> &) {
    Reports Found;
    for (const ProjectFile &File : P.Files) {
      if (File.hasFailed())
        continue;
      if (File.Name == "crash" || (File.Name == "clash" && !Found.empty()))
        std::raise(SIGKILL);
      if (File.Name == "hang")
        pause();
      if (File.Name == "error")
        return createStringError("an ordinary error");
      Found.emplace_back().Message.At.Path = File.Name;
    }
    return Found;
  }

  FileSettings Settings;
  Project P{Database(nullptr), {}};
};

TEST_F(GuardedJoinTest, LosesOnlyTheFilesThatCrashOrHang) {
  const FindingsByFile Found =
      cantFail(join({"a", "crash", "hang", "b"})).at(Settings.Checks);
  EXPECT_EQ(Found.size(), 2U);
  EXPECT_TRUE(Found.contains("a") && Found.contains("b"));
  EXPECT_TRUE(StringRef(P.Files[1].Problem)
                  .starts_with("'crash' was not checked, because its analysis "
                               "crashed (Killed)"));
  EXPECT_TRUE(StringRef(P.Files[2].Problem).contains("(--timeout)"));
}

TEST_F(GuardedJoinTest, ReportsACrashThatTakesTwoFiles) {
  EXPECT_TRUE(StringRef(toString(join({"a", "clash"}).takeError()))
                  .starts_with("the analysis of the files together crashed"));
}

TEST_F(GuardedJoinTest, PassesAnErrorOn) {
  EXPECT_EQ(toString(join({"a", "error"}).takeError()), "an ordinary error");
}

} // namespace
