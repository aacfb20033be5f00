//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the files that come with the running program, wherever it was moved.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_INSTALLATION_H
#define TENSORLIFE_SUPPORT_INSTALLATION_H

#include "llvm/ADT/Twine.h"
#include <string>

namespace tensorlife {

/// The absolute path of \p Name in this installation's share/tensorlife.
std::string sharedFile(const llvm::Twine &Name);

/// The folder whose include/ holds Clang's built-in headers: the copy that came
/// with this installation, or else that of the LLVM that it was built against.
std::string clangResourceFolder();

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_INSTALLATION_H
