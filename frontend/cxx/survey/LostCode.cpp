//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Ticks off the names that the AST has, and collects the rest.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/survey/LostCode.h"

#include "frontend/cxx/lowering/Outline.h"
#include "matchers/Library.h"
#include "clang/AST/RecursiveASTVisitor.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace tensorlife {

class LostCode::Accountant : public RecursiveASTVisitor<Accountant> {
public:
  Accountant(LostCode &Owner, SourceMap &Sources)
      : Owner(Owner), Sources(Sources) {}

  llvm::DenseSet<SourceLocation> Accounted;

  // The visitor dictates these names, and finds them without virtual calls.
  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-*)
  bool shouldVisitTemplateInstantiations() const { return true; }

  bool TraverseDecl(Decl *D) {
    if (!D || (!isa<TranslationUnitDecl>(D) && isLibrary(D)))
      return true;
    if (const auto *Named = dyn_cast<NamedDecl>(D))
      account(Named->getLocation());
    if (D->isInvalidDecl())
      damage(D->getLocation());
    const auto *Function = dyn_cast<FunctionDecl>(D);
    if (!Function)
      return RecursiveASTVisitor::TraverseDecl(D);
    // A template's code counts only through its instantiations, but these have
    // their parameters where it is first declared.
    for (const ParmVarDecl *Parameter : Function->parameters())
      account(Parameter->getLocation());
    if (Function->isDependentContext() || Function->isImplicit())
      return true;
    Owner.Functions.push_back(Function);
    return Function->isInvalidDecl() || RecursiveASTVisitor::TraverseDecl(D);
  }

  bool dataTraverseStmtPre(Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    if (!E || !isBroken(E))
      return true;
    damage(E->getBeginLoc());
    return false;
  }

  bool TraverseConstructorInitializer(CXXCtorInitializer *Init) {
    account(Init->getMemberLocation());
    return RecursiveASTVisitor::TraverseConstructorInitializer(Init);
  }

  bool VisitDeclRefExpr(DeclRefExpr *E) {
    if (E->getDecl()->isInvalidDecl() || isStandIn(E->getDecl()))
      damage(E->getLocation());
    else
      account(E->getLocation());
    return true;
  }

  bool VisitMemberExpr(MemberExpr *E) {
    const bool IsUnknown = isStandIn(E->getMemberDecl());
    if (IsUnknown)
      damage(E->getMemberLoc());
    // A missing library's smart pointer may lead to the user's own object.
    if (!IsUnknown ||
        (!E->isArrow() && nameOf(E->getMemberDecl()) != "backward"))
      account(E->getMemberLoc());
    return true;
  }

  bool VisitCXXThisExpr(CXXThisExpr *E) {
    account(E->getLocation());
    return true;
  }

  bool VisitTypeLoc(TypeLoc T) {
    if (const TagDecl *Named = T.getType()->getAsTagDecl()) {
      if (isStandIn(Named))
        damage(T.getBeginLoc());
      account(T.getBeginLoc());
      account(T.getEndLoc());
    }
    return true;
  }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-*)

private:
  void account(SourceLocation At) {
    if (At.isValid())
      Accounted.insert(Sources.SM.getSpellingLoc(At));
  }
  void damage(SourceLocation At) {
    if (At.isValid())
      Owner.Damage.push_back(Sources.locate(At));
  }

  LostCode &Owner;
  SourceMap &Sources;
};

LostCode::LostCode(ASTContext &AST, SourceMap &Sources, const Program &P,
                   ArrayRef<FileID> Files, ArrayRef<SourceLocation> Errors) {
  Accountant Books(*this, Sources);
  Books.TraverseAST(AST);
  for (const SourceLocation At : Errors)
    Damage.push_back(Sources.locate(At));
  llvm::sort(Damage);

  const SourceManager &SM = Sources.SM;
  for (const FileID File : Files) {
    Lexer Raw(File, SM.getBufferOrFake(File), SM, Sources.Language);
    bool InInclude = false, IsQualified = false;
    for (Token T; Raw.LexFromRawLexer(T), T.isNot(tok::eof);
         IsQualified = T.is(tok::coloncolon)) {
      InInclude &= !T.isAtStartOfLine();
      if (T.isNot(tok::raw_identifier))
        continue;
      const StringRef Name = T.getRawIdentifier();
      InInclude |= Name == "include";
      if (InInclude || Books.Accounted.contains(T.getLocation()) ||
          StringRef(Raw.getBufferLocation(), 2) == "::")
        continue;
      Called.insert(Name);
      const Location At = Sources.locate(T.getLocation());
      if (Damage.empty() || llvm::any_of(P.Unseen, [&](const UnseenCode &Code) {
            return Range{Code.At, Code.End}.contains(At);
          }))
        continue;
      Used.insert(Name);
      if (!IsQualified || Name == "backward" || Name == "grad")
        Mentions.push_back({At, Name});
    }
  }
  llvm::sort(Mentions,
             [](const Mention &A, const Mention &B) { return A.At < B.At; });
}

ArrayRef<LostCode::Mention> LostCode::mentionsIn(Range Text) const {
  auto From = [&](Location L) {
    return llvm::partition_point(Mentions,
                                 [&](const Mention &M) { return M.At < L; }) -
           Mentions.begin();
  };
  const auto First = From(Text.Begin);
  return ArrayRef(Mentions).slice(First,
                                  std::max(First, From(Text.end())) - First);
}

bool LostCode::damages(Range Text) const {
  const auto Next = llvm::lower_bound(Damage, Text.Begin);
  return Next != Damage.end() && Text.contains(*Next);
}

} // namespace tensorlife
