//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Records the code that the preprocessor keeps from the parser.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LOWERING_UNSEENCODE_H
#define TENSORLIFE_ANALYSIS_LOWERING_UNSEENCODE_H

#include "analysis/lowering/SourceMap.h"
#include <memory>

namespace clang {
class PPCallbacks;
} // namespace clang

namespace tensorlife {

/// Adds the identifiers in \p Text to \p P as unseen code.
void recordUnseenCode(Program &P, SourceMap &Sources, Range Text);

/// Adds to \p P each inactive branch and dropped macro argument in user code.
std::unique_ptr<clang::PPCallbacks> recordUnseenCode(Program &P,
                                                     SourceMap &Sources);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LOWERING_UNSEENCODE_H
