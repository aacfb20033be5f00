//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Adds to a finding the lines that lead to its blocks in a trace.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_TRACING_H
#define TENSORLIFE_CHECKS_TRACING_H

#include "analysis/Context.h"
#include "checks/Finding.h"

namespace tensorlife {

/// Limits \p F to the innermost loop that both makes \p Made and stores it.
void traceLoop(Finding &F, const Context &Ctx, ValueId Made, StepId Store);

/// Adds the lines whose results the graph of \p Kept may have saved.
void traceGraph(Finding &F, const Context &Ctx, ValueId Kept, StepId Store);

/// Adds the lines that build on the graphs which \p Runs start.
void traceRuns(Finding &F, const Context &Ctx, llvm::ArrayRef<StepId> Runs);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_TRACING_H
