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
#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <poll.h>
#include <sstream>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;

constexpr std::chrono::seconds Patience(5);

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

/// Returns a signal, or one with the number zero after input or the timeout.
static signalfd_siginfo awaitSignal(int Signals, const ChildWatch &Watch,
                                    int Milliseconds) {
  pollfd Sources[] = {{Signals, POLLIN, 0}, {Watch.Input, POLLIN, 0}};
  poll(Sources, std::size(Sources), Milliseconds);
  Watch.OnInput();
  signalfd_siginfo Info;
  return read(Signals, &Info, sizeof(Info)) > 0 ? Info : signalfd_siginfo();
}

static int relaySignals(pid_t Child, int Signals, const ChildWatch &Watch) {
  for (;;) {
    int Status = 0;
    for (pid_t Ended; (Ended = waitpid(-1, &Status, WNOHANG)) != 0;)
      if (Ended == Child || Ended < 0)
        return Status;
    signalfd_siginfo Info = awaitSignal(Signals, Watch, -1);
    int Signal = Info.ssi_signo;
    // What the terminal sends reaches the whole group, the child included.
    bool FromTerminal = Info.ssi_code == SI_KERNEL &&
                        !(Signal == SIGHUP && getsid(0) == getpid());
    if (Signal && Signal != SIGCHLD && !FromTerminal &&
        pid_t(Info.ssi_pid) != Child)
      kill(Child, Signal);
  }
}

/// This process's children, which include the orphans of their descendants.
static std::vector<Straggler> findChildren() {
  pid_t Ended;
  do
    Ended = waitpid(-1, nullptr, WNOHANG);
  while (Ended > 0);
  std::vector<Straggler> Children;
  if (Ended < 0)
    return Children;
  std::error_code Failure;
  for (fs::directory_iterator Entry("/proc", Failure), End;
       !Failure && Entry != End; Entry.increment(Failure)) {
    // It reads "PID (NAME) STATE PARENT ...", and a name may hold anything.
    std::string Line;
    std::getline(std::ifstream(Entry->path() / "stat"), Line, '\0');
    size_t Open = Line.find('('), Close = Line.rfind(") ");
    if (Close == std::string::npos)
      continue;
    int Pid = 0, Parent = 0;
    char State;
    std::istringstream(Line) >> Pid;
    std::istringstream(Line.substr(Close + 1)) >> State >> Parent;
    if (Parent == getpid())
      Children.push_back({Pid, Line.substr(Open + 1, Close - Open - 1)});
  }
  return Children;
}

/// Helpers, such as multiprocessing's resource tracker, end only once they see
/// that the program has. A signal ends the wait.
static std::vector<Straggler>
awaitStragglers(const std::vector<Straggler> &Unrelated, int Signals,
                const ChildWatch &Watch) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point Deadline = Clock::now() + Patience;
  for (bool IsInterrupted = false;;) {
    std::vector<Straggler> Left;
    for (Straggler &Each : findChildren())
      if (!Watch.MayStay(Each.Name) &&
          !anyOf(Unrelated, [&](auto &Old) { return Old.Pid == Each.Pid; }))
        Left.push_back(std::move(Each));
    if (Left.empty() || IsInterrupted || Clock::now() >= Deadline)
      return Left;
    int Signal = awaitSignal(Signals, Watch, /*Milliseconds=*/100).ssi_signo;
    IsInterrupted = Signal && Signal != SIGCHLD && Signal != SIGWINCH;
  }
}

ChildEnd trace::runChild(const std::vector<std::string> &Words,
                         const ChildWatch &Watch) {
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
  // A shell that became this process may have left it children, as for 2>
  // >(tee).
  std::vector<Straggler> Unrelated = findChildren();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  int Pending = signalfd(-1, &Signals, SFD_CLOEXEC | SFD_NONBLOCK);

  pid_t Parent = getpid(), Child = Pending < 0 ? -1 : fork();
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
    End.Status = relaySignals(Child, Pending, Watch);
    End.Stragglers = awaitStragglers(Unrelated, Pending, Watch);
    Watch.OnInput();
  }
  close(Pending);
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
