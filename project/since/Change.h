//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// How a Git working tree differs from an earlier revision.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_SINCE_CHANGE_H
#define TENSORLIFE_PROJECT_SINCE_CHANGE_H

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"
#include <map>

namespace tensorlife {

/// All paths are absolute, and start with the working tree's real path.
struct Change {
  struct OldFile {
    std::string Content; ///< For a symbolic link, where it led.
    bool IsLink = false;
  };

  std::string Root;
  /// The files that were modified or deleted, as they were.
  std::map<std::string, OldFile, std::less<>> Replaced;
  /// The new files, committed or not, and the submodules that changed.
  llvm::StringSet<> Added;
  /// The files and submodules that git watches. Of any other it knows no past.
  llvm::StringSet<> Tracked;

  /// Compares the working tree at \p Root with the point where it branched off
  /// \p Revision, or with \p Revision itself if the history does not show that.
  static llvm::Expected<Change> since(llvm::StringRef Revision,
                                      llvm::StringRef Root);

  bool isNew(llvm::StringRef Path) const;
  bool isTracked(llvm::StringRef Path) const;
  /// Whether the file at \p Path has just the text of one that was deleted.
  bool isMoved(llvm::StringRef Path) const;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_SINCE_CHANGE_H
