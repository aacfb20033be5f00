//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The files that 'tensorlife extract' writes and 'tensorlife join' reads.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_FACTSFILE_H
#define TENSORLIFE_PROJECT_FACTSFILE_H

#include "project/Project.h"

namespace tensorlife {

/// Fails if writing these would replace a file of another kind.
/// \p DependencyPath may be empty.
llvm::Error verifyFactsOutputs(llvm::StringRef Path,
                               llvm::StringRef DependencyPath);

llvm::Error writeFactsFile(llvm::StringRef Path, const Project &P);

/// Writes a Make rule that says what \p Target was made from.
llvm::Error writeDependencies(llvm::StringRef Path, llvm::StringRef Target,
                              const Project &P);

/// Gives each file of \p P its units from the files at \p Paths. It is an error
/// if one has none there, or has changed since.
llvm::Error readFactsFiles(llvm::ArrayRef<std::string> Paths, Project &P,
                           Disk &Files);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_FACTSFILE_H
