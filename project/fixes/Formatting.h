//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Makes edited C++ follow the project's style.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_FIXES_FORMATTING_H
#define TENSORLIFE_PROJECT_FIXES_FORMATTING_H

#include "project/fixes/FixApplier.h"

namespace tensorlife {

/// Adds the edits with which clang-format lays out the lines that \p Applier
/// has changed in the file at \p Path. \p StyleName is a value of clang-tidy's
/// FormatStyle, such as "file". All earlier edits must be settled.
llvm::Error formatEditedLines(FixApplier &Applier, llvm::StringRef Path,
                              llvm::StringRef StyleName);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_FIXES_FORMATTING_H
