//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Flags, devices and sizes that are known before the program runs.
///
//===----------------------------------------------------------------------===//

#include "analysis/lowering/Emitter.h"
#include "matchers/Library.h"
#include "llvm/Support/MathExtras.h"

using namespace clang;

namespace tensorlife {

std::optional<int64_t> constantOf(Emitter &Out, const Expr *E) {
  E = ignoreTemporaries(E)->IgnoreParenImpCasts();
  // An optional, a Scalar or a SymInt around the number.
  if (const auto *Wrapper = dyn_cast<CXXConstructExpr>(ignoreTemporaries(E));
      Wrapper && Wrapper->getNumArgs() == 1 &&
      isLibrary(Wrapper->getConstructor()))
    return constantOf(Out, Wrapper->getArg(0));
  if (E->isValueDependent() || !E->getType()->isIntegralOrEnumerationType())
    return std::nullopt;
  if (Expr::EvalResult Result;
      E->EvaluateAsRValue(Result, Out.U.AST) && Result.Val.isInt())
    return Result.Val.getInt().tryExtValue();

  // A local that is never changed is as good as a constant.
  if (const auto *Var = dyn_cast_or_null<VarDecl>(namedValue(E));
      Var && Var->getInit() && Out.Shape.Locals.contains(Var) &&
      !Var->getType()->isReferenceType() && !Out.Shape.isModified(Var) &&
      Var->getInit()->getEndLoc() < E->getBeginLoc())
    return constantOf(Out, Var->getInit());
  if (const auto *Product = dyn_cast<BinaryOperator>(E);
      Product && Product->getOpcode() == BO_Mul) {
    const std::optional<int64_t> Left = constantOf(Out, Product->getLHS());
    const std::optional<int64_t> Right = constantOf(Out, Product->getRHS());
    if (int64_t Result = 0;
        Left && Right && !llvm::MulOverflow(*Left, *Right, Result))
      return Result;
  }
  return std::nullopt;
}

Device constantDevice(Emitter &Out, const Expr *E) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Literal = dyn_cast<StringLiteral>(E))
    return Literal->getBytes() == "cpu" ? Device::Host : Device::Accelerator;
  if (const auto *Ref = dyn_cast<DeclRefExpr>(E)) {
    const ValueDecl *D = Ref->getDecl();
    if (isLibrary(D) && Out.kindOf(Ref) != TypeKind::Settings)
      return Device::Unset;
    if (isLibrary(D))
      return isOneOf(nameOf(D), {"kCPU", "CPU", "kMeta", "Meta"})
                 ? Device::Host
                 : Device::Accelerator;
    const auto *Var = dyn_cast<VarDecl>(D);
    return Var && Var->hasGlobalStorage() && Var->getInit() &&
                   Var->getType().isConstQualified()
               ? constantDevice(Out, Var->getInit())
               : Device::Unknown;
  }
  if (isa<CXXThisExpr, AbstractConditionalOperator>(E))
    return Device::Unknown;
  Device Result = Device::Unset;
  for (const Stmt *Child : E->children())
    if (const auto *Part = dyn_cast_or_null<Expr>(Child))
      Result = std::max(Result, constantDevice(Out, Part));
  return Result;
}

Size sizeOfElements(int64_t Count) {
  // In floats: under 64 KiB is small, and from 4 MiB on is large.
  constexpr int64_t LeastModerate = 1 << 14, LeastLarge = 1 << 20;
  return Count < LeastModerate ? Size::Small
         : Count < LeastLarge  ? Size::Moderate
                               : Size::Large;
}

static bool isTensorDimension(Emitter &Out, const Expr *E) {
  E = E->IgnoreParenCasts();
  if (const auto *Var = dyn_cast_or_null<VarDecl>(namedValue(E));
      Var && Var->getInit() && Out.Shape.Locals.contains(Var))
    E = Var->getInit()->IgnoreParenCasts();
  const auto *Call = dyn_cast<CXXMemberCallExpr>(E);
  return Call &&
         Out.kindOf(Call->getImplicitObjectArgument()) == TypeKind::Tensor;
}

Size sizeOfShape(Emitter &Out, const Expr *Sizes) {
  while (true) {
    Sizes = ignoreTemporaries(Sizes)->IgnoreParenImpCasts();
    if (const auto *Construct = dyn_cast<CXXConstructExpr>(Sizes)) {
      if (Construct->getNumArgs() == 0)
        return Size::Small;
      Sizes = Construct->getArg(0);
    } else if (const auto *List = dyn_cast<CXXStdInitializerListExpr>(Sizes)) {
      Sizes = List->getSubExpr();
    } else if (Sizes == ignoreTemporaries(Sizes)) {
      break;
    }
  }
  SmallVector<const Expr *> Dimensions{Sizes};
  if (const auto *List = dyn_cast<InitListExpr>(Sizes))
    Dimensions.assign(List->inits().begin(), List->inits().end());

  uint64_t Elements = 1;
  bool IsDynamic = false, FollowsATensor = false;
  for (const Expr *Dimension : Dimensions) {
    if (const std::optional<int64_t> Length = constantOf(Out, Dimension))
      Elements = llvm::SaturatingMultiply<uint64_t>(Elements, *Length);
    else
      (isTensorDimension(Out, Dimension) ? FollowsATensor : IsDynamic) = true;
  }
  const Size Least = sizeOfElements(std::min<uint64_t>(Elements, INT64_MAX));
  if (Least == Size::Large || (!IsDynamic && !FollowsATensor))
    return Least;
  // A shape that is taken from another tensor is as unknown as that one's.
  return IsDynamic ? Size::Dynamic : std::max(Least, Size::Unknown);
}

} // namespace tensorlife
