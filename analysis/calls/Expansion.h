//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// One control-flow graph for a driver and all that it calls.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CALLS_EXPANSION_H
#define TENSORLIFE_ANALYSIS_CALLS_EXPANSION_H

#include "ir/Program.h"
#include "llvm/ADT/SetVector.h"
#include <deque>
#include <map>

namespace tensorlife {

using FrameId = Id<struct Frame>;
using RegionId = Id<struct Region>;
using StepId = Id<struct Step>;

/// What stands in for the functions that are not copied into their callers.
using Summaries = llvm::DenseMap<FunctionId, const Function *>;

/// One activation of a function.
struct Frame {
  const Function *F = nullptr;
  FunctionId Callee;
  StepId Caller;
  unsigned FirstStep = 0;
  unsigned FirstRegion = 0;
  unsigned FirstVariable = 0; ///< Among those of all frames.
};

/// A scope in one frame. A function's body nests in the scope of its call.
struct Region {
  const Scope *S = nullptr;
  RegionId Parent;
  FrameId Frame;

  bool repeats() const {
    return S->Kind == Scope::Loop || S->Kind == Scope::Reentry;
  }
};

/// An instruction in one frame, and a node of the graph.
struct Step {
  const Instruction *I = nullptr; ///< Never null.
  FrameId Frame;
  RegionId Region;
  llvm::SmallVector<StepId, 2> Successors, Predecessors;
  /// For a call: it may run code that was not expanded.
  bool Opaque = false;
};

/// Expands calls in place, so that each has its own variables and paths. The
/// analyses on top are then context-sensitive without knowing of calls.
class Expansion {
public:
  static constexpr unsigned MaximumSteps = 200000;

  /// Past \p StepLimit steps, calls are no longer followed. Past a tenth of
  /// them, neither is a recursive call, or one that touches no tensor. Those of
  /// the latter that a loop gives a value have another tenth.
  Expansion(const Program &P, const Function &Driver, const Summaries &Known,
            unsigned StepLimit);

  /// Follows the call \p Call into \p Callee. Returns whether that is new.
  bool follow(StepId Call, FunctionId Callee);

  /// Lets the call \p Call return without running any code that we see.
  void makeOpaque(StepId Call);

  const Step &operator[](StepId S) const { return Steps[S]; }
  const Instruction &instruction(StepId S) const { return *Steps[S].I; }
  const Function &function(StepId S) const { return *Frames[Steps[S].Frame].F; }
  RegionId region(FrameId F, ScopeId S) const {
    return RegionId(Frames[F].FirstRegion + S.index());
  }

  auto stepsOf(FrameId F) const {
    const FrameId Next(F.index() + 1);
    return llvm::map_range(
        llvm::seq(Frames[F].FirstStep, Next.index() == Frames.size()
                                           ? Steps.size()
                                           : Frames[Next].FirstStep),
        [](unsigned Index) { return StepId(Index); });
  }

  /// The unknown code that \p S stands for, if the facts name any.
  const Doubt *doubtAt(StepId S) const {
    const DoubtId Cause = instruction(S).Cause;
    return Cause ? &function(S).Doubts[Cause] : nullptr;
  }

  /// Whether \p S hands its operands to code that is not followed.
  bool letsEscape(StepId S) const {
    return instruction(S).isEscape() || Steps[S].Opaque;
  }
  /// Where an exception from \p R arrives, if that is a try.
  StepId catchOf(RegionId R) const { return Handlers.lookup(R); }
  static StepId returnPoint(StepId Call) { return StepId(Call.index() + 1); }

  bool isWithin(RegionId Inner, RegionId Outer) const;
  bool isWithin(StepId S, RegionId Outer) const {
    return isWithin(Steps[S].Region, Outer);
  }

  /// The loops around \p S, innermost first.
  llvm::SmallVector<RegionId, 4> loopsAround(StepId S) const;

  /// \p S itself or the call in \p F that leads to it; none if \p S is outside.
  StepId liftTo(StepId S, FrameId F) const;
  /// Adds the frame of \p S and its callers. \p To must hold those of its own.
  void addFramesAround(StepId S, llvm::DenseSet<FrameId> &To) const;

  bool isSummary(FrameId F) const {
    return Frames[F].Callee && Frames[F].F != &P.Functions[Frames[F].Callee];
  }
  bool startsThread(FrameId F) const;
  bool isOnNewThread(StepId S) const;
  /// Whether the function of \p S runs it on several threads.
  bool isParallel(StepId S) const {
    return bool(function(S).threadsOf(instruction(S).In));
  }

  /// The integer that \p Key stands for in \p F, followed up through the calls
  /// that pass it.
  const Variable &sourceOfKey(FrameId F, VariableId Key) const;

  bool runsMain() const {
    return Frames.size() > 1 && Frames[FrameId(1)].F->IsMain;
  }

  /// The steps that the entry reaches, in reverse post-order.
  std::vector<StepId> order() const;

  const Program &P;
  IdVector<Frame> Frames;
  IdVector<Region> Regions;
  IdVector<Step> Steps;
  unsigned VariableCount = 0;
  static constexpr StepId Entry{0};

  /// Functions with a call that was not followed, for size.
  llvm::SetVector<FunctionId> Unfollowed;
  FunctionId OverLimit;      ///< The first one cut off for size.
  bool PrunesBranch = false; ///< A constant argument rules some code out.

private:
  /// Returns the first and the last step of the new frame.
  std::pair<StepId, StepId> instantiate(const Function &F, FunctionId Id,
                                        StepId Caller);
  bool enter(StepId Call, FunctionId Callee);
  void passThrough(StepId Call);
  void followDirectCalls();
  void linkHandlers(FrameId F);
  void link(StepId From, StepId To);

  const Summaries &Known;
  const unsigned StepLimit;
  llvm::DenseSet<std::pair<StepId, FunctionId>> Followed;
  llvm::DenseMap<RegionId, StepId> Handlers; ///< The Catch of each try.
  std::deque<Instruction> PassThroughs;
  unsigned NextToScan = 0;
  unsigned HelperSteps = 0;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CALLS_EXPANSION_H
