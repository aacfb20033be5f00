//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reduces a large function to a small one with the same effects on its
/// callers.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CALLS_SUMMARY_H
#define TENSORLIFE_ANALYSIS_CALLS_SUMMARY_H

#include "analysis/Context.h"

namespace tensorlife {

/// \p Ctx is the context of makeSummaryDriver(), with autograd on.
///
/// The summary reads, keeps and changes at least the arguments, members and
/// globals that the function does. It returns a model's output only if the
/// function does no more than compute one. It also counts as code that is not
/// followed, so no edit around it is taken to be safe.
Function summarise(const Context &Ctx);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CALLS_SUMMARY_H
