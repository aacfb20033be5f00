//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the shim remembers of a live block.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_BLOCK_H
#define TENSORLIFE_RUNTIME_SHIM_BLOCK_H

#include "runtime/TraceFormat.h"

namespace tensorlife::shim {

struct Block {
  uint64_t Bytes = 0;
  /// The number of the event that made it.
  uint64_t Born = 0;
  format::SiteId Site = 0;
  /// The serial number of the scope that it must not outlive, or zero.
  uint32_t Scope = 0;
  /// Whether the CUDA runtime made it, and so may free it.
  bool FromRuntime = false;
  /// The device that was current then. Its reset frees even a pinned block.
  uint8_t Device = 0;
  /// Whether its site counts it as having outlived a scope.
  bool Escaped = false;
  /// How often graphs have saved it, less the backward calls that let go of it.
  uint32_t Saves = 0;

  /// The rest holds only within a window.
  struct Watch {
    /// Its life, if it has one.
    format::Tick Life = format::Never;
    /// For a result with a graph, the oldest tick that it stands for.
    format::Tick Origin = format::Never;
    /// The latest backward call that unpacked it, numbered from 1.
    uint32_t Pass = 0;
    /// Whether it adds up scalars that have graphs.
    bool IsSum = false;
    /// The elements of its largest view, and of the small ones used since.
    uint64_t Elements = 0, PartElements = 0;
  } Watched;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_BLOCK_H
