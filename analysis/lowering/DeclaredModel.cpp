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

#include "analysis/lowering/Emitter.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

template <typename Predicate>
static const Expr *firstOf(Exprs Args, Predicate Matches) {
  const auto *Found = find_if(Args, Matches);
  return Found == Args.end() ? nullptr : *Found;
}

static Modelled allocate(Emitter &Out, const CallSite &C) {
  const bool Returns = Out.kindOf(C.E) == TypeKind::Address;
  const Expr *Output = firstOf(C.Args, [&](const Expr *Arg) {
    return Out.kindOf(Arg) == TypeKind::Pointer &&
           Out.kindOf(Arg->getType()->getPointeeType()) == TypeKind::Address;
  });
  const Place Pointer = Returns  ? Out.temporary()
                        : Output ? Out.pointee(Output)
                                 : Place();
  if (!Pointer)
    return std::nullopt;
  modelMalloc(
      Out, C.E, Pointer,
      firstOf(C.Args,
              [](const Expr *Arg) { return Arg->getType()->isIntegerType(); }),
      Device::Accelerator);
  return Operand(Returns ? Pointer : Place());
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
  if (!isListed(C.Callee, Words.DeallocationFunctions))
    return std::nullopt;
  if (const Expr *Address = firstOf(C.Args, [&](const Expr *Arg) {
        return Out.kindOf(Arg) == TypeKind::Address;
      }))
    Out.read(UseKind::Free, Out.place(Address));
  return Operand();
}

} // namespace tensorlife
