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

#include "frontend/cxx/lowering/Emitter.h"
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

bool isTensorDimension(Emitter &Out, const Expr *E) {
  E = E->IgnoreParenCasts();
  if (const Expr *Source = Out.Shape.sourceOf(namedValue(E)))
    E = Source->IgnoreParenCasts();
  const auto *Subscript = dyn_cast<CXXOperatorCallExpr>(E);
  const bool PicksOne = Subscript && Subscript->getOperator() == OO_Subscript;
  if (PicksOne)
    E = Subscript->getArg(0)->IgnoreUnlessSpelledInSource();
  const auto *Call = dyn_cast<CXXMemberCallExpr>(E);
  return Call &&
         nameOf(Call->getMethodDecl()) == (PicksOne ? "sizes" : "size") &&
         Out.kindOf(Call->getImplicitObjectArgument()) == TypeKind::Tensor;
}

/// Splits a shape or a product into its factors.
static void collectFactors(Emitter &Out, const Expr *E,
                           SmallVectorImpl<const Expr *> &Factors) {
  E = ignoreTemporaries(E->IgnoreParenImpCasts());
  const auto *Var = dyn_cast_or_null<VarDecl>(namedValue(E));
  const auto *Product = dyn_cast<BinaryOperator>(E);
  const auto *Construct = dyn_cast<CXXConstructExpr>(E);
  if (Var && Var->getType()->isRecordType() && Var->getInit() &&
      Out.Shape.Locals.contains(Var) && !Out.Shape.isModified(Var) &&
      Var->getInit()->getEndLoc() < E->getBeginLoc()) {
    collectFactors(Out, Var->getInit(), Factors);
  } else if (Construct) {
    if (Construct->getNumArgs() != 0)
      collectFactors(Out, Construct->getArg(0), Factors);
  } else if (isa<CXXStdInitializerListExpr, InitListExpr, ImplicitCastExpr>(
                 E) ||
             (Product && Product->getOpcode() == BO_Mul)) {
    for (const Stmt *Child : E->children())
      collectFactors(Out, cast<Expr>(Child), Factors);
  } else {
    Factors.push_back(E);
  }
}

/// What a member of a configuration holds unless the user sets it, or else 1.
static uint64_t defaultOf(Emitter &Out, const Expr *Factor) {
  const auto *Member = dyn_cast<MemberExpr>(Factor->IgnoreParenCasts());
  const auto *Field =
      Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
  const Expr *Default = Field ? Field->getInClassInitializer() : nullptr;
  return std::max<int64_t>(Default ? constantOf(Out, Default).value_or(1) : 1,
                           1);
}

void describeSize(Emitter &Out, const Expr *Sizes, Operation &Op,
                  unsigned PerElement) {
  SmallVector<const Expr *> Factors;
  collectFactors(Out, Sizes, Factors);
  Op.Elements = 1;
  Op.Factors = {};
  uint64_t Defaults = 1;
  bool IsOfBatch = false;
  for (const Expr *Factor : Factors) {
    if (const std::optional<int64_t> Length = constantOf(Out, Factor)) {
      Op.Elements = llvm::SaturatingMultiply<uint64_t>(Op.Elements, *Length);
      continue;
    }
    Defaults = llvm::SaturatingMultiply(Defaults, defaultOf(Out, Factor));
    IsOfBatch |= isTensorDimension(Out, Factor);
    Op.Factors.push_back(Out.Shape.isModified(namedValue(Factor))
                             ? VariableId()
                             : Out.keyOf(Factor));
  }
  const bool IsLargeByDefault =
      sizeOfElements(llvm::SaturatingMultiply(Op.Elements, Defaults) /
                     PerElement) == Size::Large;
  if (PerElement > 1 && Op.Elements % PerElement == 0)
    Op.ElementBytes = PerElement;
  Op.Elements = llvm::divideCeil(Op.Elements, PerElement);
  Op.Extent = IsLargeByDefault ? Size::Large : sizeOfElements(Op.Elements);
  // A shape with another tensor's dimension in it is that of a batch. So is a
  // column, which has one number for each sample.
  IsOfBatch |= Factors.size() > 1 && Op.Factors.size() == 1 &&
               Op.Elements == 1 && PerElement == 1;
  if (Op.Extent != Size::Large && !Op.Factors.empty())
    Op.Extent = IsOfBatch ? std::max(Op.Extent, Size::Unknown) : Size::Dynamic;
}

} // namespace tensorlife
