//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which graphs are recorded for nothing.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_WASTEDGRAPHS_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_WASTEDGRAPHS_H

#include "analysis/Context.h"

namespace tensorlife {

class WastedGraphs {
public:
  explicit WastedGraphs(const Context &Ctx);

  /// Whether the graph of \p V is never differentiated, and never leaves our
  /// sight unless the code shows that it is inference.
  bool contains(ValueId V) const;

private:
  const Context &Ctx;
  /// The driver's calls that reach eval(), where nothing is trained.
  llvm::DenseSet<StepId> Inferences;
  /// The eval() calls that start a validation, whatever else is trained.
  llvm::SmallVector<StepId, 2> Validations;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_WASTEDGRAPHS_H
