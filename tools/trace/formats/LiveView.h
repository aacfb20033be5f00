//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// One screen of what a running job holds now.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FORMATS_LIVEVIEW_H
#define TENSORLIFE_TOOLS_TRACE_FORMATS_LIVEVIEW_H

#include "tools/trace/findings/Report.h"
#include <iosfwd>

namespace tensorlife::trace {

/// The most telling lines come first, since a terminal may cut off the rest.
void writeLiveView(const std::vector<const Process *> &Processes,
                   std::ostream &Out);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FORMATS_LIVEVIEW_H
