//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// 'tensorlife report --follow'.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMMANDS_FOLLOW_H
#define TENSORLIFE_TOOLS_TRACE_COMMANDS_FOLLOW_H

#include "tools/trace/commands/Request.h"

namespace tensorlife::trace {

/// Shows the traces as they grow. Returns when none is written any more, or at
/// an interrupt.
std::optional<Error> followTraces(const Request &Asked);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_FOLLOW_H
