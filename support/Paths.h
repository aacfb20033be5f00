//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Absolute, real and relative paths, and the root of a project.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_PATHS_H
#define TENSORLIFE_SUPPORT_PATHS_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>

namespace tensorlife {

/// Makes \p Path absolute, and removes what dots it can without changing the
/// file that it names.
std::string absolutePath(llvm::StringRef Path);

/// Resolves links, if the file exists.
std::string realPath(llvm::StringRef Path);

/// Returns the rest of \p Path, if it is \p Folder or lies in it.
std::optional<llvm::StringRef> pathWithin(llvm::StringRef Folder,
                                          llvm::StringRef Path);

/// Returns the way from \p Folder to \p Path, with ".." where it takes that.
std::string relativePath(llvm::StringRef Folder, llvm::StringRef Path);

/// Returns \p Path as it stands in a URI.
std::string percentEncoded(llvm::StringRef Path);

/// The real path of the current folder.
std::string currentFolder();

/// Whether unrelated projects lie side by side in the real path \p Folder: it
/// is the root, the user's home or the folder for temporary files.
bool isSharedFolder(llvm::StringRef Folder);

/// Returns the top of the Git working tree that holds the real path \p Source,
/// or else the current folder. Of nested trees, it prefers the one that the
/// user stands in.
std::string projectRoot(llvm::StringRef Source);

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_PATHS_H
