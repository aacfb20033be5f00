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

#ifndef TENSORLIFE_PROJECT_PROJECT_H
#define TENSORLIFE_PROJECT_PROJECT_H

#include "frontend/UnitFacts.h"
#include "frontend/cxx/commands/Compilation.h"
#include "frontend/cxx/commands/Database.h"
#include "frontend/cxx/nobuild/Guess.h"
#include "project/Configuration.h"
#include "support/Paths.h"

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
  bool IsGuessed = false; ///< No database says how it is compiled.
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

  /// Set if there is no database. \c Files then has only those that matter.
  std::optional<Guess> Guessed = std::nullopt;
  /// The real paths of the folders, and the headers, that were asked for.
  std::vector<std::string> Folders = {};
  /// The real paths of the files there that another project checks.
  llvm::StringSet<> Elsewhere = {};
  /// During a join, the units of the run's other projects. They may call this
  /// one's functions, or define those that it calls.
  std::vector<const UnitFacts *> Neighbours = {};
  /// It has no file of another language, and no commands.
  bool IsPython = false;
  /// Its files are C++, which this program cannot parse. They get no settings
  /// and no units, and are only there to be named as not checked.
  bool LacksParser = false;

  /// With no \p Named files and no \p Folders, all of the database's files are
  /// asked for.
  static Project select(Database Commands, llvm::ArrayRef<std::string> Named,
                        Configuration &Config,
                        std::vector<std::string> Folders = {});

  /// Takes the files at or under the real \p Paths that use libtorch or CUDA.
  static Project select(Guess Guessed, std::vector<std::string> Paths,
                        llvm::StringSet<> Elsewhere, Configuration &Config);

  /// Takes all the Python files under \p Root, and reports on those at or under
  /// the real \p Paths. Unless it is named, a file counts only if one of them
  /// uses torch. \p Root may be a lone file, and those in \p Unsaved need not
  /// exist.
  static llvm::Expected<Project> selectPython(llvm::StringRef Root,
                                              std::vector<std::string> Paths,
                                              Configuration &Config,
                                              const Drafts &Unsaved = {});

  /// Leaves the files at the real \p Paths to another project, unless they were
  /// named.
  void leaveOut(const llvm::StringSet<> &Paths);

  /// Whether any file was asked for.
  bool hasWork() const;

  /// Adds the files that the facts so far show to matter to a project without
  /// a database. Returns whether there were any.
  bool addRelatedFiles(Configuration &Config);

  /// Whether the user asked for the findings in the file at the real \p Path.
  bool isAskedFor(llvm::StringRef Path) const;
};

/// Says why \p File cannot be a source file, if so.
llvm::Error verifySource(llvm::StringRef File);

/// The files of a \p Language under the real path \p Folder, sorted. Those that
/// a tool made or someone else wrote are left out.
llvm::Expected<std::vector<std::string>>
findOwnFiles(llvm::StringRef Folder,
             llvm::function_ref<bool(llvm::StringRef)> IsWanted,
             llvm::StringRef Language);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_PROJECT_H
