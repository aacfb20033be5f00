//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The lines of loops and of graphs.
///
//===----------------------------------------------------------------------===//

#include "checks/Tracing.h"

using namespace llvm;

namespace tensorlife {

void traceLoop(Finding &F, const Context &C, ValueId Made, StepId Store) {
  const SmallVector<RegionId, 4> Loops = C.E.loopsAround(Store);
  const auto *Common = find_if(Loops, [&](RegionId Loop) {
    return C.G[Made].Step && C.E.isWithin(C.G[Made].Step, Loop);
  });
  if (Common == Loops.end())
    return;
  const Region &Loop = C.E.Regions[*Common];
  for (const Statement &S : C.E.Frames[Loop.Frame].F->Statements)
    if (Loop.S->At && S.Text.Begin == Loop.S->At)
      F.Within = {S.Text};
}

static void addLines(Finding &F, const Context &C, const ValueSet &From) {
  for (const ValueId V : From)
    if (C.G[V].Step && C.G.instruction(V).Kind == Opcode::Compute &&
        C.locationOf(V) && !is_contained(F.Allocations, C.locationOf(V)))
      F.Allocations.push_back(C.locationOf(V));
}

void traceGraph(Finding &F, const Context &C, ValueId Kept, StepId Store) {
  ValueSet Graph;
  Graph.insert(Kept);
  for (size_t Next = 0; Next < Graph.size(); ++Next) {
    const ValueId V = Graph[Next];
    if (!C.Grad.carriesGraph(V)) {
      // An input, such as a batch, is saved too.
      const Values Owners = C.Bytes.owners(V);
      Graph.insert(Owners.begin(), Owners.end());
      continue;
    }
    for (const Values &Operand : C.G[V].Operands)
      Graph.insert(Operand.begin(), Operand.end());
    Graph.insert(C.G[V].Changes.begin(), C.G[V].Changes.end());
  }
  addLines(F, C, Graph);
  traceLoop(F, C, C.Grad.startOfGraph(Kept), Store);
}

void traceRun(Finding &F, const Context &C, StepId Run) {
  addLines(F, C, C.G.downstream(C.G.definedBy(Run), [&](ValueId V) {
    return C.Grad.carriesGraph(V);
  }));
}

} // namespace tensorlife
