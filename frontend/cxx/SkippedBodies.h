//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lets a parse without the libraries' function bodies give the same facts.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_SKIPPEDBODIES_H
#define TENSORLIFE_FRONTEND_CXX_SKIPPEDBODIES_H

#include "clang/Sema/SemaConsumer.h"
#include "llvm/ADT/SetVector.h"

namespace tensorlife {

/// Whether the lowering never reads the body of the function \p D.
bool isBodyUnused(const clang::Decl *D);

/// Clang defines an implicit constructor where it is first called. For a class
/// that only make_shared() or a module holder constructs, that is in a skipped
/// body, and the initialisers of its members would go unseen. This defines the
/// default constructors of the user's classes that a library's template holds.
class ConstructorDefiner : public clang::SemaConsumer {
public:
  void InitializeSema(clang::Sema &S) override { Actions = &S; }
  void HandleTagDeclDefinition(clang::TagDecl *D) override;
  void HandleTranslationUnit(clang::ASTContext &AST) override;

private:
  clang::Sema *Actions = nullptr;
  llvm::SetVector<clang::CXXRecordDecl *> Held;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_SKIPPEDBODIES_H
