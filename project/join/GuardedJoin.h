//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs the join in a worker, so that a crash or a hang there costs only the
/// files that cause it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_JOIN_GUARDEDJOIN_H
#define TENSORLIFE_PROJECT_JOIN_GUARDEDJOIN_H

#include "project/Extraction.h"
#include <map>

namespace tensorlife {

/// Findings by the real path of the file that their warning is in.
using FindingsByFile = llvm::StringMap<Reports>;

/// By the checks that are enabled, which decide which of them reports a cause.
using ProjectFindings = std::map<std::vector<std::string>, FindingsByFile>;

using JoinFunction = llvm::function_ref<llvm::Expected<Reports>(
    const Project &, const std::vector<std::string> &Checks)>;

/// Joins a project that is one of the given ones.
using JoinStep = llvm::function_ref<llvm::Expected<ProjectFindings>(
    Project &, llvm::ArrayRef<Project>)>;

/// Calls \p Join with the checks of each reported file of \p P. A file whose
/// facts alone make it crash or hang is marked as failed, and left out.
llvm::Expected<ProjectFindings> joinGuarded(Project &P, JoinFunction Join,
                                            const ExtractionOptions &Limits);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_JOIN_GUARDEDJOIN_H
