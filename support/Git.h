//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs git.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_GIT_H
#define TENSORLIFE_SUPPORT_GIT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace tensorlife {

/// Runs git in \p Folder, and returns its output or its first complaint.
llvm::Expected<std::string> git(llvm::StringRef Folder,
                                llvm::ArrayRef<llvm::StringRef> Words,
                                llvm::StringRef Input = "");

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_GIT_H
