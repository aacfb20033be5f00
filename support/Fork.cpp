//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The system calls behind a worker process.
///
//===----------------------------------------------------------------------===//

#include "support/Fork.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/raw_ostream.h"
#include <csignal>
#include <sys/prctl.h>
#include <unistd.h>

using namespace llvm;
using namespace tensorlife;

[[noreturn]] static void serve(function_ref<std::string()> Work, int Pipe,
                               pid_t Parent) {
  // Nobody wants the result once the parent was killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != Parent)
    _exit(1);
  raw_fd_ostream OS(Pipe, /*shouldClose=*/false);
  OS << Work();
  OS.flush();
  _exit(OS.has_error());
}

Expected<Fork> tensorlife::forkWork(function_ref<std::string()> Work) {
  // If this was inherited as ignored, the copy's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  // The copy must not print what is still in the buffer.
  outs().flush();
  int Ends[2] = {-1, -1};
  const pid_t Parent = getpid();
  const pid_t Process = pipe(Ends) ? -1 : fork();
  if (Process == 0) {
    close(Ends[0]);
    serve(Work, Ends[1], Parent);
  }
  const int Cause = errno;
  close(Ends[1]);
  if (Process > 0)
    return Fork{Process, Ends[0]};
  close(Ends[0]);
  return createStringError("could not be started (" +
                           Twine(sys::StrError(Cause)) + ")");
}

bool tensorlife::readSome(int From, std::string &To) {
  char Block[1 << 16];
  const ssize_t Size =
      sys::RetryAfterSignal(-1, read, From, +Block, sizeof(Block));
  if (Size > 0)
    To.append(Block, Size);
  return Size > 0;
}
