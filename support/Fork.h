//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs work in a copy of this process, and gets its result through a pipe.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_FORK_H
#define TENSORLIFE_SUPPORT_FORK_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include <string>

namespace tensorlife {

/// The caller has to close the pipe, and to wait for the process.
struct Fork {
  int Process, Pipe;
};

/// Starts a copy of this process that writes what \p Work returns to the pipe,
/// and dies with this one. An error starts with "could not be started".
llvm::Expected<Fork> forkWork(llvm::function_ref<std::string()> Work);

/// Appends what the descriptor \p From holds. Returns false at its end.
bool readSome(int From, std::string &To);

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_FORK_H
