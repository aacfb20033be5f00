//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes edits in the file's own style, and says when one is unsafe.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_FIXES_H
#define TENSORLIFE_CHECKS_FIXES_H

#include "analysis/Program.h"
#include "checks/Finding.h"

namespace tensorlife {

/// Inserts the statement \p Code before \p Next. Empty if that can't be done.
Edits insertBefore(const Program &P, const Statement &Next,
                   llvm::StringRef Code);

/// Removes \p Old, with its line if it is alone there.
Edit removeStatement(const Program &P, const Statement &Old);

/// Why an edit of \p F that concerns the variable or member \p Subject may be
/// wrong in a build or an instantiation that we don't see; empty if it can't.
/// \p IsLocal limits the search for other uses to \p F. \p FitsInstantiation
/// says whether the edit suits another instantiation of the same template.
llvm::StringRef hazardInUnseenCode(
    const Program &P, const Function &F, llvm::StringRef Subject, bool IsLocal,
    llvm::function_ref<bool(const Function &)> FitsInstantiation);

/// Why running the release of \p N early may be wrong; empty if it can't.
llvm::StringRef hazardOfRelease(const Program &P, const Function &F,
                                const Name &N, llvm::StringRef Subject);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_FIXES_H
