//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Marks a function that takes the place of one of the program's.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_HOOK_H
#define TENSORLIFE_RUNTIME_SHIM_HOOK_H

#define TENSORLIFE_HOOK extern "C" __attribute__((visibility("default")))
/// For one that returns a C++ object, and has its name from an asm label.
#define TENSORLIFE_CXX_HOOK __attribute__((visibility("default")))

namespace tensorlife::shim {

/// Stands for a result such as a tensor or a std::unique_ptr. Having a
/// destructor, it is built in the caller's memory as they are.
struct OwningPointer {
  ~OwningPointer() {} // NOLINT(performance-trivially-destructible)

  void *Pointer = nullptr;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_HOOK_H
