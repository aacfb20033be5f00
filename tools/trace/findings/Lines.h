//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Adds sites up by source line.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_LINES_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_LINES_H

#include "tools/trace/Symbolizer.h"

namespace tensorlife::trace {

struct LineTotal {
  unsigned Pool;
  /// The one with the most bytes comes first.
  std::vector<format::SiteId> Sites;
  /// That site's stack.
  format::StackId Stack;
  uint64_t Bytes;
};

/// Sums \p BytesOf over the sites of each line and pool. The largest sum comes
/// first, and sites with no bytes are left out.
std::vector<LineTotal>
totalsByLine(const Trace &Run, Symbolizer &Symbols,
             const std::function<uint64_t(format::SiteId)> &BytesOf);

/// The same for one pool, at its peak.
std::vector<LineTotal> linesAtPeak(const Trace &Run, Symbolizer &Symbols,
                                   unsigned Pool);

/// As in "train.py:12 in main".
std::string describeFrame(const SourceFrame &Frame);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_LINES_H
