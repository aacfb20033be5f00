//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The functions that a project declares in its options.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/survey/Handles.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

template <typename Predicate>
static const Expr *firstOf(Exprs Args, Predicate Matches) {
  const auto *Found = find_if(Args, Matches);
  return Found == Args.end() ? nullptr : *Found;
}

/// Whether \p Arg is an integer that its callee can write, or points to one.
static bool isIntegerOutput(const Expr *Arg) {
  const QualType Target =
      Arg->isLValue() ? Arg->getType() : Arg->getType()->getPointeeType();
  return !Target.isNull() && Target->isIntegerType() &&
         !Target.isConstQualified();
}

/// The variable that \p Arg is, or is the address of.
static const ValueDecl *variableIn(const Expr *Arg) {
  Arg = Arg->IgnoreParenCasts();
  if (const auto *Address = dyn_cast<UnaryOperator>(Arg);
      Address && Address->getOpcode() == UO_AddrOf)
    Arg = Address->getSubExpr();
  return namedValue(Arg);
}

static Modelled allocate(Emitter &Out, const CallSite &C) {
  const Expr *Bytes = firstOf(C.Args, [](const Expr *Arg) {
    return Arg->getType()->isIntegerType() && !isIntegerOutput(Arg);
  });
  auto Fill = [&](const Place &Pointer, bool GivesStatus) -> Modelled {
    if (!Pointer)
      return std::nullopt;
    modelMalloc(Out, C.E, Pointer, Bytes, Device::Accelerator);
    if (GivesStatus && C.E->getType()->isIntegralOrEnumerationType())
      followStatus(Out, C.E, Pointer);
    return Operand();
  };

  if (Out.kindOf(C.E) == TypeKind::Address) {
    const Place Plain = followHandle(Out, receiverOf(Out, C.E));
    const Place Result = Plain ? Plain : Out.temporary();
    Fill(Result, /*GivesStatus=*/false);
    return Plain ? Operand() : Operand(Result);
  }
  if (const Expr *Output = firstOf(C.Args, [&](const Expr *Arg) {
        return Out.kindOf(Arg) == TypeKind::Address && Arg->isLValue() &&
               !Arg->getType().isConstQualified();
      }))
    return Fill(Out.place(Output), /*GivesStatus=*/true);
  if (const Expr *Output = firstOf(C.Args, [&](const Expr *Arg) {
        return Out.kindOf(Arg) == TypeKind::Pointer &&
               Out.kindOf(Arg->getType()->getPointeeType()) ==
                   TypeKind::Address;
      }))
    return Fill(Out.pointee(Output), /*GivesStatus=*/true);

  // No status is as wide as an address.
  const QualType Result = C.E->getType();
  const Expr *Output = firstOf(C.Args, isIntegerOutput);
  if (Result->isIntegerType() &&
      (!Output || Out.U.AST.getTypeSize(Result) ==
                      Out.U.AST.getTypeSize(Out.U.AST.VoidPtrTy)))
    return Fill(followHandle(Out, receiverOf(Out, C.E)), /*GivesStatus=*/false);
  return Fill(Output ? followHandle(Out, variableIn(Output)) : Place(),
              /*GivesStatus=*/true);
}

static Operand deallocate(Emitter &Out, const CallSite &C) {
  for (const Expr *Arg : C.Args)
    Out.read(UseKind::Free, Out.kindOf(Arg) == TypeKind::Address
                                ? Out.place(Arg)
                                : followHandle(Out, variableIn(Arg)));
  return {};
}

/// The arguments go into a list of the call's own, which is read on the device.
static Operand keep(Emitter &Out, const CallSite &C) {
  Global Kept;
  Kept.Link.Defined = Out.At;
  Kept.Users = {Out.Self};
  const Place List = Out.variable(Storage::Global, C.Name);
  Out.F.Variables[List.Root].Shared = Out.U.P.Globals.add(std::move(Kept));
  for (const Expr *Arg : C.Args) {
    if (!Out.U.Types.involvesTorch(Arg->getType()))
      Out.escape(Arg);
    else if (Instruction *Copy = Out.store(List / Element, Arg))
      Copy->Appends = true;
  }
  Out.use(UseKind::Data, List);
  return Out.unknownResult(C.E);
}

Modelled modelDeclaredCall(Emitter &Out, const CallSite &C) {
  const Vocabulary &Words = Out.U.Words;
  if (isListed(C.Callee, Words.AllocationFunctions))
    return allocate(Out, C);
  if (isListed(C.Callee, Words.KeepingFunctions))
    return keep(Out, C);
  if (isListed(C.Callee, Words.DeallocationFunctions))
    return deallocate(Out, C);
  return std::nullopt;
}

} // namespace tensorlife
