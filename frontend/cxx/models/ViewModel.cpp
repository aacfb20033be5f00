//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decides which views take a small part of their tensor.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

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

/// Whether \p Start is where a window begins that is picked at run time. A
/// range from a constant on mostly trims a tensor, and keeps nearly all of it.
static bool startsWindow(Emitter &Out, const Expr *Start) {
  return Start && !constantOf(Out, Start) &&
         Start->IgnoreUnlessSpelledInSource()->getType()->isIntegerType();
}

/// Whether \p Start counts back from the end, as `-count` and `length - count`
/// do.
static bool startsTail(const Expr *Start) {
  Start = Start->IgnoreUnlessSpelledInSource();
  const auto *Negation = dyn_cast<UnaryOperator>(Start);
  const auto *Difference = dyn_cast<BinaryOperator>(Start);
  return (Negation && Negation->getOpcode() == UO_Minus) ||
         (Difference && Difference->getOpcode() == BO_Sub &&
          !isa<IntegerLiteral>(Difference->getRHS()->IgnoreParenImpCasts()));
}

static bool isSmallRange(Emitter &Out, const Expr *Start, const Expr *End) {
  return isShort(Out, Start, End) ||
         (startsWindow(Out, Start) &&
          (startsWindow(Out, End) || startsTail(Start)));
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
  constexpr int64_t Several = 3;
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

bool takesDiagonal(const CallSite &C) {
  StringRef Equation;
  if (C.Name == "einsum")
    anyWithin(C.Args[0], [&](const Stmt *S) {
      if (const auto *Literal = dyn_cast<clang::StringLiteral>(S))
        Equation = Literal->getBytes();
      return false;
    });
  const auto [Input, Output] = Equation.split("->");
  return !Input.contains(',') && Input.trim().size() > Output.trim().size() &&
         Input.trim().find_first_not_of(Output) == StringRef::npos;
}

} // namespace tensorlife
