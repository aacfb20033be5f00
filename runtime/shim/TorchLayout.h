//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads libtorch's tensors and boxed arguments without its headers.
///
/// Their layouts differ between versions. So nothing is assumed: each offset is
/// learnt from the first objects that come by, with reads that cannot crash,
/// and checked against the types' own names. All of it needs a Session.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_TORCHLAYOUT_H
#define TENSORLIFE_RUNTIME_SHIM_TORCHLAYOUT_H

#include <cstdint>

namespace tensorlife::shim::torch {

/// c10::IValue.
struct Value {
  uintptr_t Payload;
  uint32_t Tag;
};

struct Values {
  const Value *Begin, *End;

  const Value *begin() const { return Begin; }
  const Value *end() const { return End; }
};

enum class ValueKind : uint8_t { Unseen, Tensor, List, Other };

ValueKind kindOf(const Value &Boxed);
/// The entries of a list. It is empty until a tensor has been read.
Values entriesOf(const Value &List);

/// Whether \p Address may be read, and holds a c10::TensorImpl.
bool isTensor(uintptr_t Address);

/// Each takes a c10::TensorImpl. This is the start of its storage, or zero.
uintptr_t dataOf(uintptr_t Tensor);
/// Whether it is defined and has no storage, as a sparse tensor.
bool isOpaque(uintptr_t Tensor);
/// Zero until a tensor of several elements has shown where the count lies.
uint64_t elementsOf(uintptr_t Tensor);

/// Whether an object has failed a check. Then no tensor is read any more.
bool isLayoutUnknown();

} // namespace tensorlife::shim::torch

#endif // TENSORLIFE_RUNTIME_SHIM_TORCHLAYOUT_H
