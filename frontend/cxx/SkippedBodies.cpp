//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Chooses the bodies to skip, and defines the constructors that they call.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/SkippedBodies.h"
#include "matchers/Library.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace tensorlife;

bool tensorlife::isBodyUnused(const Decl *D) {
  const SourceManager &SM = D->getASTContext().getSourceManager();
  return SM.isInSystemHeader(SM.getExpansionLoc(D->getLocation()));
}

void ConstructorDefiner::HandleTagDeclDefinition(TagDecl *D) {
  const auto *Holder = dyn_cast<ClassTemplateSpecializationDecl>(D);
  if (!Holder || !isLibrary(Holder->getSpecializedTemplate()))
    return;
  for (const TemplateArgument &Argument : Holder->getTemplateArgs().asArray())
    if (Argument.getKind() == TemplateArgument::Type)
      if (CXXRecordDecl *Class = Argument.getAsType()->getAsCXXRecordDecl();
          Class && !isLibrary(Class))
        Held.insert(Class);
}

static bool hasImplicitInitialisation(const CXXRecordDecl &Class) {
  return Class.isCompleteDefinition() && !Class.isInvalidDecl() &&
         !Class.isDependentContext() && !Class.isAbstract() &&
         Class.hasNonTrivialDefaultConstructor() &&
         !Class.hasUserProvidedDefaultConstructor();
}

void ConstructorDefiner::HandleTranslationUnit(ASTContext &AST) {
  // The program may never construct such a class, so an error is none of its.
  DiagnosticsEngine &Diagnostics = AST.getDiagnostics();
  const bool WasSilent = Diagnostics.getSuppressAllDiagnostics();
  Diagnostics.setSuppressAllDiagnostics(true);
  for (const CXXRecordDecl *Declared : Held.takeVector()) {
    CXXRecordDecl *Class = Declared->getDefinition();
    if (!Class || !hasImplicitInitialisation(*Class))
      continue;
    if (CXXConstructorDecl *Default = Actions->LookupDefaultConstructor(Class);
        Default && Default->isDefaulted() && !Default->isDeleted())
      Actions->MarkFunctionReferenced(Class->getLocation(), Default);
  }
  Diagnostics.setSuppressAllDiagnostics(WasSilent);
}
