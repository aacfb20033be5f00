//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs the command again whenever a source changes.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_WATCH_H
#define TENSORLIFE_TOOLS_TENSORLIFE_WATCH_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace tensorlife {

/// Runs \p Command, and again after each change in the projects around
/// \p Paths. Returns only if it cannot be started.
llvm::Error watch(llvm::ArrayRef<llvm::StringRef> Command,
                  llvm::ArrayRef<std::string> Paths);

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_WATCH_H
