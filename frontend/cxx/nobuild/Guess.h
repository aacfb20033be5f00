//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A project that no compilation database describes.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_NOBUILD_GUESS_H
#define TENSORLIFE_FRONTEND_CXX_NOBUILD_GUESS_H

#include "frontend/UnitFacts.h"
#include "frontend/cxx/commands/Database.h"
#include "frontend/cxx/nobuild/SourceTree.h"
#include "llvm/ADT/StringSet.h"

namespace tensorlife {

/// Most of a large project never touches a tensor, so its files are handed out
/// for parsing only as they turn out to matter.
class Guess {
public:
  /// \p Root is a real path, and \p Torch the user's libtorch or empty.
  static llvm::Expected<Guess> make(llvm::StringRef Root,
                                    llvm::StringRef Torch);

  /// The folder whose files belong together with those at the real path \p
  /// Path: the repository, or else the current folder, or else its own.
  static std::string rootOf(llvm::StringRef Path);

  /// Fails if the project needs a libtorch, and there is none.
  llvm::Error verifyLibraries() const;

  /// Its version and its folder, or nothing if the project uses none.
  llvm::StringRef libtorch() const { return Libtorch; }

  /// A command for any file under the root. It lists none.
  Database database() const;

  /// The macros that the build system would define.
  const std::vector<std::string> &switches() const { return Tree->Switches; }

  /// Hands out the files at the real path \p Path or below it that use libtorch
  /// or CUDA, or for which \p Matters holds. For a header these are its
  /// includers.
  std::vector<std::string>
  takeUnder(llvm::StringRef Path, const llvm::StringSet<> &Except,
            llvm::function_ref<bool(const SourceTree::Unit &)> Matters);

  /// The project's files that a file which was handed out may include.
  llvm::ArrayRef<std::string> headersOf(llvm::StringRef Path) const;

  /// Hands out the files that may call what \p Units hold, or define what
  /// those call.
  std::vector<std::string>
  takeRelatedTo(llvm::ArrayRef<const UnitFacts *> Units);

  /// Whether every file that uses libtorch or CUDA has been handed out.
  bool isWhole() const;

private:
  std::shared_ptr<const SourceTree> Tree;
  std::vector<std::string> CommonFlags;
  std::string Libtorch;
  bool LacksTorch = false;
  std::vector<const SourceTree::Unit *> Reserve;
  /// Parsed only for their definitions, so their other callers do not matter.
  llvm::StringSet<> Callees;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_NOBUILD_GUESS_H
