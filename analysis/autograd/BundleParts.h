//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Whether a part of a result whose layout is unknown is a tensor at all.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_BUNDLEPARTS_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_BUNDLEPARTS_H

#include "analysis/Context.h"

namespace tensorlife {

/// Whether \p Kept is a part of a model's result that the code never treats as
/// a tensor. Arithmetic shows nothing, since it works on numbers too.
bool mayBePlainPart(const Context &Ctx, ValueId Kept);

/// Whether \p Kept is something that an unknown loss function gives beside the
/// loss, and that nothing shows to be more than a count or a metric.
bool mayBeStatistic(const Context &Ctx, ValueId Kept);

/// Whether the record that \p Held points to has an entry from detach().
bool hasDetachedEntry(const Context &Ctx, ValueId Held);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_BUNDLEPARTS_H
