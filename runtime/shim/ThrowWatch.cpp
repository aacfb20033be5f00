//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Gives one function a personality routine of its own. The unwinder calls it
/// when no inner frame has a handler.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/ThrowWatch.h"
#include <unwind.h>

namespace {
struct Watch {
  void (*OnThrow)(void *);
  void *Context;
  Watch *Outer;
};
} // namespace

[[gnu::tls_model("initial-exec")]] static thread_local Watch *Innermost;

extern "C" [[gnu::used]] _Unwind_Reason_Code
tensorlifePersonality(int, _Unwind_Action Actions, _Unwind_Exception_Class,
                      _Unwind_Exception *, _Unwind_Context *) {
  if (Watch *Passed = Innermost; Passed && (Actions & _UA_SEARCH_PHASE)) {
    Innermost = Passed->Outer;
    Passed->OnThrow(Passed->Context);
  }
  return _URC_CONTINUE_UNWIND;
}

[[gnu::noinline]] void tensorlife::shim::callWatched(void (*Body)(void *),
                                                     void (*OnThrow)(void *),
                                                     void *Context) {
  // 0x1b is DW_EH_PE_pcrel | DW_EH_PE_sdata4.
  __asm__(".cfi_personality 0x1b, tensorlifePersonality");
  Watch This = {OnThrow, Context, Innermost};
  Innermost = &This;
  Body(Context);
  Innermost = This.Outer;
}
