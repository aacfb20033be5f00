//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Applies clang-tidy's filters to findings, and prints them as it does.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_REPORTER_H
#define TENSORLIFE_TOOLS_TENSORLIFE_REPORTER_H

#include "clang-tidy/ClangTidyDiagnosticConsumer.h"
#include "store/UnitFacts.h"

namespace tensorlife {

using Diagnostics = std::vector<clang::tidy::ClangTidyError>;

/// Returns what clang-tidy would show of \p Found when it checks \p Unit with
/// \p Options: NOLINT comments and header filters apply, and may add errors.
Diagnostics filterFindings(llvm::ArrayRef<const Report *> Found,
                           const UnitFacts &Unit,
                           const clang::tidy::ClangTidyOptions &Options);

Diagnostics compileErrorsOf(const UnitFacts &Unit);

/// Prints to standard output.
void printDiagnostics(llvm::ArrayRef<clang::tidy::ClangTidyError> All);

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_REPORTER_H
