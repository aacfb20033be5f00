//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// 'tensorlife report --compare'.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMMANDS_COMPARE_H
#define TENSORLIFE_TOOLS_TRACE_COMMANDS_COMPARE_H

#include "tools/trace/commands/Request.h"

namespace tensorlife::trace {

/// Takes two operands, and returns the status.
int compareRuns(const Request &Asked);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_COMPARE_H
