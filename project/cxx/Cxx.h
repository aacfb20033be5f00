//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All that the command asks of Clang's driver and parser. The small command
/// has neither, and links NoCxx.cpp in place of this folder's other files.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_CXX_CXX_H
#define TENSORLIFE_PROJECT_CXX_CXX_H

#include "project/Extraction.h"
#include "project/Selection.h"

namespace tensorlife {

/// False in the small command.
bool canParseCxx();

/// Must come before any other function here.
void initializeCxx();

/// Takes "--" and what follows it out of \p Argc. Null if there is none.
llvm::Expected<std::unique_ptr<clang::tooling::CompilationDatabase>>
takeCompilerFlags(int &Argc, const char *const *Argv);

/// Does the work of selectProjects() for paths that are no Python files.
llvm::Expected<std::vector<Project>>
selectCxxProjects(Selection Asked, Configuration &Config,
                  llvm::function_ref<void(llvm::Error)> Complain);

/// Does the work of extractFacts() for a project of C++.
bool parseCxxFiles(Project &P, bool IsComplete, const Cache &Store, Disk &Files,
                   const ExtractionOptions &Options);

/// Returns \p Command as it would be for another \p File.
Database::Command transferCommand(Database::Command Command,
                                  llvm::StringRef File);

/// Writes into \p Folder a compile_commands.json that has the files of
/// \p Original, with commands that stock clang-tidy accepts.
llvm::Error translateDatabase(const Database &Original, llvm::StringRef Folder);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_CXX_CXX_H
