//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which values of a loop are computed from their own predecessors.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_AUTOGRAD_RECURRENCES_H
#define TENSORLIFE_ANALYSIS_AUTOGRAD_RECURRENCES_H

#include "analysis/Context.h"

namespace tensorlife {

/// One pass over a loop answers for all its values, where a search from each
/// would take quadratic time.
class Recurrences {
public:
  explicit Recurrences(const Context &Ctx) : Ctx(Ctx) {}

  /// Whether a gradient could flow from \p Later to \p Earlier within \p Loop.
  /// If they are one value, that is to what it was in the last iteration.
  bool dependsOn(ValueId Later, ValueId Earlier, RegionId Loop);

private:
  /// For each value that lies on a cycle, the number of that.
  using CycleNumbers = llvm::DenseMap<ValueId, unsigned>;

  bool isLink(ValueId V, RegionId Loop) const {
    return Ctx.isMadeIn(V, Loop) && Ctx.Grad.passesGradient(V);
  }
  CycleNumbers findCycles(RegionId Loop) const;

  const Context &Ctx;
  llvm::DenseMap<RegionId, CycleNumbers> Cycles;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_AUTOGRAD_RECURRENCES_H
