//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the shim knows of the calling thread.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_THREADSTATE_H
#define TENSORLIFE_RUNTIME_SHIM_THREADSTATE_H

#include "runtime/TraceFormat.h"
#include "runtime/shim/Loader.h"

namespace tensorlife::shim {

struct OpenScope {
  const char *Name;
  uint32_t Serial;
};

/// The outermost operator that a thread is in, while operators are watched.
struct RunningOperator {
  /// libtorch's record of the call, or null outside any operator.
  const void *Call;
  /// The window that it began in, and the number of its first event.
  uint32_t Window;
  uint64_t FirstEvent;
  /// The head of the list of the lives that it uses.
  format::Tick Used;
  /// The stack of a block that it allocated, which saves taking another.
  format::StackId Stack;
  /// The oldest Block::Watch::Origin among its arguments.
  format::Tick Origin;
  /// The life of the argument that it changes in place, if any.
  format::Tick Written;
  /// Whether it only adds scalars up, or scales such a sum.
  bool Sums;
  /// Whether it reads memory that its arguments do not show.
  bool IsBlind;
};

struct ThreadState {
  /// Scopes that are nested deeper count as part of the deepest one.
  static constexpr uint32_t MaxScopes = 16;

  OpenScope Scopes[MaxScopes];
  uint32_t ScopeDepth, KeepDepth, BackwardDepth;
  /// Calls of the CUDA runtime, whose calls of the driver must not count again.
  uint32_t CudaDepth;
  RunningOperator Operator;
  /// The call that libtorch last announced to the shim, and will end too.
  const void *AnnouncedCall;
  /// When the collector that runs on this thread began, or zero.
  uint64_t CollectorStart;
  /// What libtorch's CUDA allocator took last, until it cuts a block from it.
  AddressRange FreshSegment;
  bool ServesAutograd;
  bool SearchesHolders;
  /// Keeps a signal handler from entering the recorder twice.
  bool Recording;
};

/// Without the braces, each access would call a function to initialize it.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it starts as zero.
[[gnu::tls_model("initial-exec")]] inline thread_local ThreadState ThisThread{};

inline bool isInBackward() {
  return ThisThread.BackwardDepth || ThisThread.ServesAutograd;
}

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_THREADSTATE_H
