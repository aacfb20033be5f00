//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Splits Clang's options into those that files share and those that are their
/// own.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_LIBRARYOPTIONS_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_LIBRARYOPTIONS_H

#include "support/Digest.h"
#include <vector>

namespace clang {
class CompilerInvocation;
} // namespace clang

namespace tensorlife {

class Frontend;

/// What is likely to differ between files, and unlikely to matter to a library.
/// Whether it does is checked for each file.
struct OwnOptions {
  std::vector<std::string> IncludeFolders;
  std::vector<std::string> Macros;
};

/// Removes the file's own options from \p Options, and returns them.
OwnOptions keepLibraryOptions(clang::CompilerInvocation &Options,
                              const Frontend &Clang);

/// Equal for files that can share a precompiled header. A file has none if its
/// options rule that out.
std::optional<Digest> libraryOptionsKey(const Frontend &Clang);

void usePrecompiledHeader(clang::CompilerInvocation &Options,
                          llvm::StringRef Path);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_LIBRARYOPTIONS_H
