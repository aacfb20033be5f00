//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tests that an analysis redoes what an edit can reach, and no more.
///
//===----------------------------------------------------------------------===//

#include "analysis/Screening.h"
#include "ir/Builder.h"
#include "gtest/gtest.h"
#include <random>
#include <set>

using namespace llvm;
using namespace tensorlife;

static constexpr unsigned FunctionCount = 12;

/// Functions that call each other at random, with cycles. Their ids start at
/// \p Padding, and the one numbered \p Edited has one more instruction.
static Program randomCalls(unsigned Seed, unsigned Padding, unsigned Edited) {
  std::mt19937 Random(Seed);
  Program P;
  for (unsigned Index = 0; Index != Padding; ++Index) {
    Function Declaration;
    Declaration.IsDefined = false;
    P.Functions.add(std::move(Declaration));
  }
  for (unsigned Index = 0; Index != FunctionCount; ++Index) {
    Function F;
    F.Spelling = std::to_string(Index);
    F.InHeader = true;
    Builder B(F);
    F.Parameters = {B.temporary().Root};
    if (Index == Edited)
      B.compute(B.temporary(), {Origin::Operator});
    for (unsigned Calls = Random() % 3; Calls != 0; --Calls) {
      const Place Receiver = B.value(Origin::Unknown);
      B.emit(Opcode::Call, B.temporary(), Receiver).Callee =
          FunctionId(Padding + Random() % FunctionCount);
    }
    B.link(B.Current, Function::Exit);
    P.Functions.add(std::move(F));
  }
  return P;
}

/// The entries whose contexts are built with the memo in \p Saved, which is
/// brought up to date.
static std::set<std::string> entriesBuilt(const Program &P,
                                          std::string &Saved) {
  std::set<std::string> Built;
  Memo Earlier(P, Saved);
  const Screening Screened(P,
                           [&](const Context &Ctx) {
                             Built.insert(
                                 Ctx.Flow.Frames[FrameId(1)].F->Spelling);
                             return false;
                           },
                           {1, nullptr, &Earlier});
  Saved = Earlier.save();
  return Built;
}

TEST(Reuse, BuildsTheContextsThatReachAnEdit) {
  for (unsigned Seed = 0; Seed != 100; ++Seed) {
    std::string Saved;
    ASSERT_EQ(entriesBuilt(randomCalls(Seed, 0, FunctionCount), Saved).size(),
              FunctionCount);

    const unsigned Padding = Seed % 3, Edited = Seed % FunctionCount;
    const Program After = randomCalls(Seed, Padding, Edited);
    std::set<std::string> Callers;
    for (const FunctionId F :
         CallGraph(After).above({FunctionId(Padding + Edited)}))
      Callers.insert(After.Functions[F].Spelling);
    EXPECT_EQ(entriesBuilt(After, Saved), Callers) << "seed " << Seed;
    EXPECT_TRUE(entriesBuilt(After, Saved).empty()) << "seed " << Seed;
  }
}

TEST(Reuse, BuildsAllWhenTheProgramStartsToTrain) {
  Program P = randomCalls(1, 0, FunctionCount);
  std::string Saved;
  entriesBuilt(P, Saved);
  P.Traits.Trains = true;
  EXPECT_EQ(entriesBuilt(P, Saved).size(), FunctionCount);
}

TEST(Reuse, ForgetsAResultInAFileThatHasChanged) {
  Program P;
  const Location At{P.Files.add({"a.cpp", "old"}), 1};
  Memo First(P, "");
  First.remember(Digest(), At);

  Program Reordered;
  Reordered.Files.add({"b.cpp", "other"});
  const FileId Moved = Reordered.Files.add({"a.cpp", "old"});
  EXPECT_EQ(Memo(Reordered, First.save()).recall<Location>(Digest()),
            (Location{Moved, 1}));
  Reordered.Files[Moved].Text = "new";
  EXPECT_FALSE(Memo(Reordered, First.save()).recall<Location>(Digest()));
}
