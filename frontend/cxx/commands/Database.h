//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The compilation database.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_COMMANDS_DATABASE_H
#define TENSORLIFE_FRONTEND_CXX_COMMANDS_DATABASE_H

#include "support/Disk.h"
#include "clang/Tooling/CompilationDatabase.h"
#include "llvm/Support/Error.h"
#include <memory>

namespace tensorlife {

/// Says how files are compiled, and which files make up the project.
class Database {
public:
  using Command = clang::tooling::CompileCommand;
  using Source = std::shared_ptr<const clang::tooling::CompilationDatabase>;

  /// Uses the same flags for every file, and lists none.
  explicit Database(Source Flags) : Commands(std::move(Flags)) {}

  /// Loads the database at \p Path, which is its file or its folder. Unlike
  /// Clang's loader, this never falls back to compiling without flags.
  static llvm::Expected<Database> load(llvm::StringRef Path);

  /// Returns the path of the database in the nearest folder above \p File.
  static llvm::Expected<std::string> findAbove(llvm::StringRef File);

  /// The absolute paths of the C++ and CUDA files that are listed, in order.
  llvm::ArrayRef<std::string> files() const { return Files; }

  /// The compile_commands.json as it was read, if this is one.
  const std::optional<Input> &origin() const { return Origin; }

  /// Returns at least one command for the absolute path \p File.
  llvm::Expected<std::vector<Command>> commandsFor(llvm::StringRef File) const;

  /// These let another source of commands take over, and build on this one.
  Source source() const { return Commands; }
  void reset(Source Other) { Commands = std::move(Other); }

private:
  static llvm::Expected<Database> parse(llvm::StringRef Path,
                                        llvm::StringRef Text);

  Source Commands;
  std::vector<std::string> Files;
  std::optional<Input> Origin;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_COMMANDS_DATABASE_H
