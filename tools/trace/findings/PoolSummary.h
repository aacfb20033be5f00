//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A pool's peak, what it consists of, and how low it could be.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_POOLSUMMARY_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_POOLSUMMARY_H

#include "tools/trace/findings/Roles.h"
#include "tools/trace/findings/Usage.h"

namespace tensorlife::trace {

struct PoolSummary {
  struct ModuleShare {
    /// Printable. The layers of a list are joined, as in "Net.blocks.*.fc".
    std::string Name;
    uint64_t Bytes;
  };

  /// What the peak consists of.
  Split Parts = {};
  /// The parameters of Python's modules and what they allocated, at the highest
  /// watched moment. The largest comes first.
  std::vector<ModuleShare> Modules;

  /// The highest watched moment. It is the peak if the whole run was watched.
  uint64_t WatchedPeak = 0;
  /// What that would be if each block had gone after its last use.
  std::optional<uint64_t> Floor;
  /// What it would be without cuDNN's search, if that sets it.
  std::optional<uint64_t> PeakWithoutSearch;
};

PoolSummary summarizePool(const Trace &Run, const Usage &Uses, Roles &Purposes,
                          unsigned Pool);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_POOLSUMMARY_H
