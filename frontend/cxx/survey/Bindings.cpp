//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads the functions, lambdas and constructors out of a def().
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/survey/Bindings.h"
#include "matchers/Library.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace tensorlife {

/// Looks through casts and wrappers, such as overload_cast and init(factory).
static const FunctionDecl *functionIn(const Stmt *S) {
  if (const auto *Lambda = dyn_cast<LambdaExpr>(S))
    return Lambda->isGenericLambda() ? nullptr : Lambda->getCallOperator();
  if (const auto *Ref = dyn_cast<DeclRefExpr>(S))
    return dyn_cast<FunctionDecl>(Ref->getDecl());
  const auto *Call = dyn_cast<CallExpr>(S);
  for (const Stmt *Child : S->children())
    if (Child && !(Call && Child == Call->getCallee()))
      if (const FunctionDecl *Found = functionIn(Child))
        return Found;
  return nullptr;
}

/// The constructor of \p Bound that `init<Given...>()` stands for, if only one
/// takes that many arguments or has those very types.
static const FunctionDecl *constructorFor(QualType Bound,
                                          ArrayRef<QualType> Given) {
  const CXXRecordDecl *Class =
      Bound.isNull() ? nullptr : Bound->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition())
    return nullptr;
  SmallVector<const FunctionDecl *, 2> Viable;
  for (const CXXConstructorDecl *Constructor : Class->ctors()) {
    if (Constructor->isCopyOrMoveConstructor() ||
        Given.size() > Constructor->getNumParams() ||
        Given.size() < Constructor->getMinRequiredArguments())
      continue;
    if (all_of(zip(Constructor->parameters(), Given), [](auto Pair) {
          auto [Parameter, Type] = Pair;
          return takesExactly(Parameter, Type);
        }))
      return Constructor;
    Viable.push_back(Constructor);
  }
  return Viable.size() == 1 ? Viable[0] : nullptr;
}

Binding bindingOf(const CallExpr *Call, TypeClassifier &Types) {
  const auto *Def = dyn_cast_or_null<CXXMethodDecl>(Call->getDirectCallee());
  if (!Def || !isOneOf(nameOf(Def), {"def", "def_static"}) ||
      !(isInNamespace(Def, "pybind11") || isInNamespace(Def, "nanobind")))
    return {};

  Binding Result;
  for (const Expr *Arg : Call->arguments()) {
    const StringRef Class = className(Arg->getType());
    const SmallVector<QualType, 4> Parts = typeArguments(Arg->getType());
    if (Class == "call_guard")
      Result.IsGuarded |=
          any_of(Parts, [&](QualType Part) { return Types.holdsGuard(Part); });
    else if (!Result.Function)
      Result.Function =
          isOneOf(Class, {"constructor", "init"})
              ? constructorFor(heldType(Def->getFunctionObjectParameterType()),
                               Parts)
              : functionIn(Arg);
  }
  return Result;
}

bool findsPythonOverride(const FunctionDecl *Callee) {
  return nameOf(Callee) == "get_override" && isInNamespace(Callee, "pybind11");
}

} // namespace tensorlife
