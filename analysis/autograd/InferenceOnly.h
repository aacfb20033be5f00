//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Whether a program shows that it only serves its models.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_INFERENCEONLY_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_INFERENCEONLY_H

#include "analysis/memory/ValueGraph.h"

namespace tensorlife {

/// Whether the code in \p Flow belongs to a program that calls eval(), and in
/// which nothing could ask for a gradient or use one. A library that gets a
/// result from such a program is taken not to differentiate it.
bool onlyServes(const Expansion &Flow, const Memory &Mem,
                const ValueGraph &Values);

/// What goes back to callers that we can't see, as a result or through a
/// parameter.
ValueList valuesForCallers(const Expansion &Flow, const Memory &Mem,
                           const ValueGraph &Values);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_INFERENCEONLY_H
