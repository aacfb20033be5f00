//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Joins the sites that differ only in machine code.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_MERGESITES_H
#define TENSORLIFE_TOOLS_TRACE_MERGESITES_H

#include "tools/trace/Symbolizer.h"

namespace tensorlife::trace {

/// A compiler that unrolls or peels a loop gives one line several stacks, and
/// so do Python when it specialises a call, and libtorch while it is watched.
/// This moves the totals and events
/// of such sites to the first of them, and leaves the others empty.
void mergeSites(Trace &Run, Symbolizer &Symbols);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_MERGESITES_H
