//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Forks a process per task, and reads its result from a pipe.
///
//===----------------------------------------------------------------------===//

#include "support/Workers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/raw_ostream.h"
#include <csignal>
#include <cstring>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace tensorlife;

void Workers::add(Work Run, Completion Done) {
  Waiting.push_back({std::move(Run), std::move(Done)});
}

void Workers::addFirst(Work Run, Completion Done) {
  Waiting.push_front({std::move(Run), std::move(Done)});
}

[[noreturn]] static void serve(Workers::Work &Run, int Pipe, pid_t Parent) {
  // Nobody wants the result once the parent was killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != Parent)
    _exit(1);
  raw_fd_ostream OS(Pipe, /*shouldClose=*/false);
  OS << Run();
  OS.flush();
  _exit(OS.has_error());
}

void Workers::start(Task Next) {
  // The copy must not print what is still in the buffer.
  outs().flush();
  int Ends[2] = {-1, -1};
  const pid_t Parent = getpid();
  const pid_t Id = pipe(Ends) ? -1 : fork();
  if (Id == 0) {
    close(Ends[0]);
    serve(Next.Run, Ends[1], Parent);
  }
  const int Cause = errno;
  close(Ends[1]);
  if (Id > 0) {
    Running.push_back({std::move(Next.Done), Id, Ends[0], Clock::now(), {}});
    return;
  }
  close(Ends[0]);
  Next.Done(createStringError("could not be started (" +
                              Twine(sys::StrError(Cause)) + ")"));
}

Expected<std::string> Workers::reap(Process &Worker, bool IsOverdue) {
  if (IsOverdue)
    kill(Worker.Id, SIGKILL);
  close(Worker.Pipe);
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Worker.Id, &Status, 0);
  if (IsOverdue)
    return createStringError("took more than " + Twine(Timeout.count()) +
                             " s (--timeout)");
  if (WIFSIGNALED(Status))
    return createStringError("crashed (" + Twine(strsignal(WTERMSIG(Status))) +
                             ")");
  if (WEXITSTATUS(Status))
    return createStringError("crashed (exit status " +
                             Twine(WEXITSTATUS(Status)) + ")");
  return std::move(Worker.Output);
}

/// Appends what \p Pipe holds to \p Output. Returns false at its end.
static bool drain(int Pipe, std::string &Output) {
  char Block[1 << 16];
  const ssize_t Size =
      sys::RetryAfterSignal(-1, read, Pipe, +Block, sizeof(Block));
  if (Size > 0)
    Output.append(Block, Size);
  return Size > 0;
}

void Workers::receive() {
  std::vector<pollfd> Pipes;
  for (const Process &Worker : Running)
    Pipes.push_back({Worker.Pipe, POLLIN, 0});
  constexpr int TickInMilliseconds = 200;
  poll(Pipes.data(), Pipes.size(), TickInMilliseconds);

  auto Worker = Running.begin();
  for (const pollfd &Pipe : Pipes) {
    const bool HasEnded = Pipe.revents && !drain(Pipe.fd, Worker->Output);
    const bool IsOverdue = !Pipe.revents && Timeout.count() &&
                           Clock::now() - Worker->Started > Timeout;
    if (!HasEnded && !IsOverdue) {
      ++Worker;
      continue;
    }
    Worker->Done(reap(*Worker, IsOverdue));
    Worker = Running.erase(Worker);
  }
}

void Workers::run() {
  // If this was inherited as ignored, the workers' statuses would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  while (!Waiting.empty() || !Running.empty()) {
    if (Waiting.empty() || Running.size() >= Count) {
      receive();
      continue;
    }
    Task Next = std::move(Waiting.front());
    Waiting.pop_front();
    start(std::move(Next));
  }
}
