//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells whether a program that is about to start can load the shim.
///
/// A child of vfork may call these.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_EXECUTABLE_H
#define TENSORLIFE_RUNTIME_SHIM_EXECUTABLE_H

#include <cstddef>

namespace tensorlife::shim {

/// Writes the path that execvp would take for \p Name.
void searchPath(const char *Name, char *Path, size_t Capacity);

/// False for a program that is linked statically, is made for another machine
/// or C library, or gains privileges. True if starting it will fail anyway.
bool canLoadShim(const char *Path);

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_EXECUTABLE_H
