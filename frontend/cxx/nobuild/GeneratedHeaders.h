//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Makes up the headers that a build would generate from templates.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_NOBUILD_GENERATEDHEADERS_H
#define TENSORLIFE_FRONTEND_CXX_NOBUILD_GENERATEDHEADERS_H

#include "llvm/Support/VirtualFileSystem.h"
#include <string>
#include <vector>

namespace tensorlife {

/// The paths of these headers start so, and are on no disk.
constexpr llvm::StringLiteral GeneratedRoot = "/<generated>";

/// The name of the header that \p Path is the template of, or nothing.
llvm::StringRef headerMadeFrom(llvm::StringRef Path);

/// The flag that lets a parse include the header made from \p Template.
std::string flagToGenerate(llvm::StringRef Template,
                           llvm::ArrayRef<std::string> Switches);

/// Adds those headers to \p Files, which their templates are read from.
/// Entries of \p Switches of the form `@NAME=VALUE` are the build's variables.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>
withGeneratedHeaders(llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> Files,
                     llvm::ArrayRef<std::string> Switches);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_NOBUILD_GENERATEDHEADERS_H
