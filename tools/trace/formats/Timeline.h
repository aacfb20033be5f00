//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// One pool's memory over time, by source line and in few enough points to
/// draw.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FORMATS_TIMELINE_H
#define TENSORLIFE_TOOLS_TRACE_FORMATS_TIMELINE_H

#include "tools/trace/findings/Report.h"

namespace tensorlife::trace {

struct Timeline {
  struct Point {
    uint64_t Nanos;
    /// For each band.
    std::vector<uint64_t> Bytes;
  };

  /// The lines with findings and the largest ones, and then all others as one.
  std::vector<std::string> Bands;
  /// Each holds until the next. Local peaks are among them.
  std::vector<Point> Points;
};

Timeline timelineOf(const Process &Owner, unsigned Pool);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FORMATS_TIMELINE_H
