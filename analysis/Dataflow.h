//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The fixpoint solver, for both directions.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_DATAFLOW_H
#define TENSORLIFE_ANALYSIS_DATAFLOW_H

#include "analysis/calls/Expansion.h"
#include <optional>
#include <set>

namespace tensorlife {

enum class Direction : uint8_t { Forward, Backward };

/// Solves a monotone problem over an expansion. \p Problem provides
///
///     using State = ...;
///     bool join(State &Into, const State &From) const; // True if changed.
///     void transfer(StepId S, State &Now) const;
///
/// States are stored only where paths meet or part; others are recomputed.
template <typename Problem, Direction Dir = Direction::Forward> class Dataflow {
public:
  using State = typename Problem::State;

  /// \p Order is Expansion::order(). A forward problem has \p Initial at the
  /// entry. A backward one starts with it everywhere, since a loop need not
  /// reach the exit.
  Dataflow(const Expansion &Flow, llvm::ArrayRef<StepId> Order,
           Problem TheProblem, const State &Initial)
      : Flow(Flow), P(std::move(TheProblem)), RunOf(Flow.Steps.size(), NoRun) {
    if (Dir == Direction::Forward)
      partition(Order);
    else
      partition(llvm::reverse(Order));

    std::set<unsigned> Pending;
    const unsigned Seeds = Dir == Direction::Forward ? 1 : Runs.size();
    for (unsigned Index = 0; Index != Seeds; ++Index) {
      Runs[Index].In = Initial;
      Pending.insert(Index);
    }
    // Sweeps in order, so that a change at a loop's head waits its turn.
    for (unsigned Next = 0; !Pending.empty();) {
      auto Turn = Pending.lower_bound(Next);
      if (Turn == Pending.end())
        Turn = Pending.begin();
      Next = *Turn;
      Pending.erase(Turn);
      propagate(Runs[Next++], Pending);
    }
  }

  /// The state that flows into the reachable step \p S.
  State before(StepId S) const {
    const Run &R = Runs[RunOf[S.index()]];
    State Now = *R.In;
    for (const StepId Earlier : R.Steps) {
      if (Earlier == S)
        break;
      P.transfer(Earlier, Now);
    }
    return Now;
  }

  /// Calls \p Visit with each reachable step and the state that flows into it.
  template <typename Visitor> void forEach(Visitor Visit) const {
    for (const Run &R : Runs) {
      State Now = *R.In;
      for (const StepId S : R.Steps) {
        Visit(S, Now);
        P.transfer(S, Now);
      }
    }
  }

private:
  /// Steps that always run one after the other.
  struct Run {
    llvm::SmallVector<StepId, 8> Steps;
    std::optional<State> In;
  };
  static constexpr unsigned NoRun = ~0U;

  llvm::ArrayRef<StepId> next(StepId S) const {
    return Dir == Direction::Forward ? Flow[S].Successors
                                     : Flow[S].Predecessors;
  }
  llvm::ArrayRef<StepId> previous(StepId S) const {
    return Dir == Direction::Forward ? Flow[S].Predecessors
                                     : Flow[S].Successors;
  }

  template <typename StepRange> void partition(StepRange &&Order) {
    for (const StepId S : Order) {
      const llvm::ArrayRef<StepId> Before = previous(S);
      unsigned Index = Before.size() == 1 && next(Before[0]).size() == 1
                           ? RunOf[Before[0].index()]
                           : NoRun;
      if (Index == NoRun) {
        Index = Runs.size();
        Runs.emplace_back();
      }
      Runs[Index].Steps.push_back(S);
      RunOf[S.index()] = Index;
    }
  }

  void propagate(const Run &From, std::set<unsigned> &Pending) {
    State Now = *From.In;
    for (const StepId S : From.Steps)
      P.transfer(S, Now);
    for (const StepId S : next(From.Steps.back())) {
      const unsigned Index = RunOf[S.index()];
      if (Index == NoRun)
        continue;
      std::optional<State> &In = Runs[Index].In;
      if (!In)
        In = Now;
      else if (!P.join(*In, Now))
        continue;
      Pending.insert(Index);
    }
  }

  const Expansion &Flow;
  Problem P;
  std::vector<Run> Runs;
  std::vector<unsigned> RunOf;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_DATAFLOW_H
