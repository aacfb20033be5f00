//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the statement that a backward pass is one form of.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_BACKWARDPASSES_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_BACKWARDPASSES_H

#include "analysis/calls/Expansion.h"

namespace tensorlife {

/// The statement of \p Pass, or the outermost branch around it that runs such a
/// pass whichever way it goes, as one for mixed precision does.
StatementId wholePassOf(const Expansion &Flow, StepId Pass);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_BACKWARDPASSES_H
