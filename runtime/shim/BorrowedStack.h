//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Room for a CallStack, whose 8 KiB a small thread can spare neither on its
/// stack nor among its thread-local variables.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_BORROWEDSTACK_H
#define TENSORLIFE_RUNTIME_SHIM_BORROWEDSTACK_H

#include "runtime/shim/CallStack.h"
#include <new>

namespace tensorlife::shim {

/// Like a std::optional<CallStack>. The rooms are reused, and never freed.
class BorrowedStack {
public:
  BorrowedStack() = default;
  BorrowedStack(const BorrowedStack &) = delete;
  ~BorrowedStack() {
    if (Taken)
      Taken->~CallStack();
    if (Own)
      Own->IsLent.store(false, std::memory_order_release);
  }

  /// Returns false without memory.
  bool reserve() {
    for (Own = Rooms.load(std::memory_order_acquire); Own; Own = Own->Next)
      if (!Own->IsLent.load(std::memory_order_relaxed) &&
          !Own->IsLent.exchange(true, std::memory_order_acquire))
        return true;
    Own = mapArray<Room>(1);
    if (!Own)
      return false;
    Own->IsLent = true;
    while (!Rooms.compare_exchange_weak(Own->Next, Own))
      continue;
    return true;
  }

  /// Takes the calling thread's stack anew. The room has to be reserved.
  const CallStack &take() {
    if (Taken)
      Taken->~CallStack();
    Taken = new (Own->Bytes) CallStack;
    return *Taken;
  }

  explicit operator bool() const { return Taken; }
  const CallStack &operator*() const { return *Taken; }
  const CallStack *operator->() const { return Taken; }

private:
  struct Room {
    Room *Next;
    std::atomic<bool> IsLent;
    alignas(CallStack) char Bytes[sizeof(CallStack)];
  };

  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it starts as zero.
  static inline std::atomic<Room *> Rooms;
  Room *Own = nullptr;
  CallStack *Taken = nullptr;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_BORROWEDSTACK_H
