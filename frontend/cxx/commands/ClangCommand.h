//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Makes a build's command line one that Clang can parse a file with.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_COMMANDS_CLANGCOMMAND_H
#define TENSORLIFE_FRONTEND_CXX_COMMANDS_CLANGCOMMAND_H

#include "clang/Tooling/CompilationDatabase.h"
#include "llvm/Support/Error.h"

namespace tensorlife {

/// Whether \p Command compiles C++ or CUDA, and not C, assembly or Fortran.
bool compilesCxx(const clang::tooling::CompileCommand &Command);

/// Translates \p Command, and drops all that only concerns its outputs.
llvm::Expected<std::vector<std::string>>
toClangCommand(const clang::tooling::CompileCommand &Command);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_COMMANDS_CLANGCOMMAND_H
