//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Builds the call graph, and bounds what expanding its calls can cost.
///
//===----------------------------------------------------------------------===//

#include "analysis/calls/CallGraph.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace tensorlife {

/// The steps that the copies of one function may add to all contexts together.
/// Their sum is then linear in the size of the program.
static constexpr uint64_t CopyBudget = 50000;
/// A smaller function is always copied, since a summary would save little.
static constexpr uint64_t SmallestSummarised = 1000;

CallGraph::CallGraph(const Program &P) : P(P), Callers(P.Functions.size()) {
  for (const FunctionId Caller : P.Functions.ids())
    for (const FunctionId Callee :
         Callees.emplace_back(calleesOf(P, P.Functions[Caller])))
      Callers[Callee.index()].push_back(Caller);
}

FunctionList CallGraph::calleesOf(const Program &P, const Function &F) {
  FunctionList Found;
  for (const Block &B : F.Blocks)
    for (const Instruction &I : B.Instructions)
      if (I.Callee && I.Kind == Opcode::Closure)
        Found.push_back(I.Callee);
      else
        append_range(Found, P.calleesOf(I));
  return Found;
}

FunctionId CallGraph::onlyCalleeOf(const Program &P, const Function &Driver) {
  const FunctionList Callees = calleesOf(P, Driver);
  return Callees.size() == 1 ? Callees[0] : FunctionId();
}

FunctionSet CallGraph::closure(FunctionList From,
                               ArrayRef<FunctionList> Edges) {
  FunctionSet Reached;
  while (!From.empty())
    if (const FunctionId Next = From.pop_back_val();
        Reached.insert(Next).second)
      append_range(From, Edges[Next.index()]);
  return Reached;
}

std::vector<FunctionId> CallGraph::calleesFirst() const {
  std::vector<FunctionId> Order;
  BitVector Seen(P.Functions.size());
  SmallVector<std::pair<FunctionId, ArrayRef<FunctionId>>> Stack;
  auto Visit = [&](FunctionId F) {
    if (Seen.test(F.index()))
      return;
    Seen.set(F.index());
    Stack.emplace_back(F, Callees[F.index()]);
  };
  for (const FunctionId Root : P.Functions.ids())
    for (Visit(Root); !Stack.empty();) {
      ArrayRef<FunctionId> &Rest = Stack.back().second;
      if (Rest.empty()) {
        Order.push_back(Stack.pop_back_val().first);
        continue;
      }
      const FunctionId Next = Rest.front();
      Rest = Rest.drop_front();
      Visit(Next);
    }
  return Order;
}

std::vector<FunctionList> CallGraph::layersToSummarise() const {
  std::vector<FunctionList> Layers;
  // The steps that a call of each adds, and the layers that it waits for.
  std::vector<uint64_t> Sizes(P.Functions.size());
  std::vector<size_t> Depths(P.Functions.size());
  for (const FunctionId Id : calleesFirst()) {
    const Function &F = P.Functions[Id];
    uint64_t Size = 0;
    size_t Depth = 0;
    for (const Block &B : F.Blocks)
      Size += 1 + B.Instructions.size();
    for (const FunctionId Callee : Callees[Id.index()]) {
      Size = SaturatingAdd(Size, Sizes[Callee.index()]);
      Depth = std::max(Depth, Depths[Callee.index()]);
    }
    const uint64_t Calls = Callers[Id.index()].size();
    // Shallow contexts are small enough for a few copies of anything.
    if (Calls > (P.Written.HasShallowContexts ? 8U : 1U) &&
        Size >= SmallestSummarised && !F.IsLambda &&
        SaturatingMultiply(Size, Calls - 1) > CopyBudget) {
      Layers.resize(std::max(Layers.size(), Depth + 1));
      Layers[Depth++].push_back(Id);
      Size = 4 * F.Parameters.size();
    }
    Sizes[Id.index()] = Size;
    Depths[Id.index()] = Depth;
  }
  return Layers;
}

} // namespace tensorlife
