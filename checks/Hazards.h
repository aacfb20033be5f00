//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The reasons for which a repair may only be suggested.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_HAZARDS_H
#define TENSORLIFE_CHECKS_HAZARDS_H

#include "analysis/Context.h"

namespace tensorlife {

// Each of these gives the reason in words, or nothing if the edit is safe.

/// Why an edit of \p F that concerns \p Holder may be wrong in a build or an
/// instantiation that we don't see. \p Suits says whether the edit is right for
/// another instantiation of the same template.
llvm::StringRef
hazardInUnseenCode(const Context &C, const Function &F, CellId Holder,
                   llvm::function_ref<bool(const Function &)> Suits);

/// Why emptying \p Holder, spelled \p N, just before \p S may be observed.
llvm::StringRef hazardOfRelease(const Context &C, StepId S, const Name &N,
                                CellId Holder);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_HAZARDS_H
