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

#include "runtime/shim/Loader.h"

namespace tensorlife::shim {

struct OpenScope {
  const char *Name;
  uint32_t Serial;
};

struct ThreadState {
  /// Scopes that are nested deeper count as part of the deepest one.
  static constexpr uint32_t MaxScopes = 16;

  OpenScope Scopes[MaxScopes];
  uint32_t ScopeDepth, KeepDepth, BackwardDepth, OperatorDepth;
  /// Calls of the CUDA runtime, whose calls of the driver must not count again.
  uint32_t CudaDepth;
  /// The number of the first event in the outermost operator.
  uint64_t OperatorStart;
  /// When the collector that runs on this thread began, or zero.
  uint64_t CollectorStart;
  /// What libtorch's CUDA allocator took last, until it cuts a block from it.
  AddressRange FreshSegment;
  bool ServesAutograd;
  /// Keeps a signal handler from entering the recorder twice.
  bool Recording;
};

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it starts as zero.
[[gnu::tls_model("initial-exec")]] inline thread_local ThreadState ThisThread;

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_THREADSTATE_H
