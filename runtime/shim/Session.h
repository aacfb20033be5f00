//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A hook's exclusive access to the recorder.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_SESSION_H
#define TENSORLIFE_RUNTIME_SHIM_SESSION_H

#include "runtime/shim/BorrowedStack.h"
#include "runtime/shim/Recorder.h"

namespace tensorlife::shim {

/// While it converts to true, the thread holds the recorder's lock. It leaves
/// errno as it found it. Nothing may call into the program meanwhile.
class Session {
public:
  enum Need {
    /// There is nothing to do unless the process has a trace already.
    ExistingTrace,
    /// Takes the thread's stack before the lock, and starts the trace.
    StackAndTrace,
  };

  explicit Session(Need Needed);
  Session(const Session &) = delete;
  ~Session();

  explicit operator bool() const { return Locked; }
  Recorder *operator->() const;
  Recorder &operator*() const { return *operator->(); }

  /// Takes the stack now, if that has not been done.
  const CallStack &stack();

private:
  BorrowedStack Stack;
  int SavedErrno;
  bool Entered = false, Locked = false;
};

/// Whether the environment asks for a trace.
bool isSwitchedOn();

/// Ends the trace, unless a signal handler or a child of vfork is calling.
void finishTrace(format::State Ending);

/// Ends the trace, and forgets its blocks. The next allocation starts another
/// at \p Target. With null, nothing is recorded until the next call.
void switchTrace(const char *Target);

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_SESSION_H
