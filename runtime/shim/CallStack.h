//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The calling thread's stack, in both languages.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CALLSTACK_H
#define TENSORLIFE_RUNTIME_SHIM_CALLSTACK_H

#include "runtime/shim/PythonFrames.h"
#include "runtime/shim/Unwinder.h"

namespace tensorlife::shim {

/// The native frames up to Python's evaluation loop, then the Python frames.
/// It is taken before any lock, so that threads do not wait for each other's.
class CallStack {
public:
  CallStack() {
    unwind(Native, Interpreter ? python::evaluationLoop() : AddressRange());
    Python.Depth = 0;
    if (Interpreter)
      python::readStack(Python);

    // Two chains halve the wait for the multiplier.
    uint64_t Even = unloadGeneration(), Odd = Native.Depth;
    unsigned I = 0;
    for (; I + 1 < Native.Depth; I += 2) {
      Even = mix(Even, Native.Frames[I]);
      Odd = mix(Odd, Native.Frames[I + 1]);
    }
    if (I < Native.Depth)
      Even = mix(Even, Native.Frames[I]);
    for (I = 0; I < Python.Depth; ++I)
      Odd = mix(Odd, Python.Frames[I].Key);
    Hash = mix(mix(0, Even), Odd);
  }

  python::Access Interpreter;
  NativeStack Native;
  python::Stack Python;
  uint64_t Hash;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_CALLSTACK_H
