//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All that is known of one driver's run.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CONTEXT_H
#define TENSORLIFE_ANALYSIS_CONTEXT_H

#include "analysis/autograd/Autograd.h"
#include "analysis/memory/DeviceAndSize.h"
#include <memory>

namespace tensorlife {

using StepPredicate = llvm::function_ref<bool(StepId)>;

/// The cells that a step names.
struct Mentions {
  CellList Written, Read;
  CellList Through; ///< The pointers that it follows.
};

class Context {
  struct Budget {
    size_t Operations; ///< To solve the pointers.
    size_t Reads;      ///< To link the values.
  };

  /// The parts whose cost is known only once they are built.
  struct Layout {
    Layout(const Program &P, const Function &Driver, const Summaries &Known,
           unsigned StepLimit, Budget Limits);
    static std::unique_ptr<Layout> largestAffordable(const Program &P,
                                                     const Function &Driver,
                                                     const Summaries &Known);
    bool isSolved() const { return Values && Values->isSolved(); }

    Expansion Flow;
    Memory Mem;
    std::vector<StepId> Order;
    std::optional<ValueGraph> Values;
  };

  const Function Driver;
  const std::unique_ptr<const Layout> Base;

public:
  /// The summaries in \p Known must outlive this.
  Context(const Program &P, Function TheDriver,
          const Summaries &Known = Summaries());
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;

  /// The most steps that a context of \p Driver follows calls for.
  static unsigned stepLimitFor(const Program &P, const Function &Driver);

  const Expansion &Flow = Base->Flow;
  const Memory &Mem = Base->Mem;
  const std::vector<StepId> &Order = Base->Order;
  const ValueGraph &Values = *Base->Values;
  const DeviceAndSize Bytes;
  const Training Trains;
  const Autograd Grad;

  const Mentions &mentions(StepId S) const { return Mentioned[S.index()]; }
  /// The steps that name \p Part in any way, and those that are one kind of
  /// use.
  llvm::ArrayRef<StepId> stepsNaming(CellId Part) const {
    return Naming[Part.index()];
  }
  llvm::ArrayRef<StepId> stepsUsing(UseKind Kind) const {
    return Using[static_cast<size_t>(Kind)];
  }
  /// A part of Order that has all the steps within \p Region, and few others.
  llvm::ArrayRef<StepId> stepsOver(RegionId Region) const;
  Location locationOf(StepId S) const { return Flow.instruction(S).At; }
  Location locationOf(ValueId V) const { return Values.instruction(V).At; }

  /// Whether \p A comes before \p B when no loop is repeated.
  bool precedes(StepId A, StepId B) const {
    return Ranks[A.index()] < Ranks[B.index()];
  }
  bool isReachable(StepId S) const { return Ranks[S.index()] != Order.size(); }

  /// The steps on paths that leave \p From. A step for which \p Stops holds is
  /// neither included nor passed.
  std::vector<StepId> stepsAfter(llvm::ArrayRef<StepId> From,
                                 StepPredicate Stops,
                                 Direction Dir = Direction::Forward) const;

  /// The first step after \p From that \p Matches, on a path that \p Stops
  /// doesn't end.
  StepId findAfter(llvm::ArrayRef<StepId> From, StepPredicate Matches,
                   StepPredicate Stops,
                   Direction Dir = Direction::Forward) const;

  /// The first steps outside \p Loop on the paths that leave \p From.
  llvm::SmallVector<StepId> exitsOf(RegionId Loop, StepId From) const;

  /// The first step within \p Region that \p Matches, if there are both.
  StepId findWithin(RegionId Region, StepPredicate Matches) const;
  bool contains(RegionId Region, StepPredicate Matches) const {
    return bool(findWithin(Region, Matches));
  }

  bool isMadeIn(ValueId V, RegionId Region) const;

  /// Whether \p Loop differentiates, prints or saves a result. One that does
  /// not may be a single forward pass through several layers.
  bool takesResults(RegionId Loop) const {
    return TakingResults.contains(Loop);
  }

  /// Whether \p Loop is a module's own, and only builds one forward pass.
  bool isOverLayers(RegionId Loop) const;

  /// Where the statement that contains \p S starts, in the frame of \p S.
  StepId boundaryOf(StepId S) const;
  StepId boundaryAt(FrameId F, Location At) const {
    return Boundaries.lookup({F, At.Offset});
  }

  /// The statement that \p S is in, if any.
  const Statement *statementOf(StepId S) const;

  /// Visits the statements that \p S is in, outwards and up through the calls.
  void forEachStatementAround(
      StepId S,
      llvm::function_ref<void(FrameId, const Statement &)> Visit) const;
  /// Whether a condition around \p S looks like that of a set-up.
  bool runsOnlyAtFirst(StepId S) const;

  /// Whether \p F runs a layer, itself or through a callee, in any grad mode.
  bool runsLayer(FrameId F) const { return RunningLayers.contains(F); }
  /// Whether \p F is a module's method that trains nothing itself.
  bool isInForwardPass(FrameId F) const {
    const ClassId Owner = Flow.Frames[F].F->Owner;
    return Owner && Flow.P.Classes[Owner].IsModule && !Trains.runsBackward(F);
  }
  bool isInDriver(StepId S) const { return Flow[S].Frame.index() == 0; }

  /// The boundaries of the loops around \p S that \p Other is not in. A loop
  /// that empties entries one by one has emptied them all, even if the CFG
  /// lets it run no iteration.
  llvm::SmallVector<StepId, 2> loopsWithout(StepId S, StepId Other) const;

  /// Whether \p S lets unknown callers call again.
  bool isReentry(StepId S) const;

  /// \p From, and the values in the heap objects that they point to.
  ValueSet withPointees(llvm::ArrayRef<ValueId> From) const;
  /// Whether \p Held is seen to go into an object that this very value of a
  /// pointer leads to. withPointees() takes all that its cell ever points to.
  bool leadsTo(ValueId Pointer, ValueId Held) const;
  /// The values that are held just before \p S, without those in heap objects
  /// that no variable leads to any more.
  ValueList aliveBefore(StepId S) const;

private:
  std::vector<Mentions> Mentioned;
  std::vector<unsigned> Ranks;
  std::vector<llvm::SmallVector<StepId, 2>> Naming, Using;
  std::vector<std::pair<unsigned, unsigned>> Spans; ///< Of ranks, by region.

  llvm::DenseSet<FrameId> RunningLayers;
  llvm::DenseSet<RegionId> TakingResults;
  llvm::DenseMap<std::pair<FrameId, unsigned>, StepId>
      Boundaries; ///< By offset.
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CONTEXT_H
