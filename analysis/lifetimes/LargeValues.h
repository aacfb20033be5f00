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

/// Whether \p V is computed from a model's result or a tensor of some size.
bool showsSize(const Context &Ctx, ValueId V);

/// Whether the allocation \p V may be worth a finding. In Python any arithmetic
/// may be on a tensor, so it takes a size, or a model that it is computed from.
bool isSubstantial(const Context &Ctx, ValueId V);

// Python's code seldom shows a size, so these four go by what the tensor is
// for. They hold for nothing in C++.

/// Whether the model's \p Run only tries it out, or is a small part of a pass.
/// \p Call stands for it in the function that wastes it.
bool isSlightRun(const Context &Ctx, StepId Run, StepId Call);

/// Whether \p Allocation is a mere matrix, or the twin of one parameter.
bool isSlightBuffer(const Context &Ctx, ValueId Allocation);

/// Whether the loop around \p Store also starts \p Holder afresh, as it does a
/// sum over a few accumulated steps.
bool isShortLog(const Context &Ctx, StepId Store, CellId Holder);

/// Whether \p Loop only walks the layers or the inputs of one training step.
bool isWithinStep(const Context &Ctx, RegionId Loop);

/// The values that keep the storage of \p Owner. Of a bundle's parts, only
/// those count that are shown to be its large ones.
ValueSet handlesOf(const Context &Ctx, ValueId Owner);

/// Whoever releases one of \p Handles by hand has weighed what it costs.
StepId findReleaseByHand(const Context &Ctx, const ValueSet &Handles,
                         StepId After);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LIFETIMES_LARGEVALUES_H
