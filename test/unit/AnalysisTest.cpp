//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The analyses must agree with every run of a random program.
///
//===----------------------------------------------------------------------===//

#include "analysis/Screening.h"
#include "analysis/autograd/GradModes.h"
#include "analysis/calls/Entries.h"
#include "test/unit/RandomProgram.h"
#include "gtest/gtest.h"
#include <map>

using namespace llvm;
using namespace tensorlife;

using TraceCheck = function_ref<void(const Context &, ArrayRef<StepId>)>;

static void forRandomRuns(TraceCheck Check) {
  for (unsigned Seed = 0; Seed != 300; ++Seed) {
    SCOPED_TRACE("seed " + std::to_string(Seed));
    RandomProgram Generated(Seed);
    const Context Ctx(Generated.P, Generated.Driver);
    for (unsigned Run = 0; Run != 10; ++Run)
      Check(Ctx, Generated.run(Ctx.Flow));
  }
}

static void applyGuard(const Instruction &I, std::vector<Mode> &Modes) {
  if (I.Kind == Opcode::EnterGuard)
    Modes.push_back(I.To);
  else if (I.Kind == Opcode::LeaveGuard)
    Modes.pop_back();
}

TEST(ValueGraph, EachReadSeesTheLatestStore) {
  forRandomRuns([](const Context &Ctx, ArrayRef<StepId> Trace) {
    std::map<VariableId, ValueId> Latest;
    for (const StepId S : Trace) {
      const Instruction &I = Ctx.Flow.instruction(S);
      for (const Place &Arg : I.Args)
        ASSERT_TRUE(is_contained(Ctx.Values.readBy(S), Latest[Arg.Root]));
      if (I.Dest)
        Latest[I.Dest.Root] = Ctx.Values.definedBy(S)[0];
    }
  });
}

TEST(GradModes, FollowNestedGuards) {
  forRandomRuns([](const Context &Ctx, ArrayRef<StepId> Trace) {
    const std::vector<Mode> Computed = computeGradModes(Ctx.Flow, Ctx.Order);
    std::vector<Mode> Modes{Mode::On};
    for (const StepId S : Trace) {
      ASSERT_EQ(Computed[S.index()], Modes.back());
      applyGuard(Ctx.Flow.instruction(S), Modes);
    }
  });
}

// This is what makes it safe to detach a value that is not needed.
TEST(Autograd, WhatARunDifferentiatesIsNeeded) {
  unsigned Differentiated = 0;
  forRandomRuns([&](const Context &Ctx, ArrayRef<StepId> Trace) {
    std::map<VariableId, std::set<ValueId>> Graphs;
    std::vector<Mode> Modes{Mode::On};
    for (const StepId S : Trace) {
      const Instruction &I = Ctx.Flow.instruction(S);
      applyGuard(I, Modes);
      if (I.isBackward())
        for (const ValueId V : Graphs[I.Args[0].Root]) {
          ASSERT_TRUE(Ctx.Grad.isNeeded(V));
          ++Differentiated;
        }
      if (!I.Dest)
        continue;
      std::set<ValueId> Graph;
      if (I.Kind == Opcode::Copy ||
          (!I.Args.empty() && !I.Op.CutsGraph && Modes.back() == Mode::On))
        Graph = Graphs[I.Args[0].Root];
      Graph.insert(Ctx.Values.definedBy(S)[0]);
      Graphs[I.Dest.Root] = Graph;
    }
  });
  EXPECT_GT(Differentiated, 1000U);
}

namespace {

struct ReachesBackward {
  using State = bool;
  static bool join(bool &Into, bool From) {
    return From && !std::exchange(Into, true);
  }
  void transfer(StepId S, bool &Reaches) const {
    const Instruction &I = Flow.instruction(S);
    Reaches = I.isBackward() || (Reaches && I.Kind != Opcode::Copy);
  }
  const Expansion &Flow;
};

} // namespace

TEST(Dataflow, SolvesBackwardsWhatAPathSearchFinds) {
  for (unsigned Seed = 0; Seed != 300; ++Seed) {
    const RandomProgram Generated(Seed);
    const Context Ctx(Generated.P, Generated.Driver);
    const Dataflow<ReachesBackward, Direction::Backward> Solution(
        Ctx.Flow, Ctx.Order, {Ctx.Flow}, false);
    for (const StepId From : Ctx.Order) {
      const StepId Found = Ctx.findAfter(
          From, [&](StepId S) { return Ctx.Flow.instruction(S).isBackward(); },
          [&](StepId S) {
            return Ctx.Flow.instruction(S).Kind == Opcode::Copy;
          });
      ASSERT_EQ(Solution.before(From), bool(Found)) << "seed " << Seed;
    }
  }
}

/// Functions that each call the one before, \p Calls times, and read an object
/// with \p Fields members.
static Program callChain(unsigned Depth, unsigned Calls, unsigned Fields = 0) {
  Program P;
  for (unsigned Level = 0; Level != Depth; ++Level) {
    Function F;
    Builder B(F);
    F.Parameters = {B.temporary().Root};
    const Place Object = Place{F.Parameters[0], {}} / Pointee;
    for (unsigned Field = 0; Level + 1 == Depth && Field != Fields; ++Field)
      B.compute(Object / P.tupleMember(Field), {Origin::Operator});
    B.use(UseKind::Data, Object);
    for (unsigned Call = 0; Level != 0 && Call != Calls; ++Call) {
      const Place Receiver = B.addressOf(Object);
      B.emit(Opcode::Call, B.temporary(), Receiver).Callee =
          FunctionId(Level - 1);
    }
    B.link(B.Current, Function::Exit);
    P.Functions.add(std::move(F));
  }
  return P;
}

TEST(Expansion, FollowsADeepChainWhole) {
  const Program P = callChain(1000, 1);
  Screening Screened(P, [](const Context &) { return true; });
  const Contexts All = Screened.openAll();
  ASSERT_EQ(All.size(), 1U);
  EXPECT_EQ(All.begin()->Flow.Frames.size(), 1001U);
  EXPECT_FALSE(All.begin()->Flow.OverLimit);
}

TEST(Expansion, SummarisesAnExponentialCallTree) {
  const Program P = callChain(40, 2);
  Screening Screened(P, [](const Context &) { return true; });
  EXPECT_TRUE(Screened.overLimit().empty());
  FunctionSet Expanded;
  size_t Steps = 0;
  for (const Context &Ctx : Screened.openAll()) {
    Steps += Ctx.Flow.Steps.size();
    for (const FrameId F : drop_begin(Ctx.Flow.Frames.ids()))
      if (!Ctx.Flow.isSummary(F))
        Expanded.insert(Ctx.Flow.Frames[F].Callee);
  }
  EXPECT_EQ(Expanded.size(), P.Functions.size());
  EXPECT_LT(Steps, 2 * Expansion::MaximumSteps);
}

TEST(Expansion, StopsSoonerWhereEachStepReadsALargeObject) {
  auto IsCutOff = [](unsigned Fields) {
    const Program P = callChain(12, 2, Fields);
    const Context Ctx(P, makeDriver(P, FunctionId(11), /*ModeIsKnown=*/true));
    return bool(Ctx.Flow.OverLimit);
  };
  EXPECT_FALSE(IsCutOff(10));
  EXPECT_TRUE(IsCutOff(1000));
}

TEST(ValueGraph, UnknownCodeAddsOnlyAFewValuesToACell) {
  const Program P;
  Function Driver;
  Builder B(Driver);
  const Place Object = B.variable(Storage::Local);
  for (unsigned Call = 0; Call != 100; ++Call)
    B.use(UseKind::EscapeMutable, Object);
  B.link(B.Current, Function::Exit);
  const Context Ctx(P, Driver);
  EXPECT_EQ(Ctx.Values.size(), 4U);
  for (const StepId S : Ctx.stepsUsing(UseKind::EscapeMutable))
    EXPECT_EQ(Ctx.Values.definedBy(S).size(), 1U);
}
