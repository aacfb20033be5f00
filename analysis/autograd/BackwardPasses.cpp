//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Searches the arms of a branch for backward passes.
///
//===----------------------------------------------------------------------===//

#include "analysis/autograd/BackwardPasses.h"

using namespace llvm;

namespace tensorlife {

static bool alwaysRuns(function_ref<bool(StepId)> IsPass, const Expansion &Flow,
                       FrameId Frame, StatementId Branch) {
  const Range Text = Flow.Frames[Frame].F->Statements[Branch].Text;
  SmallSetVector<StepId, 16> Reached;
  for (const StepId S : Flow.stepsOf(Frame))
    if (Flow.instruction(S).Kind == Opcode::Boundary &&
        Flow.instruction(S).Of == Branch)
      Reached.insert(S);
  for (size_t Done = 0; Done != Reached.size(); ++Done) {
    const StepId S = Reached[Done];
    const Instruction &I = Flow.instruction(S);
    if (IsPass(S) || I.Kind == Opcode::Catch)
      continue;
    if (Flow[S].Frame != Frame ||
        ((I.Kind == Opcode::Boundary || I.Kind == Opcode::NextIteration) &&
         !Text.contains(I.At)))
      return false;
    if (I.Kind == Opcode::Call)
      Reached.insert(Expansion::returnPoint(S));
    else
      Reached.insert(Flow[S].Successors.begin(), Flow[S].Successors.end());
  }
  return !Reached.empty();
}

/// The variables that the operand of \p Pass is computed from.
static CellList lossesOf(const Memory &Mem, const ValueGraph &Values,
                         StepId Pass) {
  auto IsTemporary = [&](ValueId V) {
    return Mem[Values[V].Cell].Kind == Cell::Temporary;
  };
  CellList Variables;
  for (const ValueId V : Values.upstream(Values.readBy(Pass), IsTemporary))
    if (!IsTemporary(V))
      Variables.push_back(Values[V].Cell);
  return Variables;
}

StatementId wholePassOf(const Expansion &Flow, const Memory &Mem,
                        const ValueGraph &Values, StepId Pass) {
  const CellList Losses = lossesOf(Mem, Values, Pass);
  auto IsSamePass = [&](StepId S) {
    return Flow.instruction(S).isUse(UseKind::Backward) &&
           any_of(lossesOf(Mem, Values, S),
                  [&](CellId Loss) { return is_contained(Losses, Loss); });
  };
  const Function &F = Flow.function(Pass);
  StatementId Whole = Flow.instruction(Pass).Of;
  for (StatementId Around = F.Statements[Whole].Parent;
       Around && F.Statements[Around].In == F.Statements[Whole].In;
       Around = F.Statements[Around].Parent)
    if (F.Statements[Around].Kind == Statement::Branch &&
        alwaysRuns(IsSamePass, Flow, Flow[Pass].Frame, Around))
      Whole = Around;
  return Whole;
}

} // namespace tensorlife
