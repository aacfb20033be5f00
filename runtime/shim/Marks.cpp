//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The entry points behind tensorlife/marks.h and the Python package.
///
//===----------------------------------------------------------------------===//

#include "tensorlife/marks.h"
#include "runtime/shim/Hook.h"
#include "runtime/shim/Session.h"
#include "runtime/shim/ThreadState.h"

using namespace tensorlife::shim;

static void beginScope(const char *Name) {
  static std::atomic<uint32_t> Serials;
  if (uint32_t Depth = ThisThread.ScopeDepth++; Depth < ThreadState::MaxScopes)
    ThisThread.Scopes[Depth] = {Name, Serials++ % UINT32_MAX + 1};
}

static void endScope() {
  if (!ThisThread.ScopeDepth)
    return;
  if (--ThisThread.ScopeDepth >= ThreadState::MaxScopes)
    return;
  const OpenScope &Ended = ThisThread.Scopes[ThisThread.ScopeDepth];
  if (Session Open{Session::ExistingTrace})
    Open->endScope(Ended.Serial, Ended.Name);
}

/// An end without a beginning is ignored.
static void leave(uint32_t &Depth) { Depth -= Depth != 0; }

TENSORLIFE_HOOK void mark(int Kind,
                          const void *Argument) __asm__("tensorlife_mark_v1");

/// Serves the pytest plugin, which gives each test a trace of its own.
TENSORLIFE_HOOK void
recordInto(const char *Target) __asm__("tensorlife_record_into_v1");

void recordInto(const char *Target) { switchTrace(Target); }

void mark(int Kind, const void *Argument) {
  switch (Kind) {
  case TENSORLIFE_MARK_STEP:
    if (Session Open{Session::ExistingTrace})
      Open->markStep();
    return;
  case TENSORLIFE_MARK_SCOPE_BEGIN:
    return beginScope(static_cast<const char *>(Argument));
  case TENSORLIFE_MARK_SCOPE_END:
    return endScope();
  case TENSORLIFE_MARK_KEEP:
    if (Session Open{Session::ExistingTrace})
      Open->keep(addressOf(Argument));
    return;
  case TENSORLIFE_MARK_KEEP_BEGIN:
    ++ThisThread.KeepDepth;
    return;
  case TENSORLIFE_MARK_KEEP_END:
    return leave(ThisThread.KeepDepth);
  default:
    return;
  }
}
