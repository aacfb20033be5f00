//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Walks stacks that have no frame pointers in a few nanoseconds a frame.
///
/// Each return address's rule is decoded once and cached. libgcc's unwinder
/// decodes it on every walk, and libunwind, once preloaded, would take over the
/// program's exception handling.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Unwinder.h"
#include "runtime/shim/RuleCache.h"
#include <execinfo.h>
#include <pthread.h>

using namespace tensorlife::shim;

static RuleCache Rules;

void tensorlife::shim::forgetFrameRules() { Rules.forget(); }

static void unwindWithLibc(NativeStack &Stack, AddressRange Stop) {
  unsigned Depth =
      backtrace(reinterpret_cast<void **>(Stack.Frames), NativeStack::MaxDepth);
  while (Stack.Depth < Depth && !Stop.contains(Stack.Frames[Stack.Depth]))
    Stack.SawNewCode |= !Rules.knows(Stack.Frames[Stack.Depth++]);
}

#if defined(__x86_64__)

static AddressRange threadStack() {
  [[gnu::tls_model("initial-exec")]] static thread_local AddressRange Extent;
  if (Extent.End)
    return Extent;
  Extent = {1, 1};
  pthread_attr_t Attributes;
  if (pthread_getattr_np(pthread_self(), &Attributes) == 0) {
    void *Lowest;
    size_t Size;
    if (pthread_attr_getstack(&Attributes, &Lowest, &Size) == 0)
      Extent = {addressOf(Lowest), addressOf(Lowest) + Size};
    pthread_attr_destroy(&Attributes);
  }
  return Extent;
}

[[gnu::noinline, gnu::no_sanitize_address]] void
tensorlife::shim::unwind(NativeStack &Stack, AddressRange Stop) {
  Stack.Depth = 0;
  Stack.SawNewCode = false;
  // Asking for the frame's address gives this function a frame pointer.
  uintptr_t Own = addressOf(__builtin_frame_address(0));
  AddressRange Extent = threadStack();
  if (!Extent.contains(Own))
    return unwindWithLibc(Stack, Stop); // A fiber, whose bounds are unknown.

  // Every read is checked against this, so wrong tables cannot cause a crash.
  const AddressRange Readable = {Own, Extent.End - sizeof(uintptr_t) + 1};
  uintptr_t Sp = Own + 16, Fp = *pointerAt<uintptr_t>(Own);
  unsigned Depth = 0;
  RuleCache::Cursor At = 0;
  while (Depth < NativeStack::MaxDepth) {
    uintptr_t Pc = *pointerAt<uintptr_t>(Sp - 8);
    if (!Pc || Stop.contains(Pc))
      break;
    Stack.Frames[Depth++] = Pc;

    FrameRule Rule = Rules.find(Pc, At, [&] {
      Stack.SawNewCode = true;
      return readFrameRule(Pc - 1);
    });
    uintptr_t CallerSp, SavedFp;
    if (Rule.Base == FrameRule::FromStackPointer) {
      CallerSp = Sp + Rule.Offset;
      SavedFp = CallerSp + Rule.SavedFramePointer;
    } else if (Rule.Base == FrameRule::FromFramePointer) {
      CallerSp = Fp + Rule.Offset;
      SavedFp = CallerSp + Rule.SavedFramePointer;
    } else if (Rule.Base == FrameRule::StoredInFrame &&
               Readable.contains(Fp + Rule.Offset)) {
      CallerSp = *pointerAt<uintptr_t>(Fp + Rule.Offset);
      SavedFp = Fp;
    } else {
      break;
    }
    if (CallerSp <= Sp || !Readable.contains(CallerSp - 8) ||
        !Readable.contains(SavedFp))
      break;
    if (SavedFp != CallerSp)
      Fp = *pointerAt<uintptr_t>(SavedFp);
    Sp = CallerSp;
  }
  Stack.Depth = Depth;
}

#else

void tensorlife::shim::unwind(NativeStack &Stack, AddressRange Stop) {
  Stack.Depth = 0;
  Stack.SawNewCode = false;
  unwindWithLibc(Stack, Stop);
}

#endif
