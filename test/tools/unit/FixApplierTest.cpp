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

#include "tools/tensorlife/FixApplier.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "gtest/gtest.h"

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

} // namespace
