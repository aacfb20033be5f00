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

static bool isTensorDimension(Emitter &Out, const Expr *E) {
  E = E->IgnoreParenCasts();
  if (const Expr *Source = Out.Shape.sourceOf(namedValue(E)))
    E = Source->IgnoreParenCasts();
  const auto *Call = dyn_cast<CXXMemberCallExpr>(E);
  return Call && nameOf(Call->getMethodDecl()) == "size" &&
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

void describeSize(Emitter &Out, const Expr *Sizes, Operation &Op,
                  unsigned PerElement) {
  SmallVector<const Expr *> Factors;
  collectFactors(Out, Sizes, Factors);
  Op.Elements = 1;
  Op.Factors.clear();
  bool FollowsATensor = false;
  for (const Expr *Factor : Factors) {
    if (const std::optional<int64_t> Length = constantOf(Out, Factor)) {
      Op.Elements = llvm::SaturatingMultiply<uint64_t>(Op.Elements, *Length);
      continue;
    }
    FollowsATensor |= isTensorDimension(Out, Factor);
    Op.Factors.push_back(Out.Shape.isModified(namedValue(Factor))
                             ? VariableId()
                             : Out.keyOf(Factor));
  }
  if (PerElement > 1 && Op.Elements % PerElement == 0)
    Op.ElementBytes = PerElement;
  Op.Elements = llvm::divideCeil(Op.Elements, PerElement);
  Op.Extent = sizeOfElements(Op.Elements);
  // A shape with another tensor's dimension in it is that of a batch.
  if (Op.Extent != Size::Large && !Op.Factors.empty())
    Op.Extent =
        FollowsATensor ? std::max(Op.Extent, Size::Unknown) : Size::Dynamic;
}

/// Whether the range from \p Start up to \p End is known to be short.
static bool isShort(Emitter &Out, const Expr *Start, const Expr *End) {
  constexpr int64_t Longest = 16;
  auto IsOpen = [&](const Expr *Bound) {
    return !Bound || Out.operand(Bound).Empty ||
           className(Bound->IgnoreUnlessSpelledInSource()->getType()) ==
               "nullopt_t";
  };
  const std::optional<int64_t> From =
      IsOpen(Start) ? 0 : constantOf(Out, Start);
  // As in slice(0, n - 1, n), or slice(0, x.size(0) - 1).
  if (const auto *Difference = dyn_cast_or_null<BinaryOperator>(
          Start ? Start->IgnoreUnlessSpelledInSource() : nullptr);
      Difference && Difference->getOpcode() == BO_Sub && !From &&
      (IsOpen(End) ? isTensorDimension(Out, Difference->getLHS())
                   : namedValue(Difference->getLHS()) &&
                         namedValue(Difference->getLHS()) ==
                             namedValue(End->IgnoreUnlessSpelledInSource())))
    return isShort(Out, nullptr, Difference->getRHS());
  if (IsOpen(End))
    return From && -Longest <= *From && *From < 0;
  // As in slice(0, i, i + 1).
  if (const auto *Sum =
          dyn_cast<BinaryOperator>(End->IgnoreUnlessSpelledInSource());
      Sum && Sum->getOpcode() == BO_Add && Start && namedValue(Sum->getLHS()) &&
      namedValue(Sum->getLHS()) ==
          namedValue(Start->IgnoreUnlessSpelledInSource()))
    return isShort(Out, nullptr, Sum->getRHS());
  const std::optional<int64_t> To = constantOf(Out, End);
  return From && To && (*From < 0) == (*To < 0) && *To - *From <= Longest;
}

/// Whether \p Start is where a window begins that is picked at run time. A range
/// from a constant on mostly trims a tensor, and keeps nearly all of it.
static bool startsWindow(Emitter &Out, const Expr *Start) {
  return Start && !constantOf(Out, Start) &&
         Start->IgnoreUnlessSpelledInSource()->getType()->isIntegerType();
}

static bool isSmallRange(Emitter &Out, const Expr *Start, const Expr *End) {
  return isShort(Out, Start, End) || (startsWindow(Out, Start) && startsWindow(Out, End));
}

/// The expressions between the braces of \p List, if it is written with any.
static SmallVector<const Expr *> entriesOf(const Expr *List) {
  while (List && !isa<InitListExpr>(List))
    List = List->children().empty() ? nullptr
                                    : dyn_cast<Expr>(*List->child_begin());
  return List ? SmallVector<const Expr *>(cast<InitListExpr>(List)->inits())
              : SmallVector<const Expr *>();
}

/// Looks at the entries of `index({...})`. A tensor among them makes a copy.
static void describeIndices(Emitter &Out, const Expr *List, Operation &Op) {
  unsigned Narrowed = 0;
  for (auto [Axis, Entry] : enumerate(entriesOf(List))) {
    const Expr *Index = Entry->IgnoreUnlessSpelledInSource();
    if (Out.kindOf(Index) == TypeKind::Tensor)
      return;
    const auto *Slice = dyn_cast<CXXConstructExpr>(ignoreTemporaries(Index));
    if (Slice && className(Slice->getType()) == "Slice" &&
        Slice->getNumArgs() > 1) {
      auto Bound = [&](unsigned Which) {
        return isa<CXXDefaultArgExpr>(Slice->getArg(Which))
                   ? nullptr
                   : Slice->getArg(Which);
      };
      Narrowed += isSmallRange(Out, Bound(0), Bound(1));
    } else if (Index->getType()->isIntegerType() &&
               !Index->getType()->isBooleanType()) {
      ++Narrowed;
      Op.TakesFirst |= Axis == 0 && constantOf(Out, Index) == 0;
    }
  }
  Op.Narrows = Narrowed != 0;
  Op.TakesFirst &= Narrowed == 1;
}

bool isListOfSmallViews(Emitter &Out, const Expr *List,
                        std::optional<int64_t> Index) {
  constexpr int64_t Several = 4;
  if (const Expr *Source = Out.Shape.sourceOf(namedValue(List)))
    List = Source;
  const auto *Call = dyn_cast<CallExpr>(ignoreTemporaries(List));
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !isTorch(Callee))
    return false;
  const unsigned First = isa<CXXMemberCallExpr>(Call) ? 0 : 1;
  if (isOneOf(nameOf(Callee), {"split", "split_with_sizes"}) &&
      Call->getArg(First)->getType()->isRecordType()) {
    const SmallVector<const Expr *> Lengths = entriesOf(Call->getArg(First));
    int64_t Total = 0;
    for (const Expr *Length : Lengths)
      Total += constantOf(Out, Length).value_or(0);
    if (!Index || uint64_t(*Index) >= Lengths.size())
      return false;
    const std::optional<int64_t> Own = constantOf(Out, Lengths[*Index]);
    return isShort(Out, nullptr, Lengths[*Index]) ||
           (Own && *Own <= Total / Several);
  }
  if (nameOf(Callee) == "split")
    return isShort(Out, nullptr, Call->getArg(First));
  if (isOneOf(nameOf(Callee), {"chunk", "tensor_split"}))
    return constantOf(Out, Call->getArg(First)) >= Several;
  return nameOf(Callee) == "unbind";
}

void describeView(Emitter &Out, const CallSite &C, Operation &Op) {
  const Exprs Args = Exprs(C.Args).drop_front(C.Receiver ? 0 : 1);
  auto Arg = [&](size_t Index) {
    return Index < Args.size() ? Args[Index] : nullptr;
  };
  if (C.Name == "index")
    return describeIndices(Out, Args[0], Op);
  if (C.Name == "slice")
    Op.Narrows = isSmallRange(Out, Arg(1), Arg(2));
  else if (C.Name == "narrow")
    Op.Narrows = isShort(Out, nullptr, Arg(2)) || startsWindow(Out, Arg(1));
  else
    Op.Narrows = true;
  Op.TakesFirst =
      (C.Operator == OO_Subscript || C.Name == "select") &&
      all_of(Args, [&](const Expr *E) { return constantOf(Out, E) == 0; });
}

} // namespace tensorlife
