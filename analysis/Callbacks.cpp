//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Rules out a guard around the library's event loop.
///
//===----------------------------------------------------------------------===//

#include "analysis/Callbacks.h"

using namespace llvm;

namespace tensorlife {

static bool switchesAutogradOff(const Function &F) {
  return any_of(F.Blocks, [](const Block &B) {
    return any_of(B.Instructions, [](const Instruction &I) {
      return (I.Kind == Opcode::EnterGuard || I.Kind == Opcode::SetMode) &&
             I.Sets == Switch::Autograd && I.To != Mode::On;
    });
  });
}

/// A function that is running at \p S may go on to enter the library under a
/// guard.
static bool mayBeGuardedLater(const Expansion &E, StepId S) {
  for (FrameId F = E[S].Frame; F.index() != 0;
       F = E[E.Frames[F].Caller].Frame) {
    if (switchesAutogradOff(*E.Frames[F].F))
      return true;
    if (E.startsThread(F))
      break;
  }
  return false;
}

std::vector<FunctionId> unguardedCallbacks(const Context &C) {
  std::vector<FunctionId> Found;
  // A callback's own context would not know that its model is frozen.
  if (C.Grad.freezesAnyModel())
    return Found;
  for (const StepId S : C.stepsUsing(UseKind::Callback)) {
    if (C.Grad.modeAt(S) != Mode::On || mayBeGuardedLater(C.E, S))
      continue;
    const Place Target = C.E.instruction(S).Args[0] / Code / Pointee;
    for (const CellId Callee : C.M.find(C.E[S].Frame, Target))
      if (const FunctionId F = C.M[Callee].Runs;
          F && C.E.P.Functions[F].IsLambda &&
          !C.E.P.Functions[F].HasLostCallers)
        Found.push_back(F);
  }
  return Found;
}

} // namespace tensorlife
