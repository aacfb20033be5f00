//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Whether two conditions may turn on the same thing.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CALLS_CONDITIONS_H
#define TENSORLIFE_ANALYSIS_CALLS_CONDITIONS_H

#include "analysis/Context.h"
#include <set>

namespace tensorlife {

/// What some conditions depend on, followed back through the assignments and
/// the arguments that lead to them.
class Conditions {
public:
  explicit Conditions(const Expansion &Flow) : Flow(Flow) {}

  void add(FrameId F, const Statement &Branch);

  bool overlaps(const Conditions &Other) const;

private:
  const Expansion &Flow;
  std::set<std::pair<Location, llvm::StringRef>> Named;
  /// The frames of the parameters whose arguments are out of sight.
  llvm::SmallSetVector<FrameId, 2> Unseen;
};

/// Whether all that \p Branch tests is parameters that get constants.
bool testsConstants(const Expansion &Flow, FrameId F, const Statement &Branch);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CALLS_CONDITIONS_H
