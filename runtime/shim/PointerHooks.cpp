//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for the functions that hand out a tensor's raw memory.
///
/// Outside an operator, whoever gets that pointer may read it at any time.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Hook.h"
#include "runtime/shim/OperatorHooks.h"
#include "runtime/shim/Session.h"

using namespace tensorlife::shim;

using Handle = const uintptr_t *;

static void expose(Handle Tensor) {
  if (!areOperatorsWatched() || ThisThread.Operator.Call)
    return;
  if (Session Open{Session::ExistingTrace})
    if (const Block *Held = Open->blockOf(*Tensor))
      Open->Uses.expose(*Held);
}

#define POINTER_HOOK(Function, Symbol)                                         \
  TENSORLIFE_HOOK void *Function(Handle) __asm__(Symbol);                      \
  void *Function(Handle Tensor) {                                              \
    expose(Tensor);                                                            \
    return hidden<void *(Handle)>(Symbol)(Tensor);                             \
  }

#define TYPED_HOOKS(Type, Mangled)                                             \
  POINTER_HOOK(data##Type, "_ZNK2at10TensorBase8data_ptrI" Mangled "EEPT_v")   \
  POINTER_HOOK(constData##Type,                                                \
               "_ZNK2at10TensorBase14const_data_ptrI" Mangled "EEPKT_v")       \
  POINTER_HOOK(mutableData##Type,                                              \
               "_ZNK2at10TensorBase16mutable_data_ptrI" Mangled "EEPT_v")

TYPED_HOOKS(Bool, "b")
TYPED_HOOKS(Byte, "h")
TYPED_HOOKS(Char, "a")
TYPED_HOOKS(Short, "s")
TYPED_HOOKS(Int, "i")
TYPED_HOOKS(Long, "l")
TYPED_HOOKS(Half, "N3c104HalfE")
TYPED_HOOKS(BFloat16, "N3c108BFloat16E")
TYPED_HOOKS(Float, "f")
TYPED_HOOKS(Double, "d")
POINTER_HOOK(toDlPack, "_ZN2at8toDLPackERKNS_6TensorE")
POINTER_HOOK(toVersionedDlPack, "_ZN2at17toDLPackVersionedERKNS_6TensorE")

#define SERIALIZE "_ZN5torch3jit22getWriteableTensorDataERKN2at6TensorEb"

TENSORLIFE_CXX_HOOK OwningPointer serialize(Handle, bool) __asm__(SERIALIZE);

OwningPointer serialize(Handle Tensor, bool ToCpu) {
  expose(Tensor);
  return hidden<decltype(serialize)>(SERIALIZE)(Tensor, ToCpu);
}
