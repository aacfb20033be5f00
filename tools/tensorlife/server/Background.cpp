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
#include "tools/tensorlife/server/Connection.h"
#include "llvm/Support/Errno.h"
#include <csignal>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace tensorlife::server {

Expected<std::unique_ptr<Background>>
Background::start(function_ref<std::string()> Work) {
  int Ends[2] = {-1, -1};
  const pid_t Parent = getpid();
  // If this was inherited as ignored, the process's number could be reused.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t Process = pipe(Ends) ? -1 : fork();
  if (Process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != Parent)
      _exit(1);
    // Nothing but the protocol may reach the editor.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    close(Ends[0]);
    raw_fd_ostream OS(Ends[1], /*shouldClose=*/true);
    OS << Work();
    OS.close();
    _exit(0);
  }
  const int Cause = errno;
  close(Ends[1]);
  if (Process > 0)
    return std::make_unique<Background>(Process, Ends[0]);
  close(Ends[0]);
  return createStringError("the analysis could not be started: " +
                           sys::StrError(Cause));
}

Background::~Background() {
  kill(Process, SIGKILL);
  close(Pipe);
  sys::RetryAfterSignal(-1, waitpid, Process, nullptr, 0);
}

bool Background::receive() { return readSome(Pipe, Output); }

} // namespace tensorlife::server
