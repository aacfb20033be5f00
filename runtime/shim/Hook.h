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

#endif // TENSORLIFE_RUNTIME_SHIM_HOOK_H
