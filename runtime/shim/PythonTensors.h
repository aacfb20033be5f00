//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Leads from Python's tensors to blocks, and sees who takes their raw memory.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_PYTHONTENSORS_H
#define TENSORLIFE_RUNTIME_SHIM_PYTHONTENSORS_H

#include "runtime/shim/PythonInterface.h"
#include "runtime/shim/Recorder.h"

namespace tensorlife::shim::python {

/// Takes an instance of torch.Tensor, and returns its live block or null.
Block *blockOfTensor(Recorder &State, Object *Tensor);

/// For the agent. It takes a built-in method of tensors, and whether that hands
/// out the memory or only reads it.
Object *watchMethod(Object *, Object *Arguments);

} // namespace tensorlife::shim::python

#endif // TENSORLIFE_RUNTIME_SHIM_PYTHONTENSORS_H
