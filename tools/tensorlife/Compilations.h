//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// How each source file is compiled.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_COMPILATIONS_H
#define TENSORLIFE_TOOLS_TENSORLIFE_COMPILATIONS_H

#include "clang/Tooling/CompilationDatabase.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include <memory>

namespace tensorlife {

/// Finds out how each source file is compiled.
class Compilations {
public:
  using Database = clang::tooling::CompilationDatabase;

  /// Uses \p Chosen for every file or, if it is null, the nearest database in
  /// the folders above each file.
  explicit Compilations(std::unique_ptr<Database> Chosen)
      : Chosen(std::move(Chosen)) {}

  /// Loads the database at \p Path, which is its file or its folder. Unlike
  /// Clang's loader, this never falls back to compiling without flags.
  static llvm::Expected<std::unique_ptr<Database>> load(llvm::StringRef Path);

  /// Returns the commands for the absolute path \p File, with \p ExtraArgs
  /// after their other flags.
  llvm::Expected<std::unique_ptr<Database>>
  forFile(llvm::StringRef File, const std::vector<std::string> &ExtraArgs);

private:
  llvm::Expected<const Database &> findNearest(llvm::StringRef File);

  std::unique_ptr<Database> Chosen;
  llvm::StringMap<std::unique_ptr<Database>> LoadedByPath;
};

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_COMPILATIONS_H
