//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The part of the shim that runs inside Python, with the interpreter's lock.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_PYTHONAGENT_H
#define TENSORLIFE_RUNTIME_SHIM_PYTHONAGENT_H

#include "runtime/shim/Suspects.h"

namespace tensorlife::shim::python {

/// Has the main thread start the agent when it next runs Python code, and then
/// search for holders if \p Search gives a reason. It takes no
/// lock that a caller of libtorch could hold, and needs an Access.
void wakeAgent(Urgency Search);

} // namespace tensorlife::shim::python

#endif // TENSORLIFE_RUNTIME_SHIM_PYTHONAGENT_H
