//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Walks down the scopes of a qualified name.
///
//===----------------------------------------------------------------------===//

#include "matchers/Lookup.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

static void collect(const DeclContext *Scope, StringRef Name,
                    SmallVectorImpl<const NamedDecl *> &All) {
  const auto [First, Rest] = Name.split("::");
  for (const NamedDecl *Found :
       Scope->lookup(&Scope->getParentASTContext().Idents.get(First))) {
    if (const auto *Template = dyn_cast<RedeclarableTemplateDecl>(Found))
      Found = Template->getTemplatedDecl();
    if (Rest.empty())
      All.push_back(Found);
    else if (isa<NamespaceDecl, CXXRecordDecl>(Found))
      collect(cast<DeclContext>(Found), Rest, All);
  }
  const NamespaceDecl *Unnamed = nullptr;
  if (const auto *Top = dyn_cast<TranslationUnitDecl>(Scope))
    Unnamed = Top->getAnonymousNamespace();
  else if (const auto *Space = dyn_cast<NamespaceDecl>(Scope))
    Unnamed = Space->getAnonymousNamespace();
  if (Unnamed)
    collect(Unnamed, Name, All);
}

SmallVector<const NamedDecl *> tensorlife::lookUp(const ASTContext &AST,
                                                  StringRef Name) {
  SmallVector<const NamedDecl *> All;
  Name.consume_front("::");
  collect(AST.getTranslationUnitDecl(), Name, All);
  return All;
}
