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
#include "runtime/shim/Configuration.h"
#include "runtime/shim/OperatorHooks.h"
#include "runtime/shim/PythonAgent.h"
#include "runtime/shim/ThreadState.h"
#include "runtime/shim/TruncationGuard.h"
#include <cerrno>
#include <cstdlib>
#include <pthread.h>
#include <unistd.h>
#include <utility>

using namespace tensorlife;
using namespace tensorlife::shim;

namespace {
enum class Phase { Unconfigured, Off, Paused, Waiting, Recording };
} // namespace

static Recorder TheRecorder;
static pthread_mutex_t Lock = PTHREAD_MUTEX_INITIALIZER;
static std::atomic<Phase> Current;
static pid_t Owner, ForkedFrom;

static void prepareFork() {
  // A signal handler that interrupted the recorder holds the lock already.
  if (ThisThread.Recording)
    return;
  pthread_mutex_lock(&Lock);
  if (Current == Phase::Recording)
    TheRecorder.prepareFork();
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
  guardAgainstTruncation(nullptr);
  TheRecorder.clear();
  python::resetAccessAfterFork();
  ForkedFrom = std::exchange(Owner, getpid());
  if (Current != Phase::Paused)
    Current = Phase::Waiting;
  resumeParent();
}

/// Other libraries' constructors run before this one, and may allocate.
[[gnu::constructor]] static void configure() {
  pthread_mutex_lock(&Lock);
  bool First = Current == Phase::Unconfigured;
  if (First) {
    Owner = getpid();
    Current = readConfiguration() ? Phase::Waiting : Phase::Off;
  }
  pthread_mutex_unlock(&Lock);
  if (!First || Current == Phase::Off)
    return;
  pthread_atfork(prepareFork, resumeParent, startChild);
  // Unlike an atexit handler, this runs after all libraries' destructors.
  on_exit([](int, void *) { finishTrace(format::State::Exited); }, nullptr);
}

static void startTrace() {
  // Opening a file may cancel the thread, which would leave the lock held.
  int Cancellation;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &Cancellation);
  const Configuration &Asked = configuration();
  TraceFile &File = TheRecorder.File;
  bool Created =
      File.create(Asked.Target, Asked.TraceBytes, ForkedFrom, Asked.Run);
  if (Created) {
    guardAgainstTruncation(&File.header());
    File.header().Done.CommandLine =
        TheRecorder.Names.string(Asked.CommandLine);
    if (Asked.RecordsArguments)
      File.setFlag(format::HasArguments);
  }
  tellRun(RunNote::Trace, File.path());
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

void tensorlife::shim::switchTrace(const char *Target) {
  if (ThisThread.Recording || (!isSwitchedOn() && !*configuration().Target))
    return;
  ThisThread.Recording = true;
  pthread_mutex_lock(&Lock);
  if (Current == Phase::Recording)
    TheRecorder.finishEarly();
  guardAgainstTruncation(nullptr);
  TheRecorder.clear();
  if (Target)
    setTarget(Target);
  Current = Target ? Phase::Waiting : Phase::Paused;
  pthread_mutex_unlock(&Lock);
  watchOperators(false);
  ThisThread.Recording = false;
}

Session::Session(Need Needed) : SavedErrno(errno) {
  if (ThisThread.Recording || Current == Phase::Paused ||
      (Needed == ExistingTrace ? Current != Phase::Recording : !isSwitchedOn()))
    return;
  Entered = ThisThread.Recording = true;
  bool HasRoom = Stack.reserve();
  if (HasRoom && Needed == StackAndTrace && stack().Native.SawNewCode &&
      python::discover())
    Stack.take();

  pthread_mutex_lock(&Lock);
  if (Current == Phase::Waiting)
    startTrace();
  if (Current == Phase::Recording && !HasRoom)
    TheRecorder.File.setFlag(format::LostBlocks);
  Locked = Current == Phase::Recording && HasRoom;
  if (!Locked)
    pthread_mutex_unlock(&Lock);
  else if (Stack && !Stack->Interpreter && python::isUnknownVersion())
    TheRecorder.File.setFlag(format::UnknownPython);
}

Session::~Session() {
  if (Locked) {
    bool InPython = Stack && Stack->Python.Depth;
    Urgency Search = InPython ? TheRecorder.Searches.takeDue() : Urgency::None;
    bool Watch = TheRecorder.Uses.isOpen();
    pthread_mutex_unlock(&Lock);
    watchOperators(Watch);
    if (InPython)
      python::wakeAgent(Search);
  }
  if (Entered)
    ThisThread.Recording = false;
  errno = SavedErrno;
}

Recorder *Session::operator->() const { return &TheRecorder; }

const CallStack &Session::stack() { return Stack ? *Stack : Stack.take(); }
