//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads the calling thread's Python frames without the interpreter's lock.
///
/// libtorch's CUDA allocator calls the shim under its own mutex, where waiting
/// for that lock could deadlock. No lock is needed: only the thread itself
/// changes its frames, and they keep their code objects alive.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_PYTHONFRAMES_H
#define TENSORLIFE_RUNTIME_SHIM_PYTHONFRAMES_H

#include "runtime/shim/Loader.h"

namespace tensorlife::shim::python {

struct Frame {
  uintptr_t Code;
  /// Tells the code object from an earlier one at the same address, and holds
  /// the instruction.
  uint64_t Key;
  int Instruction;
  /// A method's self. It is only compared, since it may be anything.
  uintptr_t FirstVariable;
};

struct Stack {
  static constexpr unsigned MaxDepth = 192;

  /// From the innermost on.
  Frame Frames[MaxDepth];
  unsigned Depth;
};

/// Looks for an interpreter among the modules. Returns true when it finds one
/// for the first time.
bool discover();

/// Whether the process has a Python whose frames have an unknown layout.
bool isUnknownVersion();

/// The code of the evaluation loop, where the Python frames take over from the
/// native ones. It is empty without a known interpreter.
AddressRange evaluationLoop();

/// While one of these converts to true, the interpreter runs, and its shutdown
/// waits before it frees the frames of other threads.
class Access {
public:
  Access();
  Access(const Access &) = delete;
  ~Access();
  explicit operator bool() const { return Granted; }

private:
  bool Counted = false, Granted = false;
};

/// Refuses each further Access, and waits for the present ones to end.
void closeAccess();
void resetAccessAfterFork();

/// These need an Access.
void readStack(Stack &Frames);
int lineOf(const Frame &Described);

/// Each converts its text to UTF-8 in \p Buffer.
using TextBuffer = char[1024];
std::string_view fileOf(const Frame &Described, TextBuffer &Buffer);
std::string_view functionOf(const Frame &Described, TextBuffer &Buffer);

/// Binds \p Function to the interpreter's function of that name.
template <typename T> bool bind(T *&Function, const char *Name) {
  Function = pointerAt<T>(findSymbol(Name).Begin);
  return Function != nullptr;
}

} // namespace tensorlife::shim::python

#endif // TENSORLIFE_RUNTIME_SHIM_PYTHONFRAMES_H
