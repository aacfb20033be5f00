//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Classifies declarations by namespace and file.
///
//===----------------------------------------------------------------------===//

#include "matchers/Library.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace tensorlife {

StringRef nameOf(const NamedDecl *D) {
  return D && D->getIdentifier() ? D->getName() : StringRef();
}

bool isInNamespace(const Decl *D, StringRef Name) {
  for (const DeclContext *DC = D->getDeclContext(); DC; DC = DC->getParent())
    if (const auto *NS = dyn_cast<NamespaceDecl>(DC); NS && nameOf(NS) == Name)
      return true;
  return false;
}

static StringRef outermostNamespace(const Decl *D) {
  const auto *Outermost = dyn_cast<NamespaceDecl>(D);
  for (const DeclContext *DC = D->getDeclContext(); DC; DC = DC->getParent())
    if (const auto *NS = dyn_cast<NamespaceDecl>(DC))
      Outermost = NS;
  return nameOf(Outermost);
}

bool isDeclaredIn(const Decl *D, ArrayRef<StringRef> Paths) {
  const SourceManager &SM = D->getASTContext().getSourceManager();
  const StringRef File = SM.getFilename(SM.getExpansionLoc(D->getLocation()));
  return llvm::any_of(Paths,
                      [&](StringRef Path) { return File.contains(Path); });
}

static bool isInSystemHeader(const Decl *D) {
  const SourceManager &SM = D->getASTContext().getSourceManager();
  return D->getLocation().isInvalid() ||
         SM.isInSystemHeader(SM.getExpansionLoc(D->getLocation()));
}

bool isTorch(const Decl *D) {
  if (!isOneOf(outermostNamespace(D), {"at", "c10", "torch", "caffe2"}))
    return false;
  // Projects declare libtorch's classes ahead, to spare themselves its headers.
  if (const auto *Class = dyn_cast<CXXRecordDecl>(D);
      isInSystemHeader(D) || (Class && !Class->hasDefinition()))
    return true;
  return isDeclaredIn(D, {"ATen/", "c10/", "caffe2/", "torch/csrc/",
                          "torch/headeronly/", "torch/library.h",
                          "torch/custom_class"});
}

bool isStd(const Decl *D) {
  return isOneOf(outermostNamespace(D), {"std", "__gnu_cxx"});
}

static bool isInMainFile(const Decl *D) {
  const SourceManager &SM = D->getASTContext().getSourceManager();
  return SM.isWrittenInMainFile(SM.getExpansionLoc(D->getLocation()));
}

bool isLibrary(const Decl *D) {
  return !isInMainFile(D) && (isInSystemHeader(D) || isTorch(D));
}

bool isStandIn(const Decl *D) {
  const SourceManager &SM = D->getASTContext().getSourceManager();
  // Those in precompiled headers are many, and none of them is one.
  if (D->isFromASTFile() || !SM.isInSystemHeader(D->getLocation()))
    return false;
  const PresumedLoc Where = SM.getPresumedLoc(D->getLocation());
  return Where.isValid() && Where.getFilename() == StandInFile;
}

bool isDeclaredInHeader(const Decl *D) {
  // An editor parses an open header as the main file.
  return D->getASTContext().getLangOpts().IsHeaderFile ||
         !llvm::all_of(D->redecls(), isInMainFile);
}

bool isTestCase(const Decl *D) {
  const ASTContext &AST = D->getASTContext();
  const SourceManager &SM = AST.getSourceManager();
  const SourceLocation Start = SM.getExpansionLoc(D->getLocation());
  SmallString<32> Buffer;
  StringRef Macro =
      Start.isValid() ? Lexer::getSpelling(Start, Buffer, SM, AST.getLangOpts())
                      : "";
  for (const StringRef Prefix : {"CATCH_", "DOCTEST_", "TEMPLATE_", "TYPED_"})
    Macro.consume_front(Prefix);
  return isOneOf(Macro, {"TEST", "TEST_F", "TEST_P", "TEST_CASE",
                         "TEST_CASE_METHOD", "TEST_CASE_FIXTURE", "SCENARIO",
                         "BOOST_AUTO_TEST_CASE", "BOOST_FIXTURE_TEST_CASE"});
}

bool isListed(const NamedDecl *D, ArrayRef<std::string> Names) {
  return llvm::any_of(Names, [&](StringRef Name) {
    Name.consume_front("::");
    for (const NamedDecl *Part = D; Part;
         Part =
             dyn_cast<NamedDecl>(Part->getDeclContext()->getRedeclContext())) {
      if (!nameOf(Part).empty() && Name.consume_back(nameOf(Part))) {
        if (!Name.empty() && !Name.consume_back("::"))
          return false;
      } else if (const auto *Space = dyn_cast<NamespaceDecl>(Part);
                 !Space ||
                 !(Space->isInline() || Space->isAnonymousNamespace())) {
        return false;
      }
    }
    return Name.empty();
  });
}

} // namespace tensorlife
