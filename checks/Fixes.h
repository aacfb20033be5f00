//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes edits in the file's own style.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_FIXES_H
#define TENSORLIFE_CHECKS_FIXES_H

#include "analysis/Program.h"
#include "checks/Finding.h"

namespace tensorlife {

/// Inserts the statement \p Code before \p Next. Empty if that can't be done.
Edits insertBefore(const Program &P, const Statement &Next,
                   llvm::StringRef Code);

/// Removes \p Old, with its line if it is alone there.
Edit removeStatement(const Program &P, const Statement &Old);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_FIXES_H
