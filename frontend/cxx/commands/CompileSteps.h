//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Picks the compiler's runs out of a database that lists more than those.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_COMMANDS_COMPILESTEPS_H
#define TENSORLIFE_FRONTEND_CXX_COMMANDS_COMPILESTEPS_H

#include "clang/Tooling/CompilationDatabase.h"

namespace tensorlife {

/// Ninja lists every step of a build, as the shell would run it. Bazel's
/// extractor lists each header with the command of a source that includes it.
/// The result has only the commands that compile their file, without the shell
/// around them. A C++ source with no such command keeps what it had.
std::unique_ptr<clang::tooling::CompilationDatabase>
onlyCompileSteps(std::unique_ptr<clang::tooling::CompilationDatabase> Listed);

/// Whether \p Path is named like a C++ or CUDA source, and not like a header.
bool hasSourceExtension(llvm::StringRef Path);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_COMMANDS_COMPILESTEPS_H
