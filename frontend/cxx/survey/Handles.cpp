//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Judges each use of a variable by the expression around it.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/survey/Handles.h"
#include "matchers/Library.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ParentMap.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace tensorlife {

static void collectUses(const Stmt *S, const ValueDecl *D,
                        SmallVectorImpl<const Expr *> &Uses) {
  if (const auto *Ref = dyn_cast<DeclRefExpr>(S); Ref && Ref->getDecl() == D)
    Uses.push_back(Ref);
  for (const Stmt *Child : S->children())
    if (Child)
      collectUses(Child, D, Uses);
}

namespace {

class Body {
public:
  Body(Emitter &Out, const FunctionDecl *Function)
      : Out(Out), Root(Function->getBody()), Parents(Root) {}

  /// In the order of the text.
  SmallVector<const Expr *> usesOf(const ValueDecl *D) const {
    SmallVector<const Expr *> Uses;
    collectUses(Root, D, Uses);
    return Uses;
  }
  const Stmt *around(const Stmt *S) const {
    return Parents.getParentIgnoreParenCasts(S);
  }

  const BinaryOperator *assignmentTo(const Expr *Use) const;
  const Expr *testForZero(const Expr *Use) const;
  /// Whether the handle is still in its variable, and only there, after \p Use.
  bool keeps(const Expr *Use) const;

private:
  bool isListedCall(const Stmt *S, ArrayRef<std::string> Names) const;
  bool borrows(const CallExpr *Call, const Expr *Use) const;
  bool isOwn() const { return Root == Out.Definition->getBody(); }

  Emitter &Out;
  Stmt *Root;
  ParentMap Parents;
};

} // namespace

const BinaryOperator *Body::assignmentTo(const Expr *Use) const {
  const auto *Assignment = dyn_cast_or_null<BinaryOperator>(around(Use));
  return Assignment && Assignment->getOpcode() == BO_Assign &&
                 Assignment->getLHS()->IgnoreParens() == Use
             ? Assignment
             : nullptr;
}

/// The `!x` or `x == 0` around \p Use, if any.
const Expr *Body::testForZero(const Expr *Use) const {
  if (const auto *Not = dyn_cast_or_null<UnaryOperator>(around(Use)))
    return Not->getOpcode() == UO_LNot ? Not : nullptr;
  const auto *Equal = dyn_cast_or_null<BinaryOperator>(around(Use));
  return Equal && Equal->getOpcode() == BO_EQ &&
                 (constantOf(Out, Equal->getLHS()) == 0 ||
                  constantOf(Out, Equal->getRHS()) == 0)
             ? Equal
             : nullptr;
}

bool Body::isListedCall(const Stmt *S, ArrayRef<std::string> Names) const {
  const auto *Call = dyn_cast_or_null<CallExpr>(S);
  return Call && Call->getDirectCallee() &&
         isListed(Call->getDirectCallee(), Names);
}

bool Body::borrows(const CallExpr *Call, const Expr *Use) const {
  const FunctionDecl *Callee = Call->getDirectCallee();
  if (!Callee)
    return false;
  if (const FunctionDecl *Helper = userDefinition(Callee)) {
    if (!isOwn() || isa<CXXOperatorCallExpr>(Call))
      return false;
    const Body Inner(Out, Helper);
    for (const auto [Arg, Parameter] :
         zip(Call->arguments(), Helper->parameters()))
      if (Arg->IgnoreParenCasts() == Use)
        return all_of(Inner.usesOf(Parameter),
                      [&](const Expr *E) { return Inner.keeps(E); });
    return false;
  }
  const StringRef Name = nameOf(Callee);
  return Callee->hasAttr<CUDAGlobalAttr>() ||
         (isStd(Callee) && Callee->getOverloadedOperator() == OO_LessLess) ||
         (Callee->isExternC() &&
          (isLibrary(Callee) || Name.starts_with("cu")) &&
          !Name.contains_insensitive("free") &&
          !Name.contains_insensitive("destroy"));
}

bool Body::keeps(const Expr *Use) const {
  const Vocabulary &Words = Out.U.Words;
  const Stmt *Parent = around(Use);
  if (isListedCall(Parent, Words.AllocationFunctions) ||
      isListedCall(Parent, Words.DeallocationFunctions))
    return isOwn();
  if (const auto *Call = dyn_cast_or_null<CallExpr>(Parent))
    return borrows(Call, Use);
  if (const BinaryOperator *Assignment = assignmentTo(Use))
    return isOwn() && (constantOf(Out, Assignment->getRHS()) == 0 ||
                       isListedCall(Assignment->getRHS()->IgnoreParenCasts(),
                                    Words.AllocationFunctions));
  if (testForZero(Use))
    return true;
  if (const auto *If = dyn_cast_or_null<IfStmt>(Parent))
    return !If->getElse();
  if (const auto *Address = dyn_cast_or_null<UnaryOperator>(Parent))
    return isOwn() && Address->getOpcode() == UO_AddrOf &&
           isListedCall(around(Address), Words.AllocationFunctions);
  const auto *Offset = dyn_cast_or_null<BinaryOperator>(Parent);
  const auto *Call =
      Offset ? dyn_cast_or_null<CallExpr>(around(Offset)) : nullptr;
  return Call && Offset->isAdditiveOp() && borrows(Call, Offset);
}

Place followHandle(Emitter &Out, const ValueDecl *Handle) {
  const auto *Var = dyn_cast_or_null<VarDecl>(Handle);
  const auto Local = Out.Shape.Locals.find(Var);
  if (Local == Out.Shape.Locals.end() || !Var->hasLocalStorage() ||
      isa<ParmVarDecl>(Var) || !Var->getType()->isIntegerType() ||
      Out.U.Types.isHandle(Var->getType()))
    return {};
  if (const Place Known = Out.placeOf(Var))
    return Known;

  const Body Text(Out, Out.Definition);
  const SmallVector<const Expr *> Uses = Text.usesOf(Var);
  if (!all_of(Uses, [&](const Expr *Use) { return Text.keeps(Use); }))
    return {};
  const Place Home = Out.variable(Storage::Local, nameOf(Var));
  Out.F.Variables[Home.Root].In = Local->second.first;
  Out.setPlace(Var, Home);
  for (const Expr *Use : Uses)
    if (const Expr *Test = Text.testForZero(Use))
      Out.Statuses[Test] = Home;
  return Home;
}

const ValueDecl *receiverOf(Emitter &Out, const Expr *Call) {
  const Stmt *Parent = Body(Out, Out.Definition).around(Call);
  if (const auto *Assignment = dyn_cast_or_null<BinaryOperator>(Parent);
      Assignment && Assignment->getOpcode() == BO_Assign)
    return namedValue(Assignment->getLHS());
  for (const VarDecl *Var : make_first_range(Out.Shape.Locals))
    if (Var->getInit() && Var->getInit()->IgnoreParenCasts() == Call)
      return Var;
  return nullptr;
}

void followStatus(Emitter &Out, const Expr *Call, const Place &Pointer) {
  const Body Text(Out, Out.Definition);
  auto Note = [&](const Expr *Status) {
    if (const Expr *Failure = Call->getType()->isBooleanType()
                                  ? Text.testForZero(Status)
                                  : Status)
      Out.Statuses[Failure] = Pointer;
  };
  Note(Call);
  const SourceManager &SM = Out.U.AST.getSourceManager();
  const bool Initialises = !isa_and_nonnull<BinaryOperator>(Text.around(Call));
  for (const Expr *Use : Text.usesOf(receiverOf(Out, Call))) {
    if (!Initialises &&
        !SM.isBeforeInTranslationUnit(Call->getBeginLoc(), Use->getBeginLoc()))
      continue;
    if (const BinaryOperator *Assignment = Text.assignmentTo(Use);
        Assignment && Assignment->getRHS()->IgnoreParenCasts() != Call)
      return;
    Note(Use);
  }
}

} // namespace tensorlife
