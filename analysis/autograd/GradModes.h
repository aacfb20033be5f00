//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Whether autograd is on at each step.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_GRADMODES_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_GRADMODES_H

#include "analysis/calls/Expansion.h"

namespace tensorlife {

/// The grad mode under which each step runs, by the step's index.
std::vector<Mode> computeGradModes(const Expansion &Flow,
                                   llvm::ArrayRef<StepId> Order);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_GRADMODES_H
