//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Drivers that stand for the callers that we can't see.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CALLS_ENTRIES_H
#define TENSORLIFE_ANALYSIS_CALLS_ENTRIES_H

#include "ir/Program.h"

namespace tensorlife {

/// Makes a driver for every function and class that unknown code can enter. A
/// driver passes unknown arguments and lets the results escape. A class's
/// driver builds one object and calls its methods in any order.
std::vector<Function> makeDrivers(const Program &P);

/// A driver for one function. It starts with autograd on if \p ModeIsKnown.
Function makeDriver(const Program &P, FunctionId Callee, bool ModeIsKnown);

/// For a function whose known callers do not expand it.
Function makeSummaryDriver(const Program &P, FunctionId Callee,
                           bool ModeIsKnown);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CALLS_ENTRIES_H
