//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Knows the files that --exclude and .gitignore keep out of the report.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_EXCLUSIONS_H
#define TENSORLIFE_PROJECT_EXCLUSIONS_H

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/GlobPattern.h"

namespace tensorlife {

/// An excluded file still counts as a caller, so that no fix breaks it.
class Exclusions {
public:
  /// \p Named are the files and folders on the command line, which are never
  /// excluded themselves. \p Patterns must outlive the result.
  static llvm::Expected<Exclusions> create(llvm::ArrayRef<std::string> Patterns,
                                           llvm::ArrayRef<std::string> Named);

  bool contains(llvm::StringRef RealPath) const;

private:
  void addIgnored(llvm::StringRef Folder) const;
  void addNestedTrees(llvm::StringRef Path) const;

  std::string Base; ///< Where the patterns start from.
  std::vector<llvm::GlobPattern> Globs;
  llvm::StringSet<> Wanted; ///< By real path, as are the next two.
  /// What git ignores in the folders that have been looked at so far.
  mutable llvm::StringSet<> Ignored, Visited;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_EXCLUSIONS_H
