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

#ifndef TENSORLIFE_FRONTEND_CXX_SURVEY_UNSEENCODE_H
#define TENSORLIFE_FRONTEND_CXX_SURVEY_UNSEENCODE_H

#include "frontend/cxx/lowering/SourceMap.h"
#include <memory>

namespace clang {
class PPCallbacks;
class Preprocessor;
} // namespace clang

namespace tensorlife {

/// Adds the identifiers in \p Text to \p P as unseen code.
void recordUnseenCode(Program &P, SourceMap &Sources, Range Text);

/// Adds to \p P each inactive branch and dropped macro argument in user code.
std::unique_ptr<clang::PPCallbacks> recordUnseenCode(Program &P,
                                                     SourceMap &Sources);

/// Notes the same in the preamble that \p PP builds, since no callback runs for
/// its text when it is loaded.
std::unique_ptr<clang::PPCallbacks> keepUnseenCode(clang::Preprocessor &PP);

/// Adds to \p P what is noted in the preamble that \p PP has loaded.
void recordKeptUnseenCode(Program &P, SourceMap &Sources,
                          const clang::Preprocessor &PP);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_SURVEY_UNSEENCODE_H
