//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Turns the paths and flags of a command line into projects.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_SELECTION_H
#define TENSORLIFE_PROJECT_SELECTION_H

#include "project/Project.h"

namespace tensorlife {

struct Selection {
  /// Files and folders. None stands for the whole database.
  llvm::ArrayRef<std::string> Paths;
  /// The compilation database's file or folder. May be empty.
  llvm::StringRef BuildPath;
  /// The compiler's flags after "--". May be null.
  std::unique_ptr<clang::tooling::CompilationDatabase> FixedFlags;
  /// The libtorch for code that no database describes. May be empty.
  llvm::StringRef TorchFolder;
  /// False for the steps that can only work on a database's files.
  bool TakesPython = true;
};

/// A problem that concerns only some of the paths goes to \p Complain.
llvm::Expected<std::vector<Project>>
selectProjects(Selection Asked, Configuration &Config,
               llvm::function_ref<void(llvm::Error)> Complain);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_SELECTION_H
