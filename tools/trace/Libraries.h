//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Knows the binaries of libtorch, CUDA, Python and the system by their whole
/// names, since a user's may begin alike.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_LIBRARIES_H
#define TENSORLIFE_TOOLS_TRACE_LIBRARIES_H

#include <string_view>

namespace tensorlife::trace {

/// A binary's file name without its folder, its version, and the checksum that
/// a wheel adds. So "lib/libgomp-a34b3233.so.1" is "libgomp".
std::string_view libraryName(std::string_view Path);

bool isInstalledPython(std::string_view Path);
/// Whether a source file is installed, and is neither Python's nor PyTorch's.
bool isPackageSource(std::string_view Path);
/// Whether a binary is CPython's program or its library.
bool isInterpreter(std::string_view Path);
bool isNvidiaModule(std::string_view Path);
/// Whether a binary belongs to libtorch, CUDA, Python or the system.
bool isLibraryModule(std::string_view Path);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_LIBRARIES_H
