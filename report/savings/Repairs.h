//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which blocks of a run a repair would free earlier, and when.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_SAVINGS_REPAIRS_H
#define TENSORLIFE_REPORT_SAVINGS_REPAIRS_H

#include "ir/Remedy.h"
#include "report/savings/Replay.h"

namespace tensorlife::savings {

/// In ascending order.
using Sites = std::vector<SiteId>;

/// A finding in the terms of one trace. See Report for the fields.
struct Claim {
  Remedy Cure = Remedy::None;
  Sites Allocations;
  std::vector<Sites> Survivors;
  Sites Work;
};

EarlyFrees simulateRepair(const Replay &Run, const Claim &Finding);

} // namespace tensorlife::savings

#endif // TENSORLIFE_REPORT_SAVINGS_REPAIRS_H
