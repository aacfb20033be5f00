//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The macros that nvcc defines by itself.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_COMMANDS_NVCCMACROS_H
#define TENSORLIFE_FRONTEND_CXX_COMMANDS_NVCCMACROS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <string>
#include <vector>

namespace tensorlife {

/// Returns the -D flags for what the nvcc of the toolkit in the folder \p Root
/// defines in host code when it is given \p Options.
std::vector<std::string> nvccMacros(llvm::StringRef Root,
                                    llvm::ArrayRef<std::string> Options);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_COMMANDS_NVCCMACROS_H
