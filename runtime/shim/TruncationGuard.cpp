//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Handles SIGBUS inside the trace, and hands any other back to the program.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/TruncationGuard.h"
#include "runtime/shim/Containers.h"
#include <csignal>

using namespace tensorlife::format;
using namespace tensorlife::shim;

static std::atomic<Header *> Guarded;
static Identity Layout;
static struct sigaction Previous;

static void onBusError(int Signal, siginfo_t *Info, void *) {
  Header *Trace = Guarded;
  uint64_t Bytes = Layout.Events.Offset + Layout.Events.Bytes;
  bool IsFault = Info->si_code > 0;
  if (IsFault && Trace && addressOf(Info->si_addr) - addressOf(Trace) < Bytes &&
      mmap(Trace, Bytes, PROT_READ | PROT_WRITE,
           MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
    Trace->Id = Layout;
    return;
  }
  // A fault comes again by itself.
  sigaction(Signal, &Previous, nullptr);
  if (!IsFault)
    raise(Signal);
}

void tensorlife::shim::guardAgainstTruncation(Header *Trace) {
  Guarded = Trace;
  if (!Trace)
    return;
  Layout = Trace->Id;
  struct sigaction Ours = {}, Old;
  Ours.sa_sigaction = onBusError;
  Ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  // A forked child has inherited the handler.
  if (sigaction(SIGBUS, &Ours, &Old) == 0 && Old.sa_sigaction != onBusError)
    Previous = Old;
}
