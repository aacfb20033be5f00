//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds independent graphs that wait for one backward call on their sum.
///
/// All of their memory is used in the end, so the floor does not show it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_SUMMEDLOSSES_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_SUMMEDLOSSES_H

#include "tools/trace/findings/Usage.h"

namespace tensorlife::trace {

/// The saved blocks that would go earlier if each part had its own backward.
std::vector<Release> findSummedLosses(const Usage &Uses);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_SUMMEDLOSSES_H
