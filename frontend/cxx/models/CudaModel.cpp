//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The CUDA runtime, and other functions on raw memory.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/survey/Handles.h"
#include "matchers/Allocators.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

static Operand readAll(Emitter &Out, UseKind How, const CallSite &C) {
  for (const Expr *Arg : C.Args)
    if (Out.kindOf(Arg) == TypeKind::Address)
      Out.read(How, Out.place(Arg));
  return {};
}

void modelMalloc(Emitter &Out, const Expr *Call, const Place &Pointer,
                 const Expr *Bytes, Device On) {
  Operation Op{Origin::DeviceMalloc};
  Op.Target = On;
  Op.Extent = Size::Dynamic;
  if (Bytes)
    describeSize(Out, Bytes, Op, sizeof(float));
  Out.compute(Pointer, Op);
  if (isCudaStatus(Call->getType()))
    Out.Statuses[Call] = Pointer;
}

Place allocationBehind(Emitter &Out, const Expr *Status) {
  Status = Status->IgnoreParenCasts();
  if (const auto *Assignment = dyn_cast<BinaryOperator>(Status);
      Assignment && Assignment->getOpcode() == BO_Assign)
    return allocationBehind(Out, Assignment->getRHS());
  if (const Place Pointer = Out.Statuses.lookup(Status))
    return Pointer;
  const ValueDecl *Named = namedValue(Status);
  return Named ? Out.Statuses.lookup(Named) : Place();
}

static Modelled allocate(Emitter &Out, const CallSite &C,
                         const Allocator &Row) {
  if (C.Args.size() <= Row.Bytes.value_or(0))
    return std::nullopt;
  const Place Pointer =
      Row.ReturnsBlock ? Out.temporary() : Out.pointee(C.Args[0]);
  if (!Pointer)
    return std::nullopt;
  modelMalloc(Out, C.E, Pointer, Row.Bytes ? C.Args[*Row.Bytes] : nullptr,
              Row.IsPinned ? Device::Host : Device::Accelerator);
  if (Row.ReturnsBlock)
    return Operand(Pointer);
  if (!isCudaStatus(C.E->getType()) &&
      C.E->getType()->isIntegralOrEnumerationType())
    followStatus(Out, C.E, Pointer);
  return Operand();
}

Modelled modelCudaCall(Emitter &Out, const CallSite &C) {
  if (const Allocator *Row = findAllocator(C.Callee))
    return allocate(Out, C, *Row);
  if (isDeallocator(C.Callee) && !C.Args.empty()) {
    Out.read(UseKind::Free, Out.place(C.Args[0]));
    return Operand();
  }

  const StringRef Name = C.Name;
  if (C.Receiver || isTorch(C.Callee))
    return std::nullopt;
  if (Name.starts_with("cudaMemcpy") || Name.starts_with("cudaMemset"))
    return readAll(
        Out, Name.ends_with("Async") ? UseKind::InFlight : UseKind::Data, C);
  if (isOneOf(Name, {"memcpy", "memmove", "memset", "memcmp", "fwrite"}))
    return readAll(Out, UseKind::Data, C);
  return std::nullopt;
}

} // namespace tensorlife
