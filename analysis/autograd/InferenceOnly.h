//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What may still need a gradient in a program that only serves its models.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_INFERENCEONLY_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_INFERENCEONLY_H

#include "analysis/memory/ValueGraph.h"

namespace tensorlife {

/// Whoever gets the parameters may be an optimizer. Those in members go
/// wherever their model goes, and so say nothing.
bool handsOutParameters(const Expansion &Flow, const Memory &Mem,
                        const ValueGraph &Values);

/// What goes back to callers that we can't see, as a result or through a
/// parameter.
ValueList valuesForCallers(const Expansion &Flow, const Memory &Mem,
                           const ValueGraph &Values);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_INFERENCEONLY_H
