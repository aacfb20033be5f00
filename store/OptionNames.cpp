//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks a qualified name up, part by part.
///
//===----------------------------------------------------------------------===//

#include "store/OptionNames.h"
#include "checks/Options.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;
using namespace tensorlife;

static std::string expand(StringRef Name, const Preprocessor &PP) {
  const MacroInfo *Macro = PP.getMacroInfo(PP.getIdentifierInfo(Name));
  if (!Macro || !Macro->isObjectLike() || Macro->getNumTokens() != 1 ||
      Macro->getReplacementToken(0).isNot(tok::identifier))
    return Name.str();
  return Macro->getReplacementToken(0).getIdentifierInfo()->getName().str();
}

Vocabulary tensorlife::withMacrosExpanded(Vocabulary Words,
                                          const Preprocessor &PP) {
  for (const NameOption &Option : nameOptions())
    for (const std::string &Name : std::vector(Words.*Option.Names))
      if (std::string Target = expand(Name, PP); Target != Name)
        (Words.*Option.Names).push_back(std::move(Target));
  return Words;
}

static bool declares(const DeclContext *Scope, StringRef Name, bool IsType) {
  const auto [First, Rest] = Name.split("::");
  for (const NamedDecl *Found :
       Scope->lookup(&Scope->getParentASTContext().Idents.get(First))) {
    if (const auto *Template = dyn_cast<RedeclarableTemplateDecl>(Found))
      Found = Template->getTemplatedDecl();
    if (Rest.empty() &&
        (IsType ? isa<CXXRecordDecl>(Found) : isa<FunctionDecl>(Found)))
      return true;
    if (!Rest.empty() && isa<NamespaceDecl, CXXRecordDecl>(Found) &&
        declares(cast<DeclContext>(Found), Rest, IsType))
      return true;
  }
  const NamespaceDecl *Unnamed = nullptr;
  if (const auto *Top = dyn_cast<TranslationUnitDecl>(Scope))
    Unnamed = Top->getAnonymousNamespace();
  else if (const auto *Space = dyn_cast<NamespaceDecl>(Scope))
    Unnamed = Space->getAnonymousNamespace();
  return Unnamed && declares(Unnamed, Name, IsType);
}

Vocabulary tensorlife::declaredIn(const ASTContext &AST, const Preprocessor &PP,
                                  Vocabulary Words) {
  for (const NameOption &Option : nameOptions())
    llvm::erase_if(Words.*Option.Names, [&](StringRef Name) {
      return !declares(AST.getTranslationUnitDecl(), expand(Name, PP),
                       Option.ListsTypes);
    });
  return Words;
}
