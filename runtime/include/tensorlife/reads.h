//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells the shim which blocks libtorch's operators use, so that it can find
/// idle memory.
///
/// Include this in any one source file that is compiled against the program's
/// libtorch. It does nothing when the shim is absent.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_READS_H
#define TENSORLIFE_READS_H

#include "tensorlife/marks.h"
#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <ATen/record_function.h>
#include <c10/util/SmallVector.h>
#include <memory>

namespace tensorlife::detail {

struct UsedBlocks : at::ObserverContext {
  void add(const c10::IValue &Value) {
    if (Value.isTensor()) {
      // Sparse and wrapper tensors have no storage, and meta ones no memory.
      const at::Tensor &Tensor = Value.toTensor();
      if (Tensor.has_storage() &&
          !Tensor.unsafeGetTensorImpl()->is_python_dispatch())
        Addresses.push_back(
            Tensor.unsafeGetTensorImpl()->unsafe_storage().data_ptr().get());
    } else if (Value.isList()) {
      for (const c10::IValue &Element : Value.toListRef())
        add(Element);
    }
  }

  c10::SmallVector<const void *, 8> Addresses;
};

inline std::unique_ptr<at::ObserverContext>
beginOperator(const at::RecordFunction &Call) {
  auto Used = std::make_unique<UsedBlocks>();
  for (const c10::IValue &Input : Call.inputs())
    Used->add(Input);
  tensorlife_mark(TENSORLIFE_MARK_OPERATOR_BEGIN, nullptr);
  return Used;
}

/// Uses are reported at the end, since an operator that sets the peak still
/// needs its inputs then.
inline void endOperator(const at::RecordFunction &Call,
                        at::ObserverContext *Context) {
  auto *Used = static_cast<UsedBlocks *>(Context);
  if (!Used)
    return;
  for (const c10::IValue &Output : Call.outputs())
    Used->add(Output);
  for (const void *Address : Used->Addresses)
    tensorlife_mark(TENSORLIFE_MARK_READ, Address);
  tensorlife_mark(TENSORLIFE_MARK_OPERATOR_END, nullptr);
}

inline const bool WatchesOperators =
    tensorlife_find_shim() &&
    at::addGlobalCallback(at::RecordFunctionCallback(beginOperator, endOperator)
                              .needsInputs(true)
                              .needsOutputs(true)
                              .scopes({at::RecordScope::FUNCTION}));

} // namespace tensorlife::detail

#endif // TENSORLIFE_READS_H
