//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Walks the calling thread's native stack.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_UNWINDER_H
#define TENSORLIFE_RUNTIME_SHIM_UNWINDER_H

#include "runtime/shim/Loader.h"

namespace tensorlife::shim {

struct NativeStack {
  static constexpr unsigned MaxDepth = 192;

  /// Return addresses, from the innermost on.
  uintptr_t Frames[MaxDepth];
  unsigned Depth;
  /// Whether the walk passed code that no walk had passed before.
  bool SawNewCode;
};

/// Walks outwards, and stops short of the first frame in \p Stop.
void unwind(NativeStack &Stack, AddressRange Stop);

/// To be called when a module was unloaded.
void forgetFrameRules();

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_UNWINDER_H
