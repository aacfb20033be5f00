//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// How to step from one x86-64 stack frame to its caller's.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_FRAMERULE_H
#define TENSORLIFE_RUNTIME_SHIM_FRAMERULE_H

#include <cstdint>

namespace tensorlife::shim {

/// The part of a row of DWARF's call frame information that a walk needs. It
/// fits one word, which threads can share without a lock.
struct FrameRule {
  enum Kind : uint16_t {
    /// The outermost frame, or one that this type cannot describe.
    Last = 1,
    /// The caller's stack pointer is this frame's, plus Offset.
    FromStackPointer,
    /// It is the frame pointer plus Offset.
    FromFramePointer,
    /// It is stored at the frame pointer plus Offset, in a realigned frame.
    StoredInFrame,
  };

  Kind Base;
  /// Where the caller's frame pointer was saved, from the caller's stack
  /// pointer. Zero if it is still in its register.
  int16_t SavedFramePointer;
  int32_t Offset;
};

/// Reads the rule for the instruction at \p Address from .eh_frame.
FrameRule readFrameRule(uintptr_t Address);

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_FRAMERULE_H
