//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Who may call whom, as far as the facts say without a context.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CALLS_CALLGRAPH_H
#define TENSORLIFE_ANALYSIS_CALLS_CALLGRAPH_H

#include "ir/Program.h"
#include "llvm/ADT/DenseSet.h"

namespace tensorlife {

using FunctionList = llvm::SmallVector<FunctionId, 4>;
using FunctionSet = llvm::DenseSet<FunctionId>;

/// A virtual call leads to every overrider. Making a closure counts as calling
/// it, since any callee may.
class CallGraph {
public:
  explicit CallGraph(const Program &P);

  /// With an entry for each call. \p F may be a driver.
  static FunctionList calleesOf(const Program &P, const Function &F);
  /// The function that \p Driver calls, if it calls only one.
  static FunctionId onlyCalleeOf(const Program &P, const Function &Driver);

  /// \p From, and all that they lead to, or that leads to them.
  FunctionSet below(FunctionList From) const {
    return closure(std::move(From), Callees);
  }
  FunctionSet above(FunctionList From) const {
    return closure(std::move(From), Callers);
  }

  /// The functions that are too large to be copied into each of their many
  /// callers. Each calls only those of earlier layers, unless through
  /// recursion.
  std::vector<FunctionList> layersToSummarise() const;

private:
  static FunctionSet closure(FunctionList From,
                             llvm::ArrayRef<FunctionList> Edges);
  std::vector<FunctionId> calleesFirst() const;

  const Program &P;
  std::vector<FunctionList> Callees, Callers;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CALLS_CALLGRAPH_H
