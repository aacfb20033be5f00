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

#include "frontend/cxx/OptionNames.h"
#include "frontend/Options.h"
#include "matchers/Lookup.h"
#include "clang/AST/DeclCXX.h"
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

Vocabulary tensorlife::declaredIn(const ASTContext &AST, const Preprocessor &PP,
                                  Vocabulary Words) {
  for (const NameOption &Option : nameOptions())
    llvm::erase_if(Words.*Option.Names, [&](StringRef Name) {
      return llvm::none_of(lookUp(AST, expand(Name, PP)), [&](const Decl *D) {
        return Option.ListsTypes ? isa<CXXRecordDecl>(D) : isa<FunctionDecl>(D);
      });
    });
  return Words;
}
