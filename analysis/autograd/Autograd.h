//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which values carry a graph, and which graphs are needed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_AUTOGRAD_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_AUTOGRAD_H

#include "analysis/autograd/Training.h"
#include "analysis/memory/ValueGraph.h"
#include "llvm/ADT/BitVector.h"

namespace tensorlife {

/// The two questions lean opposite ways: a graph is carried only on evidence,
/// and it is needed unless that can be ruled out.
class Autograd {
public:
  Autograd(const Expansion &Flow, const Memory &Mem, const ValueGraph &Values,
           const Training &Trains, llvm::ArrayRef<StepId> Order);

  /// Whether \p V has a grad_fn on some path. A parameter has none.
  bool carriesGraph(ValueId V) const { return Levels[V.index()] == Recorded; }

  bool requiresGrad(ValueId V) const { return Levels[V.index()] != None; }

  /// Whether a gradient may flow through \p V, or its graph be looked at.
  bool isNeeded(ValueId V) const { return bool(needOf(V)); }
  /// A step that makes it so.
  StepId needOf(ValueId V) const { return Needs[V.index()]; }

  /// Two of the reasons for that. The third is an opaque model that reads it.
  bool isDifferentiated(ValueId V) const {
    return Differentiated.test(V.index());
  }
  bool escapes(ValueId V) const { return bool(escapeOf(V)); }
  StepId escapeOf(ValueId V) const { return Escapes[V.index()]; }

  /// Whether the program can tell if \p V requires a gradient, without needing
  /// its graph.
  bool isFlagRead(ValueId V) const { return FlagRead.test(V.index()); }

  /// Whether a backward pass that frees the saved tensors goes through \p V.
  bool isConsumed(ValueId V) const { return Consumed.test(V.index()); }

  /// The value at which the graph that \p V carries starts.
  ValueId startOfGraph(ValueId V) const { return Starts[V.index()]; }

  /// Whether a gradient that reaches \p V may go on to its operands.
  bool passesGradient(ValueId V) const;

  /// The steps that need the graph of any of \p From. A value in a place that
  /// unknown code can read counts as needed by the step that stores it.
  llvm::SmallVector<StepId> neededBy(llvm::ArrayRef<ValueId> From) const;

  Mode modeAt(StepId S) const { return Modes[S.index()]; }

  /// Whether the program removes the graph of \p V in place.
  bool isDetached(ValueId V) const { return Detached.test(V.index()); }

  /// Whether \p V comes from a module with weights that are not frozen.
  bool hasTrainableModule(ValueId V) const;
  bool freezesAnyModel() const { return !Frozen.empty(); }

private:
  enum Level : uint8_t { None, Leaf, Recorded };

  void applyInPlaceSwitches(llvm::ArrayRef<StepId> Order);
  void findCuts();
  void markInputsOfLayers(StepId Call);
  void findSpentGraphs();
  void propagateLevels();
  ValueSet termsOf(llvm::ArrayRef<ValueId> Losses) const;
  void inferGraphsOfLosses(llvm::ArrayRef<StepId> Order);
  std::pair<Level, ValueId> levelOf(ValueId V) const;
  std::pair<Level, ValueId> levelOfOperand(llvm::ArrayRef<ValueId> Of,
                                           bool PicksOne) const;
  bool isUnseenWeight(ValueId V) const;
  bool getsTensor(ValueId V) const;
  bool consumes(StepId S, ValueId Read) const;
  bool differentiates(StepId S) const;
  bool mayBeRefused(StepId S, ValueId Read) const;

  CellId ownMemberOf(ValueId V) const;
  bool onlyComputes(StepId S) const;
  StepId findExit(ValueId V) const;
  bool needsGraph(StepId S) const;
  bool isExposed(ValueId V) const;
  StepId exposerOf(ValueId V) const;
  template <typename Marks> void spreadBackwards(Marks &Marked) const;
  Mode modeOf(ValueId V) const { return Modes[Values[V].Step.index()]; }

  const Expansion &Flow;
  const Memory &Mem;
  const ValueGraph &Values;
  const Training &Trains;
  std::vector<Mode> Modes;
  std::vector<Level> Levels;
  std::vector<ValueId> Starts;
  std::vector<StepId> Needs, Escapes;
  llvm::BitVector Differentiated, FlagRead, Consumed, Cut, GraphFree, Detached,
      Required;
  CellSet Frozen;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_AUTOGRAD_H
