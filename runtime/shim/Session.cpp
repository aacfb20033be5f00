//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Starts and ends each process's trace.
///
/// A trace starts at the first allocation, so the shells and compilers that a
/// program runs leave none.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Session.h"
#include "runtime/Settings.h"
#include "runtime/shim/PythonAgent.h"
#include "runtime/shim/ThreadState.h"
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
#include <utility>

using namespace tensorlife;
using namespace tensorlife::shim;

namespace {
enum class Phase { Unconfigured, Off, Waiting, Recording };
} // namespace

static Recorder TheRecorder;
static pthread_mutex_t Lock = PTHREAD_MUTEX_INITIALIZER;
static std::atomic<Phase> Current;
static char Target[PATH_MAX];
static uint64_t TraceBytes = format::DefaultTraceBytes;
static pid_t Owner, ForkedFrom;

static void prepareFork() {
  // A signal handler that interrupted the recorder holds the lock already.
  if (ThisThread.Recording)
    return;
  pthread_mutex_lock(&Lock);
  lockLoaderForFork();
}

static void resumeParent() {
  if (ThisThread.Recording)
    return;
  unlockLoaderAfterFork();
  pthread_mutex_unlock(&Lock);
}

/// The child's trace holds only what the child allocates.
static void startChild() {
  if (ThisThread.Recording) {
    Current = Phase::Off;
    return;
  }
  TheRecorder.clear();
  python::resetAccessAfterFork();
  ForkedFrom = std::exchange(Owner, getpid());
  Current = Phase::Waiting;
  resumeParent();
}

static Phase readEnvironment() {
  const char *Path = getenv(TraceVariable);
  if (!Path || !*Path)
    return Phase::Off;
  if (const char *Size = getenv(TraceSizeVariable)) {
    std::optional<uint64_t> Bytes = parseSize(Size);
    if (Bytes && *Bytes >= format::MinTraceBytes)
      TraceBytes = *Bytes;
    else
      dprintf(STDERR_FILENO,
              "tensorlife: warning: ignoring %s='%s'; give a size of 1MiB or "
              "more\n",
              TraceSizeVariable, Size);
  }
  // The program may change its folder before it allocates.
  size_t Length = 0;
  if (*Path != '/' && getcwd(Target, sizeof(Target) - 1)) {
    Length = std::string_view(Target).size();
    Target[Length++] = '/';
  }
  snprintf(Target + Length, sizeof(Target) - Length, "%s", Path);
  return Phase::Waiting;
}

/// Other libraries' constructors run before this one, and may allocate.
[[gnu::constructor]] static void configure() {
  pthread_mutex_lock(&Lock);
  bool First = Current == Phase::Unconfigured;
  if (First) {
    Owner = getpid();
    Current = readEnvironment();
  }
  pthread_mutex_unlock(&Lock);
  if (!First || Current == Phase::Off)
    return;
  pthread_atfork(prepareFork, resumeParent, startChild);
  // Unlike an atexit handler, this runs after all libraries' destructors.
  on_exit([](int, void *) { finishTrace(format::State::Exited); }, nullptr);
}

static format::StringId recordCommandLine() {
  char Text[1024];
  int File = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return 0;
  ssize_t Size = read(File, Text, sizeof(Text));
  close(File);
  return Size > 0 ? TheRecorder.Names.string({Text, size_t(Size)}) : 0;
}

static void startTrace() {
  // Opening a file may cancel the thread, which would leave the lock held.
  int Cancellation;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &Cancellation);
  bool Created = TheRecorder.File.create(Target, TraceBytes, ForkedFrom);
  if (Created)
    TheRecorder.File.header().Done.CommandLine = recordCommandLine();
  Current = Created ? Phase::Recording : Phase::Off;
  pthread_setcancelstate(Cancellation, &Cancellation);
}

bool tensorlife::shim::isSwitchedOn() {
  if (Current == Phase::Unconfigured)
    configure();
  return Current != Phase::Off;
}

void tensorlife::shim::finishTrace(format::State Ending) {
  if (getpid() != Owner)
    return;
  if (Session Open{Session::ExistingTrace}) {
    Open->File.finish(Ending);
    Current = Phase::Off;
  }
}

Session::Session(Need Needed) : SavedErrno(errno) {
  if (ThisThread.Recording ||
      (Needed == ExistingTrace ? Current != Phase::Recording : !isSwitchedOn()))
    return;
  Entered = ThisThread.Recording = true;
  if (Needed == StackAndTrace && stack().Native.SawNewCode &&
      python::discover())
    Stack.emplace();

  pthread_mutex_lock(&Lock);
  if (Current == Phase::Waiting)
    startTrace();
  Locked = Current == Phase::Recording;
  if (!Locked)
    pthread_mutex_unlock(&Lock);
  else if (Stack && !Stack->Interpreter && python::isUnknownVersion())
    TheRecorder.File.setFlag(format::UnknownPython);
}

Session::~Session() {
  if (Locked) {
    bool InPython = Stack && Stack->Python.Depth;
    bool Search = InPython && std::exchange(TheRecorder.SearchIsDue, false);
    pthread_mutex_unlock(&Lock);
    if (InPython)
      python::wakeAgent(Search);
  }
  if (Entered)
    ThisThread.Recording = false;
  errno = SavedErrno;
}

Recorder *Session::operator->() const { return &TheRecorder; }

const CallStack &Session::stack() { return Stack ? *Stack : Stack.emplace(); }
