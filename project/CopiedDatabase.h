//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells a database that still describes another checkout.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_COPIEDDATABASE_H
#define TENSORLIFE_PROJECT_COPIEDDATABASE_H

#include "frontend/cxx/commands/Database.h"

namespace tensorlife {

/// Fails if \p Commands lists the files of one checkout, but was found in a
/// copy of that, or is used from one.
llvm::Error verifyNotCopied(const Database &Commands);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_COPIEDDATABASE_H
