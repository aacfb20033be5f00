//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the declarations that a name in the options stands for.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_MATCHERS_LOOKUP_H
#define TENSORLIFE_MATCHERS_LOOKUP_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace clang {
class ASTContext;
class NamedDecl;
} // namespace clang

namespace tensorlife {

/// What has the qualified name \p Name. A template is given as its pattern.
llvm::SmallVector<const clang::NamedDecl *> lookUp(const clang::ASTContext &AST,
                                                   llvm::StringRef Name);

} // namespace tensorlife

#endif // TENSORLIFE_MATCHERS_LOOKUP_H
