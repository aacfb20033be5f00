//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Where an exception can start, where it lands, and whether the program goes
/// on.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CALLS_EXCEPTIONS_H
#define TENSORLIFE_ANALYSIS_CALLS_EXCEPTIONS_H

#include "analysis/Context.h"

namespace tensorlife {

/// Whether \p S is a throw, or work that can fail, as by running out of memory.
bool mayThrow(const Context &Ctx, StepId S);

/// Where an exception from \p S arrives; none if no try is around it.
StepId handlerOf(const Context &Ctx, StepId S);

/// Whether anything follows \p S that a lost block or a wrong mode could harm.
/// That is not so when main() only prints and returns.
bool goesOnAfter(const Context &Ctx, StepId S);

/// Where control can go from \p S when nothing is thrown.
llvm::SmallVector<StepId, 2> normalSuccessors(const Context &Ctx, StepId S);

/// Whether a callee's \p Throw only checks arguments that are constants, or
/// that its caller has checked before \p Start.
bool repeatsValidation(const Context &Ctx, StepId Throw, StepId Start);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CALLS_EXCEPTIONS_H
