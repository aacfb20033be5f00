//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Notices when a module is unloaded, and when a process ends without exit().
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Hook.h"
#include "runtime/shim/Session.h"
#include <sys/syscall.h>
#include <unistd.h>

using namespace tensorlife::shim;

TENSORLIFE_HOOK int hookedDlclose(void *Handle) __asm__("dlclose");
TENSORLIFE_HOOK void hookedExit(int Status) __asm__("_exit");

static std::atomic<void (*)(int)> RealExit;

/// A child of vfork may call _exit, and must not enter the loader.
[[gnu::constructor]] static void findExit() {
  RealExit = hidden<void(int)>("_exit");
}

int hookedDlclose(void *Handle) {
  int Result = hidden<int(void *)>("dlclose")(Handle);
  if (noticeUnloads())
    forgetFrameRules();
  return Result;
}

/// Each data-loader worker ends here, and has to give its trace's space back.
void hookedExit(int Status) {
  finishTrace(tensorlife::format::State::Quit);
  if (auto *Real = RealExit.load())
    Real(Status);
  syscall(SYS_exit_group, Status);
}
