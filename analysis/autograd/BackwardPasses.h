//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Where backward passes run, in sight or out of it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_BACKWARDPASSES_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_BACKWARDPASSES_H

#include "analysis/memory/ValueGraph.h"

namespace tensorlife {

/// The statement of \p Pass, or the outermost branch around it that runs a pass
/// from the same loss whichever way it goes, as one for mixed precision does.
StatementId wholePassOf(const Expansion &Flow, const Memory &Mem,
                        const ValueGraph &Values, StepId Pass);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_BACKWARDPASSES_H
