//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Makes one finding of those that share a cause.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_MERGING_H
#define TENSORLIFE_CHECKS_MERGING_H

#include "checks/Finding.h"

namespace tensorlife {

/// A guard leaves no graph to detach, so it answers for the findings about one,
/// and their edits would only be stacked on it. Returns the other findings.
Findings foldIntoGuards(Findings Found);

/// Of findings that share a cause, the first in \p Found reports. A merged
/// finding has a fix only if that leaves at most one other in its place.
Findings mergeByCause(Findings Found);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_MERGING_H
