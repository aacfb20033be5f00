//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The list of checks, and the function that runs them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_CHECKS_H
#define TENSORLIFE_CHECKS_CHECKS_H

#include "analysis/Screening.h"
#include "analysis/Silence.h"
#include "checks/Finding.h"

namespace tensorlife {

using Finder = void(const Contexts &All, Findings &Found, Silences &Silent);

// Each is in the file of its name.
Finder findMissingGuards, findSharedPhases, findUntrainedModels;
Finder findUndetachedLogs, findCarriedGraphs;
Finder findPinnedViews, findInPlaceTransfers, findBundleTransfers;
Finder findCudaLeaks, findUnrestoredModes;
Finder findEarlyAllocations, findLateFrees, findListConversions, findModelSwaps;
Finder findIdleContainers, findNeedlessGrowth, findOneSidedReads;
Finder findGatheredResults, findGrowingJoins, findEpochLists;
Finder findDeadLocals, findLoadsOnDevice;
Finder findReferenceCycles, findFallbacksInHandlers;

struct CheckInfo {
  llvm::StringRef Name;
  llvm::SmallVector<Finder *, 3> Finders;
  llvm::StringRef Subject; ///< What to call a value of its that has no name.
  llvm::StringRef Absent;  ///< What to say of a line that no finder looks at.
};

/// Where checks share a cause, the earlier one, whose fix frees more, reports.
llvm::ArrayRef<CheckInfo> allChecks();

/// Runs the finders of \p Checks, and merges nothing.
Findings runFinders(llvm::ArrayRef<CheckInfo> Checks, const Contexts &All,
                    Silences &Silent);

/// Does so for each case, until it has all the contexts that bear on its
/// findings.
Findings tryCases(llvm::ArrayRef<CheckInfo> Checks, Screening &Screened,
                  const AnalysisOptions &Options);

/// Where the findings lie, and what their repairs would edit.
std::vector<Location> placesOf(const Findings &Found);

/// Runs the checks for which \p IsEnabled holds. Each cause gives one finding.
/// With only some drivers, they may find what is not so.
Findings runChecks(const Program &P,
                   llvm::function_ref<bool(llvm::StringRef)> IsEnabled,
                   const AnalysisOptions &Options);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_CHECKS_H
