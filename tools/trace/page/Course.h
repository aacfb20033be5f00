//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// One pool's memory over time, in a form that the page can replay.
///
/// Timeline.h has totals for a few lines. This has each site, so that the page
/// can zoom, and show the stacks of any moment.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_PAGE_COURSE_H
#define TENSORLIFE_TOOLS_TRACE_PAGE_COURSE_H

#include "tools/trace/findings/Report.h"

namespace tensorlife::trace {

struct Course {
  struct Point {
    uint64_t Event, Nanos;
    /// What has happened since the last point, as an index into Changes.
    size_t Change;
  };

  /// The last point that is not after \p Nanos, or else the first.
  size_t pointAt(uint64_t Nanos) const;

  /// Counter 2N has the live bytes of Sites[N], and counter 2N + 1 their
  /// needless part.
  std::vector<format::SiteId> Sites;
  /// Each lists counters, and after each counter what is added to it. Steps
  /// repeat, so most points can share one.
  std::vector<std::vector<int64_t>> Changes;
  /// There is at least one.
  std::vector<Point> Points;
  size_t PeakPoint = 0;
  /// The first and the last point at which needless bytes are known.
  std::optional<std::pair<size_t, size_t>> Watched;
  /// Whether some allocations have no point.
  bool IsThinned = false;
};

/// Beyond about \p MaxPoints, only the peak's surroundings and the end keep all
/// of theirs.
Course courseOf(const Process &Owner, unsigned Pool, size_t MaxPoints);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_PAGE_COURSE_H
