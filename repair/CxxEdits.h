//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes edits of C++ in the file's own style.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPAIR_CXXEDITS_H
#define TENSORLIFE_REPAIR_CXXEDITS_H

#include "repair/Speller.h"

namespace tensorlife {

/// Removes \p Old, with its line if it is alone there.
Edit removeStatement(const Program &P, const Statement &Old);

/// Calls \p Method on the tensor \p Read.
Edits callOn(const Site &Read, llvm::StringRef Method);

/// \p Wanted, with a number if \p F already uses that word.
std::string unusedName(const Program &P, const Function &F,
                       llvm::StringRef Wanted);

/// The declaration of a guard that switches autograd off in \p F.
std::string noGradGuard(const Program &P, const Function &F);

/// Turns `Guard{...};` or `Guard name();` into the declaration of a variable.
Edits nameTheGuard(const Program &P, const Function &F, const Statement &Idle);

/// Makes one edit of those that insert at one place; the later one goes first.
void joinInsertions(Edits &Changes);

} // namespace tensorlife

#endif // TENSORLIFE_REPAIR_CXXEDITS_H
