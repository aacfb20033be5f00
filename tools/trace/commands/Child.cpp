//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Starts a program, passes signals on to it, and waits.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/Child.h"
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tensorlife;
using namespace tensorlife::trace;

/// Returns only if it fails.
static void becomeProgram(const std::vector<std::string> &Words, pid_t Parent) {
  // SIGKILL cannot be passed on, but it can be followed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != Parent)
    _exit(1);
  std::vector<char *> Arguments;
  Arguments.reserve(Words.size() + 1);
  for (const std::string &Word : Words)
    Arguments.push_back(const_cast<char *>(Word.c_str()));
  Arguments.push_back(nullptr);
  execvp(Arguments[0], Arguments.data());
}

static int relaySignals(pid_t Child, const sigset_t &Signals) {
  int Status = 0;
  while (waitpid(Child, &Status, WNOHANG) == 0) {
    siginfo_t Info;
    int Signal = sigwaitinfo(&Signals, &Info);
    // What the terminal sends reaches the whole group, the child included.
    bool FromTerminal = Signal > 0 && Info.si_code == SI_KERNEL &&
                        !(Signal == SIGHUP && getsid(0) == getpid());
    if (Signal > 0 && Signal != SIGCHLD && !FromTerminal &&
        Info.si_pid != Child)
      kill(Child, Signal);
  }
  return Status;
}

ChildEnd trace::runChild(const std::vector<std::string> &Words) {
  // The pipe closes at the exec, or else carries the reason.
  int Pipe[2];
  if (pipe2(Pipe, O_CLOEXEC) != 0)
    return {0, errno};
  sigset_t Signals, Mask;
  sigemptyset(&Signals);
  for (int Signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                     SIGALRM, SIGABRT, SIGWINCH, SIGCHLD})
    sigaddset(&Signals, Signal);
  sigprocmask(SIG_BLOCK, &Signals, &Mask);
  // While it is ignored, a child leaves no status.
  auto *OnChild = signal(SIGCHLD, SIG_DFL);

  pid_t Parent = getpid(), Child = fork();
  if (Child == 0) {
    signal(SIGCHLD, OnChild);
    sigprocmask(SIG_SETMASK, &Mask, nullptr);
    becomeProgram(Words, Parent);
    int Error = errno;
    _exit(write(Pipe[1], &Error, sizeof(Error)) > 0 ? 0 : 1);
  }

  ChildEnd End = {0, Child < 0 ? errno : 0};
  close(Pipe[1]);
  if (Child > 0) {
    if (read(Pipe[0], &End.StartError, sizeof(End.StartError)) <= 0)
      End.StartError = 0;
    End.Status = relaySignals(Child, Signals);
  }
  close(Pipe[0]);
  // A signal that the child has died of must not end the report too.
  for (timespec Now = {}; sigtimedwait(&Signals, nullptr, &Now) > 0;)
    continue;
  sigprocmask(SIG_SETMASK, &Mask, nullptr);
  return End;
}

void trace::dieBySignal(int Signal) {
  // A core file of this process would replace the program's.
  rlimit NoCore = {0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);
  prctl(PR_SET_DUMPABLE, 0);
  signal(Signal, SIG_DFL);
  raise(Signal);
  _exit(128 + Signal);
}
