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

namespace tensorlife::shim::python {

/// Has the main thread start the agent when it next runs Python code, and then
/// search for the holders of growing sites if \p Search is set. It takes no
/// lock that a caller of libtorch could hold, and needs an Access.
void wakeAgent(bool Search);

} // namespace tensorlife::shim::python

#endif // TENSORLIFE_RUNTIME_SHIM_PYTHONAGENT_H
