//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A temporary folder that looks as the working tree did before a change.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_SINCE_OLDTREE_H
#define TENSORLIFE_PROJECT_SINCE_OLDTREE_H

#include "project/since/Change.h"
#include "clang/Tooling/CompilationDatabase.h"
#include <set>

namespace tensorlife {

/// It holds the old text of the changed files, and links to everything else. So
/// an unchanged file keeps its real path, and what is known of it stays true.
class OldTree {
public:
  explicit OldTree(const Change &Made) : Made(Made) {}
  ~OldTree();
  OldTree(const OldTree &) = delete;
  OldTree &operator=(const OldTree &) = delete;

  /// \p Sources are the files from which an #include may lead to a changed one.
  llvm::Error create(llvm::ArrayRef<std::string> Sources);

  /// Returns where the old tree has \p Path, or \p Path if it is the same.
  std::string oldPath(llvm::StringRef Path) const;
  /// The inverse of \c oldPath.
  std::string presentPath(llvm::StringRef Path) const;

  /// Makes \p Command read its source and its headers from the old tree.
  void redirect(clang::tooling::CompileCommand &Command) const;

private:
  void mirrorFoldersAbove(llvm::StringRef Path);
  std::string inside(llvm::StringRef Path) const;
  std::error_code populate();
  std::error_code linkEntries(llvm::StringRef Folder) const;

  const Change &Made;
  llvm::SmallString<128> Top;
  /// The working tree's folders that have a real one here, and not a link.
  std::set<std::string, std::less<>> Mirrored;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_SINCE_OLDTREE_H
