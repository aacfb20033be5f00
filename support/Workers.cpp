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
#include "support/Fork.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Errno.h"
#include <csignal>
#include <cstring>
#include <poll.h>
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

void Workers::start(Task Next) {
  if (Expected<Fork> Started = forkWork(Next.Run))
    Running.push_back({std::move(Next.Done), Started->Process, Started->Pipe,
                       Clock::now(), /*Output=*/""});
  else
    Next.Done(Started.takeError());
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

void Workers::receive() {
  std::vector<pollfd> Pipes;
  for (const Process &Worker : Running)
    Pipes.push_back({Worker.Pipe, POLLIN, 0});
  constexpr int TickInMilliseconds = 200;
  poll(Pipes.data(), Pipes.size(), TickInMilliseconds);

  auto Worker = Running.begin();
  for (const pollfd &Pipe : Pipes) {
    const bool HasEnded = Pipe.revents && !readSome(Pipe.fd, Worker->Output);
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
