//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Searches a binary's globals for blocks, just before its runtime shuts down.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/CudaLateFrees.h"
#include "runtime/shim/Session.h"
#include <cxxabi.h>
#include <utility>

using namespace tensorlife::shim;

static void keepBlocksOfGlobals(void *Code) {
  std::optional<LoadedModule> Binary = moduleAt(addressOf(Code));
  Session Open(Session::ExistingTrace);
  if (!Binary || !Open)
    return;
  constexpr uintptr_t Word = sizeof(uintptr_t);
  AddressRange Globals = Binary->globals();
  for (uintptr_t At = (Globals.Begin + Word - 1) / Word * Word;
       At + Word <= Globals.End; At += Word) {
    uintptr_t Address = *pointerAt<uintptr_t>(At);
    if (const Block *Held = Address ? Open->Live.find(Address) : nullptr;
        Held && Held->FromRuntime)
      Open->keep(Address);
  }
}

void cuda::excuseLateFrees(void *Code) {
  bool IsNew = false;
  if (Session Open{Session::ExistingTrace})
    if (bool *Known = Open->StaticRuntimes.insert(addressOf(Code)))
      IsNew = !std::exchange(*Known, true);
  // The runtime has registered its own handler by now, so this one runs first.
  if (IsNew)
    abi::__cxa_atexit(keepBlocksOfGlobals, Code, nullptr);
}
