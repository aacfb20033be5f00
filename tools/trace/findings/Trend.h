//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells a steady rise in a series of sizes from noise and from a buffer that
/// is emptied again and again.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_TREND_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_TREND_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace tensorlife::trace {

struct Rise {
  /// The indices of its bottom and its top.
  size_t First, Last;
  /// The most samples that it went without a new high.
  size_t LongestPause;

  size_t length() const { return Last - First; }
  /// A series that stays level for longer than this has reached its bound.
  size_t patience() const { return 2 * LongestPause + 1 + length() / 10; }
};

/// Finds the rise that leads to the series' maximum, if it is steady.
std::optional<Rise> findRise(const std::vector<uint64_t> &Series);
/// The same, but also if it is short and comes again and again.
std::optional<Rise> findAnyRise(const std::vector<uint64_t> &Series);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_TREND_H
