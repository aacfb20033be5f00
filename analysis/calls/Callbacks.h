//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The grad mode in which a library calls a lambda back.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CALLS_CALLBACKS_H
#define TENSORLIFE_ANALYSIS_CALLS_CALLBACKS_H

#include "analysis/Context.h"

namespace tensorlife {

/// The lambdas that \p Ctx gives to a library, and that start with autograd on
/// whether it runs them at once, later, or on a thread of its own.
std::vector<FunctionId> unguardedCallbacks(const Context &Ctx);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CALLS_CALLBACKS_H
