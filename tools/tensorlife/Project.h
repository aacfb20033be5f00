//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The files that are analysed together.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_PROJECT_H
#define TENSORLIFE_TOOLS_TENSORLIFE_PROJECT_H

#include "store/UnitFacts.h"
#include "tools/tensorlife/Configuration.h"
#include "tools/tensorlife/commands/Compilation.h"
#include "tools/tensorlife/commands/Database.h"

namespace tensorlife {

struct ProjectFile {
  enum RoleType : uint8_t {
    Named,    ///< The user asked for its findings.
    Implied,  ///< The user asked for the whole database's.
    Evidence, ///< It may call the files that were asked for, or be called.
  };
  RoleType Role = Evidence;
  std::string Name; ///< As the user or the database gave it.
  std::string Path; ///< Absolute.
  bool IsListed = false;
  const FileSettings *Settings = nullptr; ///< Null only with a problem.

  /// One for each different way in which the file is compiled.
  std::vector<UnitFacts> Units;
  /// Why it was not parsed, unless that is an error in one of the units.
  std::string Problem;

  bool isReported() const {
    return Role != Evidence && Settings && !Settings->Checks.empty();
  }
  bool hasFailed() const;

  /// Records \p Cause, with a unit that stands for whatever the file holds.
  void fail(llvm::Error Cause);
};

struct Project {
  Database Commands;
  /// The named files in their order, and then the database's others.
  std::vector<ProjectFile> Files;

  /// With no \p Named files, all of the database's are asked for.
  static Project select(Database Commands, llvm::ArrayRef<std::string> Named,
                        Configuration &Config);

  /// Returns the different ways in which \p File is compiled.
  llvm::Expected<std::vector<Compilation>>
  compilationsOf(const ProjectFile &File) const;
};

/// Makes \p Path absolute, and removes what dots it can without changing the
/// file that it names.
std::string absolutePath(llvm::StringRef Path);

/// Resolves links, if the file exists.
std::string realPath(llvm::StringRef Path);

/// Says why \p File cannot be a source file, if so.
llvm::Error verifySource(llvm::StringRef File);

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_PROJECT_H
