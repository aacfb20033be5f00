//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests how --fix combines edits.
///
//===----------------------------------------------------------------------===//

#include "project/fixes/FixApplier.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "gtest/gtest.h"
#include <csignal>
#include <random>
#include <sys/resource.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

using namespace llvm;
using namespace tensorlife;

namespace {

class FixApplierTest : public testing::Test {
protected:
  void SetUp() override {
    SmallString<128> Created;
    ASSERT_FALSE(sys::fs::createUniqueDirectory("tensorlife", Created));
    ASSERT_FALSE(sys::fs::real_path(Created, Folder));
  }

  void TearDown() override {
    ASSERT_FALSE(sys::fs::remove_directories(Folder));
  }

  static void save(StringRef Path, StringRef Text) {
    std::error_code EC;
    raw_fd_ostream(Path, EC) << Text;
  }

  static std::string load(StringRef Path) {
    return (*MemoryBuffer::getFile(Path))->getBuffer().str();
  }

  /// Creates a file and reads it as the analysis would.
  std::string analysed(StringRef Name, StringRef Text) {
    std::string Path = (Folder + "/" + Name).str();
    save(Path, Text);
    Analysed[Path] = Digest::of(Text);
    return Path;
  }

  size_t countFiles() const {
    std::error_code EC;
    size_t Count = 0;
    for (sys::fs::directory_iterator File(Folder, EC), End; File != End;
         File.increment(EC))
      ++Count;
    return Count;
  }

  /// Starts a process that writes the fixes, and exits with 1 on an error.
  pid_t startWriting(rlim_t MaxFileSize = RLIM_INFINITY) const {
    const pid_t Writer = fork();
    if (Writer)
      return Writer;
    std::signal(SIGINT, SIG_DFL);
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit Limit{MaxFileSize, MaxFileSize};
    setrlimit(RLIMIT_FSIZE, &Limit);
    const bool HasFailed = errorToBool(Applier.write());
    _exit(HasFailed);
  }

  SmallString<128> Folder;
  StringMap<Digest> Analysed;
  FixApplier Applier{Analysed};
};

TEST_F(FixApplierTest, AppliesIdenticalEditsOnce) {
  std::string File = analysed("a.cpp", "one two");
  Fix Edits = {{File, 0, 3, "1"}, {File, 7, 0, "!"}};
  EXPECT_TRUE(cantFail(Applier.add(Edits)));
  EXPECT_TRUE(cantFail(Applier.add(Edits)));
  cantFail(Applier.write());
  EXPECT_EQ(load(File), "1 two!");
}

TEST_F(FixApplierTest, KeepsInsertionsAtOnePlaceInOrder) {
  std::string File = analysed("a.cpp", "work();");
  EXPECT_TRUE(cantFail(Applier.add({{File, 0, 4, "step"}})));
  EXPECT_TRUE(cantFail(Applier.add({{File, 0, 0, "b.clear(); "}})));
  EXPECT_TRUE(cantFail(Applier.add({{File, 0, 0, "a.clear(); "}})));
  cantFail(Applier.write());
  EXPECT_EQ(load(File), "b.clear(); a.clear(); step();");
}

TEST_F(FixApplierTest, LeavesOutAllOfAnOverlappingFix) {
  std::string File = analysed("a.cpp", "one two");
  EXPECT_TRUE(cantFail(Applier.add({{File, 4, 3, "2"}})));
  EXPECT_FALSE(cantFail(Applier.add({{File, 0, 0, "("}, {File, 5, 0, ")"}})));
  cantFail(Applier.write());
  EXPECT_EQ(load(File), "one 2");
}

TEST_F(FixApplierTest, LeavesOutAllOfAFixWhenOneFileWasSavedSince) {
  std::string Kept = analysed("a.cpp", "one");
  std::string Saved = analysed("a.h", "two");
  save(Saved, "// two");
  std::string Problem = toString(
      Applier.add({{Kept, 0, 3, "1"}, {Saved, 0, 3, "2"}}).takeError());
  EXPECT_TRUE(StringRef(Problem).contains("changed after it was analysed"));
  cantFail(Applier.write());
  EXPECT_EQ(load(Kept), "one");
  EXPECT_EQ(load(Saved), "// two");
}

TEST_F(FixApplierTest, LeavesAFileThatWasSavedAfterItsFixWasTaken) {
  std::string File = analysed("a.cpp", "one");
  EXPECT_TRUE(cantFail(Applier.add({{File, 0, 3, "1"}})));
  save(File, "uno");
  EXPECT_TRUE(StringRef(toString(Applier.write())).contains("changed after"));
  EXPECT_EQ(load(File), "uno");
}

TEST_F(FixApplierTest, TakesBackAFixWhoseSecondFileCannotBeWritten) {
  std::string First = analysed("a.cpp", "one"), Second = analysed("a.h", "two");
  EXPECT_TRUE(cantFail(Applier.add({{First, 0, 3, "1"}, {Second, 0, 3, "2"}})));
  save(Second, "dos");
  EXPECT_TRUE(errorToBool(Applier.write()));
  EXPECT_EQ(load(First), "one");
}

TEST_F(FixApplierTest, KeepsExtendedAttributes) {
  std::string File = analysed("a.cpp", "one two");
  if (setxattr(File.c_str(), "user.origin", "x", 1, 0))
    GTEST_SKIP() << "the file system has no extended attributes";
  EXPECT_TRUE(cantFail(Applier.add({{File, 0, 3, "1"}})));
  cantFail(Applier.write());
  EXPECT_EQ(load(File), "1 two");
  EXPECT_EQ(getxattr(File.c_str(), "user.origin", nullptr, 0), 1);
}

TEST_F(FixApplierTest, KeepsTheOldTextWhenTheNewDoesNotFit) {
  std::string File = analysed("a.cpp", "one");
  ASSERT_FALSE(sys::fs::create_hard_link(File, Folder + "/b.cpp"));
  EXPECT_TRUE(cantFail(Applier.add({{File, 0, 0, "far too long"}})));
  int Status = 0;
  waitpid(startWriting(/*MaxFileSize=*/8), &Status, 0);
  EXPECT_EQ(WEXITSTATUS(Status), 1);
  EXPECT_EQ(load(File), "one");
  EXPECT_EQ(countFiles(), 2U);
}

TEST_F(FixApplierTest, FinishesEveryFileAfterCtrlC) {
  std::vector<std::string> Paths;
  for (unsigned I = 100; I != 300; ++I) {
    Paths.push_back(analysed(std::to_string(I), "old"));
    EXPECT_TRUE(cantFail(Applier.add({{Paths.back(), 0, 3, "new"}})));
  }
  const pid_t Writer = startWriting();
  for (siginfo_t Ended{}; load(Paths.front()) == "old" && !Ended.si_pid;)
    waitid(P_PID, Writer, &Ended, WEXITED | WNOHANG | WNOWAIT);
  kill(Writer, SIGINT);
  waitpid(Writer, nullptr, 0);
  for (const std::string &Path : Paths)
    EXPECT_EQ(load(Path), "new");
  EXPECT_EQ(countFiles(), Paths.size());
}

TEST_F(FixApplierTest, GitMakesOfAnyPatchWhatWritingWould) {
  std::mt19937 Random(7);
  auto RandomText = [&](unsigned MaxPieces) {
    static constexpr StringLiteral Pieces[] = {"\n",  "\n", "\r\n", "a",
                                               "-- ", "\\", "\xE9", "\t"};
    std::string Text;
    for (unsigned Left = Random() % MaxPieces; Left; --Left)
      Text += Pieces[Random() % std::size(Pieces)];
    return Text;
  };
  std::map<std::string, std::string> Expected;
  for (unsigned I = 0; I != 500; ++I) {
    const std::string Text = RandomText(I % 2 ? 90 : 6);
    Expected[analysed(std::to_string(I) + RandomText(3) + " x.cpp", Text)] =
        Text;
  }
  for (unsigned Round = 0; Round != 3; ++Round) {
    Applier.settle();
    for (auto &[File, Text] : Expected) {
      // From the back, so that the earlier offsets stay true.
      for (unsigned End = Text.size() + 1; End && Random() % 4;) {
        const unsigned Offset = End - 1 - Random() % std::min(End, 40U);
        const unsigned Length = Random() % std::min(End - Offset, 5U);
        const std::string New = RandomText(4);
        ASSERT_TRUE(cantFail(Applier.add({{File, Offset, Length, New}})));
        Text.replace(Offset, Length, New);
        End = Offset;
      }
    }
  }
  for (const auto &[File, Text] : Applier.drafts())
    EXPECT_EQ(Text, Expected[File.str()]);

  std::string Patch;
  raw_string_ostream OS(Patch);
  const std::string Base = Applier.printPatch(Folder, OS);
  const std::string PatchFile = analysed("patch", Patch);
  ASSERT_EQ(sys::ExecuteAndWait(
                *sys::findProgramByName("git"),
                {"git", "-C", Base, "apply", "--whitespace=nowarn", PatchFile}),
            0);
  for (const auto &[File, Text] : Expected)
    EXPECT_EQ(load(File), Text) << File;
}

} // namespace
