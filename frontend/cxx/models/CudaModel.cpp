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

#include "frontend/cxx/lowering/Emitter.h"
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

static Modelled allocate(Emitter &Out, const CallSite &C, Device On) {
  const Place Pointer = C.Args.size() >= 2 ? Out.pointee(C.Args[0]) : Place();
  if (!Pointer)
    return std::nullopt;
  modelMalloc(Out, C.E, Pointer,
              C.Name == "cudaMallocPitch" ? nullptr : C.Args[1], On);
  return Operand();
}

Modelled modelCudaCall(Emitter &Out, const CallSite &C) {
  const StringRef Name = C.Name;
  if (C.Receiver || isTorch(C.Callee))
    return std::nullopt;

  if (isOneOf(Name, {"cudaMalloc", "cudaMallocManaged", "cudaMallocAsync",
                     "cudaMallocPitch"}))
    return allocate(Out, C, Device::Accelerator);
  if (isOneOf(Name, {"cudaMallocHost", "cudaHostAlloc"}))
    return allocate(Out, C, Device::Host);
  if (isOneOf(Name, {"cudaFree", "cudaFreeAsync", "cudaFreeHost"}) &&
      !C.Args.empty()) {
    Out.read(UseKind::Free, Out.place(C.Args[0]));
    return Operand();
  }
  if (Name.starts_with("cudaMemcpy") || Name.starts_with("cudaMemset"))
    return readAll(
        Out, Name.ends_with("Async") ? UseKind::InFlight : UseKind::Data, C);
  if (isOneOf(Name, {"memcpy", "memmove", "memset", "memcmp", "fwrite"}))
    return readAll(Out, UseKind::Data, C);
  return std::nullopt;
}

} // namespace tensorlife
