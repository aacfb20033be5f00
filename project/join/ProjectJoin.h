//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The step that is done for a whole project: from its facts to its findings.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_JOIN_PROJECTJOIN_H
#define TENSORLIFE_PROJECT_JOIN_PROJECTJOIN_H

#include "project/Project.h"

namespace tensorlife {

class Notebooks;
class Program;

/// The units in \p All of the sources that \p P lacks, each from the first
/// project that has it.
std::vector<const UnitFacts *> neighboursOf(const Project &P,
                                            llvm::ArrayRef<Project> All);

/// Runs \p Checks on the units of \p P, with \p Jobs threads or one per core.
llvm::Expected<Reports> joinProject(const Project &P,
                                    const std::vector<std::string> &Checks,
                                    const Cache &Store, Disk &Files,
                                    unsigned Jobs = 0);

/// The program that the checks would run on. Its texts belong to \p Files
/// and \p Cells.
llvm::Expected<Program> linkProject(const Project &P, Disk &Files,
                                    Notebooks &Cells);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_JOIN_PROJECTJOIN_H
