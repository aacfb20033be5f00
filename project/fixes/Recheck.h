//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Checks a project again as it would be after edits.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_FIXES_RECHECK_H
#define TENSORLIFE_PROJECT_FIXES_RECHECK_H

#include "project/join/GuardedJoin.h"

namespace tensorlife {

/// Has \p Extract parse those files of \p Projects again that read one of \p
/// Edited, and returns the findings. It fails if a file is worse off than it is
/// in \p Projects, whose files have their units.
llvm::Expected<Reports> recheck(std::vector<Project> Projects,
                                const Drafts &Edited,
                                llvm::function_ref<void(Project &)> Extract,
                                JoinStep Join);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_FIXES_RECHECK_H
