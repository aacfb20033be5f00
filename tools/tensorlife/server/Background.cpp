//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Forks, and reads the result from a pipe.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/server/Background.h"
#include "support/Fork.h"
#include "llvm/Support/Errno.h"
#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace tensorlife::server {

Expected<std::unique_ptr<Background>>
Background::start(function_ref<std::string()> Work) {
  Expected<Fork> Started = forkWork([&] {
    // Nothing but the protocol may reach the editor.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return Work();
  });
  if (!Started)
    return createStringError("the analysis " + toString(Started.takeError()));
  return std::make_unique<Background>(Started->Process, Started->Pipe);
}

Background::~Background() {
  kill(Process, SIGKILL);
  close(Pipe);
  sys::RetryAfterSignal(-1, waitpid, Process, nullptr, 0);
}

bool Background::receive() { return readSome(Pipe, Output); }

} // namespace tensorlife::server
