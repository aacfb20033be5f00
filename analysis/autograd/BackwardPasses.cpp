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

static bool alwaysRunsPass(const Expansion &Flow, FrameId Frame,
                           StatementId Branch) {
  const Range Text = Flow.Frames[Frame].F->Statements[Branch].Text;
  SmallSetVector<StepId, 16> Reached;
  for (const StepId S : Flow.stepsOf(Frame))
    if (Flow.instruction(S).Kind == Opcode::Boundary &&
        Flow.instruction(S).Of == Branch)
      Reached.insert(S);
  for (size_t Done = 0; Done != Reached.size(); ++Done) {
    const StepId S = Reached[Done];
    const Instruction &I = Flow.instruction(S);
    if (I.isUse(UseKind::Backward) || I.Kind == Opcode::Catch)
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

StatementId wholePassOf(const Expansion &Flow, StepId Pass) {
  const Function &F = Flow.function(Pass);
  StatementId Whole = Flow.instruction(Pass).Of;
  for (StatementId Around = F.Statements[Whole].Parent;
       Around && F.Statements[Around].In == F.Statements[Whole].In;
       Around = F.Statements[Around].Parent)
    if (F.Statements[Around].Kind == Statement::Branch &&
        alwaysRunsPass(Flow, Flow[Pass].Frame, Around))
      Whole = Around;
  return Whole;
}

} // namespace tensorlife
