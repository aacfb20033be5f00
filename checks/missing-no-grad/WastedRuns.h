//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The runs of a model whose graph nothing differentiates, and the function
/// that answers for each.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_MISSING_NO_GRAD_WASTEDRUNS_H
#define TENSORLIFE_CHECKS_MISSING_NO_GRAD_WASTEDRUNS_H

#include "analysis/Silence.h"
#include "checks/missing-no-grad/GuardPlaces.h"

namespace tensorlife {

struct WastedRun {
  const Context *Ctx;
  StepId Model;
  StepId Call; ///< The model's step, or the call for it where the guard goes.
  /// The outermost statement around Call that needs no autograd, or else the
  /// innermost one.
  const Statement *Within;
  /// The same runs in other calls of that function.
  llvm::SmallVector<StepId, 0> Repeats;
};

/// The places take a proof for each step, and most contexts have no run to ask
/// about.
using GuardPlacesOnDemand = llvm::function_ref<const GuardPlaces &()>;

std::vector<WastedRun> findWastedRuns(const Context &Ctx,
                                      GuardPlacesOnDemand Places,
                                      Silences &Silent);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_MISSING_NO_GRAD_WASTEDRUNS_H
