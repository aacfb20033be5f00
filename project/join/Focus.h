//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Shows that some files are clean without analysing the whole program.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_JOIN_FOCUS_H
#define TENSORLIFE_PROJECT_JOIN_FOCUS_H

#include "checks/Finding.h"
#include "ir/Program.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace tensorlife {

/// Runs only the contexts that reach the files at \p Paths, which are sorted.
/// The result is right for those files. There is none if it takes all of \p P.
///
/// A finding arises in a context that runs its code. Other contexts can only
/// withhold it, or move it out of code that they run too.
std::optional<Findings>
findInFocus(const Program &P, llvm::ArrayRef<std::string> Paths,
            llvm::function_ref<bool(llvm::StringRef)> IsEnabled, unsigned Jobs);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_JOIN_FOCUS_H
