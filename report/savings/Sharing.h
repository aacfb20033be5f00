//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Prices the repairs of findings that hold the same blocks. Such a block goes
/// only when all of its holders have let go.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_SAVINGS_SHARING_H
#define TENSORLIFE_REPORT_SAVINGS_SHARING_H

#include "report/savings/Repairs.h"
#include "llvm/ADT/IntEqClasses.h"

namespace tensorlife::savings {

/// The repairs of all findings in one run. A finding is known by its index.
class JointRepairs {
public:
  JointRepairs(const Replay &Run, llvm::ArrayRef<Claim> Findings);

  /// What the repair would free if nothing else held its blocks.
  const EarlyFrees &claimedBy(unsigned Finding) const {
    return Claimed[Finding];
  }
  /// The findings that share blocks with this one, or with one that does.
  std::vector<unsigned> partnersOf(unsigned Finding) const;
  /// Leaves Saving::SharedWith empty.
  Saving measure(unsigned Finding, unsigned Pool) const;

private:
  struct Holders {
    unsigned First;
    bool AreSeveral;
    /// When the last of them lets go, once all are repaired.
    Time End;
  };

  const Replay &Run;
  std::vector<EarlyFrees> Claimed;
  llvm::DenseMap<const Block *, Holders> HoldersOf;
  llvm::IntEqClasses Groups;
};

} // namespace tensorlife::savings

#endif // TENSORLIFE_REPORT_SAVINGS_SHARING_H
