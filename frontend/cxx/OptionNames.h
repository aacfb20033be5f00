//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the names that the options list in a parsed file.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_OPTIONNAMES_H
#define TENSORLIFE_FRONTEND_CXX_OPTIONNAMES_H

#include "matchers/Vocabulary.h"

namespace clang {
class ASTContext;
class Preprocessor;
} // namespace clang

namespace tensorlife {

/// Adds the name that a listed one is a macro for, as cuMemAlloc is.
Vocabulary withMacrosExpanded(Vocabulary Words, const clang::Preprocessor &PP);

/// The entries of \p Words that name a function or a class of \p AST, whichever
/// their option takes.
Vocabulary declaredIn(const clang::ASTContext &AST,
                      const clang::Preprocessor &PP, Vocabulary Words);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_OPTIONNAMES_H
