//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Computes what GitHub's code scanning identifies an alert by.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_LINEHASHES_H
#define TENSORLIFE_REPORT_LINEHASHES_H

#include "llvm/ADT/StringRef.h"
#include <string>
#include <vector>

namespace tensorlife {

/// The primaryLocationLineHash of each line of \p Text. GitHub's upload action
/// computes the same, and warns of any that differs.
std::vector<std::string> lineHashes(llvm::StringRef Text);

} // namespace tensorlife

#endif // TENSORLIFE_REPORT_LINEHASHES_H
