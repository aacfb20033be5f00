//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes the comments that --add-nolint adds.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_FIXES_SUPPRESSION_H
#define TENSORLIFE_PROJECT_FIXES_SUPPRESSION_H

#include "ir/Report.h"
#include "support/SourceTexts.h"

namespace tensorlife {

/// Replaces each finding's repairs by a NOLINT comment at the end of its line,
/// or by nothing where a comment there would change the program.
void suppressInstead(Reports &Found, SourceTexts &Texts);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_FIXES_SUPPRESSION_H
