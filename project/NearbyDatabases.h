//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the databases that describe a file or a folder.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_NEARBYDATABASES_H
#define TENSORLIFE_PROJECT_NEARBYDATABASES_H

#include "frontend/cxx/commands/Database.h"

namespace tensorlife {

/// Looks in the folders from the real \p Path up to its project's root, and in
/// the build folders that those hold, for one that lists a file at \p Path.
std::optional<std::string> findNearbyDatabase(llvm::StringRef Path);

/// Whether the database at \p Path lies outside the Git working tree of the
/// real path \p File, and compiles nothing in that tree.
bool servesAnotherCheckout(llvm::StringRef Path, llvm::StringRef File);

/// Returns the nearby database of the real path \p Folder, and those at any
/// depth in it that list further sources of its own.
std::vector<std::string> findDatabasesFor(llvm::StringRef Folder);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_NEARBYDATABASES_H
