//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A cause, with what it holds and what its change would save.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_WASTE_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_WASTE_H

#include "tools/trace/findings/Causes.h"

namespace tensorlife::trace {

struct Waste {
  Cause Origin;
  /// The pool's highest watched moment without cuDNN's search, and how much of
  /// that is workspaces.
  uint64_t Peak = 0, Workspaces = 0;
  /// What the change takes off that alone, and after all other changes.
  uint64_t Saved = 0, SavedTogether = 0;

  /// The moment at which it does the most harm, and what it holds then.
  uint64_t Nanos = 0, Bytes = 0;
  std::vector<Release> Held;
  /// The one with the most bytes comes first.
  std::vector<format::SiteId> Sites;
  /// The most blocks that any one of them has.
  size_t MostOfOneSite = 0;

  /// All zero unless it piles up step after step.
  SiteGrowth Growth;
};

/// Puts it into words.
Finding describeWaste(const FinderContext &Context, const Holders &Keepers,
                      const Waste &Found);

/// As in "held by log[*], through its autograd graph".
std::string describeHolder(const Holder &Keeper);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_WASTE_H
