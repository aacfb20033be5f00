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

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_FIXES_RECHECK_H
#define TENSORLIFE_TOOLS_TENSORLIFE_FIXES_RECHECK_H

#include "tools/tensorlife/GuardedJoin.h"
#include "tools/tensorlife/Reporter.h"

namespace tensorlife {

/// Has \p Analyse parse those files of \p P again that read one of \p Edited,
/// and adds to \p Findings what \p Filter lets through. It fails if a file is
/// worse off than it is in \p P, whose files have their units.
llvm::Error
recheck(Project P, const Drafts &Edited,
        llvm::function_ref<llvm::Expected<ProjectFindings>(Project &)> Analyse,
        FindingFilter &Filter, Reports &Findings);

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_FIXES_RECHECK_H
