//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Measures how each site's live bytes rise step after step.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_GROWTH_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_GROWTH_H

#include "tools/trace/findings/Finders.h"

namespace tensorlife::trace {

struct SiteGrowth {
  /// Zero if the site does not grow.
  uint64_t Bytes = 0;
  uint64_t Steps = 0, Nanos = 0;
  double BytesPerStep = 0;
  /// Whether one block is replaced by ever larger ones.
  bool IsOneBlock = false;
};

/// By site. It takes no account of uses.
std::vector<SiteGrowth> measureGrowth(const FinderContext &Context);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_GROWTH_H
