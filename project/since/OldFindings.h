//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the checks find in a project as it was before a change.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_SINCE_OLDFINDINGS_H
#define TENSORLIFE_PROJECT_SINCE_OLDFINDINGS_H

#include "project/join/GuardedJoin.h"
#include "project/since/Change.h"
#include "report/Identity.h"

namespace tensorlife {

/// The steps of a check, as the present files went through them.
struct CheckSteps {
  Configuration &Config;
  llvm::function_ref<void(Project &)> Extract;
  JoinStep Join;
  llvm::function_ref<void(const llvm::Twine &)> Warn;
};

/// Undoes \p Made in \p Projects, whose files have their units, and checks them
/// again with the same flags. Only the files that \p Made touches are parsed.
/// The result names files by their paths in the working tree.
llvm::Expected<std::vector<Identity>>
findingsBefore(const Change &Made, std::vector<Project> Projects,
               const CheckSteps &Steps);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_SINCE_OLDFINDINGS_H
