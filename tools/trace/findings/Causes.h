//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Groups needless blocks by the one change that would free them.
///
/// However many layers allocate under a cause, it is one.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_CAUSES_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_CAUSES_H

#include "tools/trace/findings/Growth.h"
#include "tools/trace/findings/Holders.h"

namespace tensorlife::trace {

/// Why blocks stay.
enum class Reason {
  /// A variable or a container keeps them.
  Stored,
  /// Each is freed only after its replacement has been allocated.
  Replaced,
  /// Only small views of them are still used.
  Viewed,
  /// Each is read only to be copied into a larger one.
  Regrown,
  InCycle,
  /// A gradient has a graph that leads back to its own tensor.
  GraphInGradient,
  /// A graph that nothing differentiates.
  NoBackward,
  /// What is left of a training step's graph.
  GraphKept,
  /// Each step's graph is built on that of the step before.
  GraphCarried,
  /// Independent graphs wait for one backward call.
  SummedLoss,
};

struct Cause {
  Reason Why;
  unsigned Pool;
  std::vector<Release> Releases;
  /// Its sites that grow, and whose blocks are not read again.
  std::vector<format::SiteId> Growing;
  /// Whether some of its blocks may have had uses that went unseen.
  bool IsPresumed = false;
};

struct Causes {
  std::vector<Cause> All;
  /// The sites that grow, and whose blocks are read again.
  std::vector<format::SiteId> LiveStores;
};

Causes findCauses(const FinderContext &Context, const Holders &Keepers,
                  const std::vector<SiteGrowth> &Growths);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_CAUSES_H
