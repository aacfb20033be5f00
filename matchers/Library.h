//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells library declarations, which are modelled, from the user's.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_MATCHERS_LIBRARY_H
#define TENSORLIFE_MATCHERS_LIBRARY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace clang {
class Decl;
class NamedDecl;
} // namespace clang

namespace tensorlife {

/// The identifier of \p D; empty for an operator or a constructor.
llvm::StringRef nameOf(const clang::NamedDecl *D);

/// Whether \p D is inside a namespace called \p Name, at any depth.
bool isInNamespace(const clang::Decl *D, llvm::StringRef Name);

/// Whether the path of the file that declares \p D contains one of \p Paths.
bool isDeclaredIn(const clang::Decl *D, llvm::ArrayRef<llvm::StringRef> Paths);

/// Whether \p D is libtorch's. A project may use the same namespaces.
bool isTorch(const clang::Decl *D);
bool isStd(const clang::Decl *D);

/// Whether \p D is in a system header or in libtorch, which many projects
/// include with a plain -I. Such a function's body is never read.
bool isLibrary(const clang::Decl *D);

/// The file that declares what stands in for the headers that are missing.
constexpr llvm::StringLiteral StandInFile = "<stand-ins>";
bool isStandIn(const clang::Decl *D);

/// Whether another translation unit can see a declaration of \p D.
bool isDeclaredInHeader(const clang::Decl *D);

/// Whether a macro of GoogleTest, Catch2, doctest or Boost.Test defines \p D.
bool isTestCase(const clang::Decl *D);

/// Whether the qualified name of \p D is among \p Names.
bool isListed(const clang::NamedDecl *D, llvm::ArrayRef<std::string> Names);

inline bool isOneOf(llvm::StringRef Name,
                    llvm::ArrayRef<llvm::StringRef> Names) {
  return llvm::is_contained(Names, Name);
}

} // namespace tensorlife

#endif // TENSORLIFE_MATCHERS_LIBRARY_H
