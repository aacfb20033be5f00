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
#include <set>

using namespace llvm;

namespace tensorlife {

void traceLoop(Finding &F, const Context &Ctx, ValueId Made, StepId Store) {
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Store);
  const auto *Common = find_if(Loops, [&](RegionId Loop) {
    return Ctx.Values[Made].Step &&
           Ctx.Flow.isWithin(Ctx.Values[Made].Step, Loop);
  });
  if (Common == Loops.end())
    return;
  const Region &Loop = Ctx.Flow.Regions[*Common];
  for (const Statement &S : Ctx.Flow.Frames[Loop.Frame].F->Statements)
    if (Loop.S->At && S.Text.Begin == Loop.S->At)
      F.Within = {S.Text};
}

static void addLines(Finding &F, const Context &Ctx, const ValueSet &From) {
  std::set<Location> Known(F.Allocations.begin(), F.Allocations.end());
  for (const ValueId V : From)
    if (Ctx.Values[V].Step &&
        Ctx.Values.instruction(V).Kind == Opcode::Compute &&
        Ctx.locationOf(V) && Known.insert(Ctx.locationOf(V)).second)
      F.Allocations.push_back(Ctx.locationOf(V));
}

void traceGraph(Finding &F, const Context &Ctx, ValueId Kept, StepId Store) {
  ValueSet Graph;
  Graph.insert(Kept);
  for (size_t Next = 0; Next < Graph.size(); ++Next) {
    const ValueId V = Graph[Next];
    if (!Ctx.Grad.carriesGraph(V)) {
      // An input, such as a batch, is saved too.
      const ValueList Owners = Ctx.Bytes.owners(V);
      Graph.insert(Owners.begin(), Owners.end());
      continue;
    }
    for (const ValueList &Operand : Ctx.Values[V].Operands)
      Graph.insert(Operand.begin(), Operand.end());
    Graph.insert(Ctx.Values[V].Changes.begin(), Ctx.Values[V].Changes.end());
  }
  addLines(F, Ctx, Graph);
  traceLoop(F, Ctx, Ctx.Grad.startOfGraph(Kept), Store);
}

void traceRuns(Finding &F, const Context &Ctx, ArrayRef<StepId> Runs) {
  ValueList Results;
  for (const StepId Run : Runs)
    append_range(Results, Ctx.Values.definedBy(Run));
  addLines(F, Ctx, Ctx.Values.downstream(Results, [&](ValueId V) {
    return Ctx.Grad.carriesGraph(V);
  }));
}

} // namespace tensorlife
