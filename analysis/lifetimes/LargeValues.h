//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The allocations that the code shows to be large.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LIFETIMES_LARGEVALUES_H
#define TENSORLIFE_ANALYSIS_LIFETIMES_LARGEVALUES_H

#include "analysis/Context.h"

namespace tensorlife {

/// Those with a large constant size, checkpoints, attention scores, and scores
/// for each token, unless they are known to be on the host.
ValueList findLargeValues(const Context &Ctx);

/// Whether the allocation \p V may be worth a finding. In Python any arithmetic
/// may be on a tensor, so it takes a size, or a model that it is computed from.
bool isSubstantial(const Context &Ctx, ValueId V);

/// The values that keep the storage of \p Owner. Of a bundle's parts, only
/// those count that are shown to be its large ones.
ValueSet handlesOf(const Context &Ctx, ValueId Owner);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LIFETIMES_LARGEVALUES_H
