//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The 'tensorlife translate' command.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_TRANSLATION_H
#define TENSORLIFE_PROJECT_TRANSLATION_H

#include "frontend/cxx/commands/Database.h"

namespace tensorlife {

/// Writes into \p Folder a compile_commands.json that has the files of
/// \p Original, with commands that stock clang-tidy accepts.
llvm::Error translateDatabase(const Database &Original, llvm::StringRef Folder);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_TRANSLATION_H
