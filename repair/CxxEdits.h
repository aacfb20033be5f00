//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes edits in the file's own style.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPAIR_CXXEDITS_H
#define TENSORLIFE_REPAIR_CXXEDITS_H

#include "ir/Program.h"

namespace tensorlife {

/// Inserts the statement \p Code before \p Next. Empty if that can't be done.
Edits insertBefore(const Program &P, const Statement &Next,
                   llvm::StringRef Code);

/// Inserts \p Code after \p Previous, which stands in braces.
Edits insertAfter(const Program &P, const Statement &Previous,
                  llvm::StringRef Code);

/// Puts the statements from \p First to \p Last into a block that starts with
/// \p Code, and indents them.
Edits encloseInBlock(const Program &P, const Statement &First,
                     const Statement &Last, llvm::StringRef Code);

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
