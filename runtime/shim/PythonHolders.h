//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The functions through which holders.py writes what it finds to the trace.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_PYTHONHOLDERS_H
#define TENSORLIFE_RUNTIME_SHIM_PYTHONHOLDERS_H

#include "runtime/shim/PythonInterface.h"

namespace tensorlife::shim::python {

/// Takes a name, a format::Hold, a list of tensors, and a count of nodes.
Object *recordHolder(Object *, Object *Arguments);
/// Takes a name, a torch.nn.Module, and a list of its parameters and buffers.
Object *recordModule(Object *, Object *Arguments);
/// Takes the file that stands for a notebook's cell, and the cell's number.
Object *recordCell(Object *, Object *Arguments);
Object *recordCollectorOff(Object *, Object *Arguments);

} // namespace tensorlife::shim::python

#endif // TENSORLIFE_RUNTIME_SHIM_PYTHONHOLDERS_H
