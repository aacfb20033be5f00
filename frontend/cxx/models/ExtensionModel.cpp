//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Models the operators that other libraries add to libtorch's.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

/// Whether \p T is a tensor, or nothing but a few of them.
static bool isTensors(Emitter &Out, QualType T) {
  T = T.getNonReferenceType();
  switch (Out.kindOf(T)) {
  case TypeKind::Tensor:
    return true;
  case TypeKind::Sequence:
  case TypeKind::Span:
  case TypeKind::Optional:
    return isTensors(Out, heldType(T));
  case TypeKind::Tuple:
    return all_of(typeArguments(T),
                  [&](QualType Part) { return isTensors(Out, Part); });
  default:
    return false;
  }
}

/// Whether \p Function is declared as operators are: it makes tensors of
/// tensors and plain data, and has no object or output to put them in.
static bool isDeclaredAsOperator(Emitter &Out, const FunctionDecl *Function) {
  const QualType Result = Function->getReturnType();
  return !isa<CXXMethodDecl>(Function) && !Function->isVariadic() &&
         !Result->isReferenceType() && isTensors(Out, Result) &&
         all_of(Function->parameters(), [&](const ParmVarDecl *Parameter) {
           const QualType T = Parameter->getType();
           return !isMutableReference(T) &&
                  (isTensors(Out, T) ||
                   llvm::is_contained({TypeKind::Untracked, TypeKind::Settings},
                                      Out.kindOf(T)));
         });
}

// It is still unknown code, which rules out an edit. But it leaves training to
// its caller, so its operands need their graphs only if its result does.
Modelled modelExtensionCall(Emitter &Out, const CallSite &C) {
  if (isTorch(C.Callee) || isStd(C.Callee) || isStandIn(C.Callee) ||
      C.Callee->hasBody() || !isDeclaredAsOperator(Out, C.Callee))
    return std::nullopt;
  SmallVector<Place, 2> Operands;
  for (const Expr *Arg : C.Args)
    if (isTensors(Out, Arg->getType()) && Out.place(Arg))
      Operands.push_back(Out.place(Arg));
  if (Operands.empty())
    return std::nullopt;
  Out.use(UseKind::Escape, Operands).OnlyComputes = true;
  Out.use(UseKind::Unfollowed);
  Operation Op{Origin::Operator, Aliasing::MayAlias};
  Op.MayCutGraph = true;
  return Operand(Out.compute(Out.temporary(), Op, Operands).Dest);
}

} // namespace tensorlife
