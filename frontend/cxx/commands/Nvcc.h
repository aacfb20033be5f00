//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Translates nvcc's command lines for Clang.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_COMMANDS_NVCC_H
#define TENSORLIFE_FRONTEND_CXX_COMMANDS_NVCC_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace tensorlife {

bool isNvcc(llvm::StringRef Program);

/// Returns the command line with which Clang parses the host code that
/// \p Command, run in \p Directory, would compile from \p File.
llvm::Expected<std::vector<std::string>>
translateNvcc(llvm::ArrayRef<std::string> Command, llvm::StringRef Directory,
              llvm::StringRef File);

/// Returns the CUDA toolkit's folder. \p Hint is that, its nvcc, or empty.
std::optional<std::string> findToolkit(llvm::StringRef Hint);

/// Returns the flags that Clang needs to parse the host side of CUDA code.
/// \p Toolkit is the toolkit's folder or its nvcc, or else one is searched for.
llvm::Expected<std::vector<std::string>> hostOnlyFlags(llvm::StringRef Toolkit);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_COMMANDS_NVCC_H
