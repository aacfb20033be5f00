//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares the type of a handle with that of what receives it.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/survey/HandleTypes.h"
#include "matchers/Library.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ParentMap.h"

using namespace clang;

namespace tensorlife {

template <typename Declarations, typename Values>
static QualType typeFacing(const Expr *E, Values Given,
                           Declarations Receivers) {
  for (const auto [Value, Receiver] : zip(Given, Receivers))
    if (Value == E)
      return Receiver->getType();
  return {};
}

static QualType typeInCall(Emitter &Out, const Expr *E, const CallExpr *Call) {
  const FunctionDecl *Callee = Call->getDirectCallee();
  // These have a model, whatever their parameters are called.
  if (!Callee || Callee->hasAttr<CUDAGlobalAttr>() ||
      (isLibrary(Callee) && Callee->isExternC()) ||
      isListed(Callee, Out.U.Words.AllocationFunctions) ||
      isListed(Callee, Out.U.Words.DeallocationFunctions))
    return E->getType();
  const bool HasObject =
      isa<CXXOperatorCallExpr>(Call) && isa<CXXMethodDecl>(Callee);
  return typeFacing(E, drop_begin(Call->arguments(), HasObject),
                    Callee->parameters());
}

static QualType typeInExpression(Emitter &Out, const Expr *E,
                                 const Expr *Around) {
  if (isa<CastExpr>(Around))
    return Out.isTracked(Around) || Around->getType()->isBooleanType() ||
                   Around->getType()->isVoidType()
               ? E->getType()
               : QualType();
  if (const auto *Binary = dyn_cast<BinaryOperator>(Around);
      Binary && (Binary->isComparisonOp() || Binary->isCommaOp()))
    return E->getType();
  if (isa<UnaryOperator, ArraySubscriptExpr, LambdaExpr>(Around))
    return E->getType();
  if (const auto *Call = dyn_cast<CallExpr>(Around))
    return typeInCall(Out, E, Call);
  if (const auto *Construct = dyn_cast<CXXConstructExpr>(Around))
    return typeFacing(E, Construct->arguments(),
                      Construct->getConstructor()->parameters());
  if (const auto *List = dyn_cast<InitListExpr>(Around)) {
    if (const CXXRecordDecl *Class = classOf(List->getType()))
      return typeFacing(E, drop_begin(List->inits(), Class->getNumBases()),
                        Class->fields());
    if (List->getType()->isArrayType())
      return heldType(List->getType());
  }
  return Around->getType();
}

/// The type under which the value of \p E goes on, or null if that is unknown.
static QualType nextTypeOf(Emitter &Out, const Expr *E) {
  ParentMap Parents(Out.Definition->getBody());
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Out.Definition))
    for (const CXXCtorInitializer *Init : Constructor->inits()) {
      if (Init->getInit() == E && Init->getAnyMember())
        return Init->getAnyMember()->getType();
      Parents.addStmt(Init->getInit());
    }
  const Stmt *Parent = Parents.getParent(E);
  if (!Parent)
    return {};
  if (const auto *Around = dyn_cast<Expr>(Parent))
    return typeInExpression(Out, E, Around);
  if (isa<ReturnStmt>(Parent))
    return Out.Definition->getReturnType();
  if (const auto *Declarations = dyn_cast<DeclStmt>(Parent))
    for (const Decl *D : Declarations->decls())
      if (const auto *Var = dyn_cast<VarDecl>(D); Var && Var->getInit() == E)
        return Var->getType();
  return E->getType();
}

Operand adjustHandle(Emitter &Out, const Expr *E, Operand Value) {
  const QualType Own = E->getType();
  if (Out.U.Types.isHandle(Own)) {
    if (!Value && E->isPRValue() && constantOf(Out, E) == 0)
      return Out.empty();
  } else if (Own.isNull() || !Own->isPointerType() ||
             !Out.U.Types.isHandle(Own->getPointeeType())) {
    return Value;
  }
  if (Value && Out.kindOf(nextTypeOf(Out, E)) != Out.kindOf(Own))
    Out.read(UseKind::Escape, Value.Where);
  return Value;
}

} // namespace tensorlife
