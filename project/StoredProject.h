//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// How the plugin finds the facts that the command stored for a project.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_STOREDPROJECT_H
#define TENSORLIFE_PROJECT_STOREDPROJECT_H

#include "frontend/UnitFacts.h"

namespace tensorlife {

struct StoredProject {
  struct Member {
    std::string MainFile; ///< A real path.
    Digest Key;           ///< Where its \c UnitFacts are stored.

    template <typename IO> void map(IO &Fields) { Fields(MainFile, Key); }
  };
  /// The compilation database. Any change to it may add a caller.
  Input Database;
  std::vector<Member> Members;
  /// Stand for the files of the database that Clang could not be run on.
  std::vector<UnitFacts> Unparsed;

  /// Makes this the project of each of its members.
  void publish(const Cache &Store) const;

  static std::optional<StoredProject> find(llvm::StringRef MainFile,
                                           const Cache &Store, Disk &Files);

  /// Returns the units of all other files than \p Own's, unless one is missing,
  /// out of date, or saw another text of a header than \p Own did.
  std::optional<std::vector<UnitFacts>>
  loadOthers(const UnitFacts &Own, const Cache &Store, Disk &Files) const;

  template <typename IO> void map(IO &Fields) {
    Fields(Database, Members, Unparsed);
  }
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_STOREDPROJECT_H
