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

#include "analysis/calls/Callbacks.h"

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
static bool mayBeGuardedLater(const Expansion &Flow, StepId S) {
  for (FrameId F = Flow[S].Frame; F.index() != 0;
       F = Flow[Flow.Frames[F].Caller].Frame) {
    if (switchesAutogradOff(*Flow.Frames[F].F))
      return true;
    if (Flow.startsThread(F))
      break;
  }
  return false;
}

std::vector<FunctionId> unguardedCallbacks(const Context &Ctx) {
  std::vector<FunctionId> Found;
  // A callback's own context would not know that its model is frozen.
  if (Ctx.Grad.freezesAnyModel())
    return Found;
  for (const StepId S : Ctx.stepsUsing(UseKind::Callback)) {
    if (Ctx.Grad.modeAt(S) != Mode::On || mayBeGuardedLater(Ctx.Flow, S))
      continue;
    const Place Target = Ctx.Flow.instruction(S).Args[0] / Code / Pointee;
    for (const CellId Callee : Ctx.Mem.find(Ctx.Flow[S].Frame, Target))
      if (const FunctionId F = Ctx.Mem[Callee].Runs;
          F && Ctx.Flow.P.Functions[F].IsLambda &&
          !Ctx.Flow.P.Functions[F].HasLostCallers)
        Found.push_back(F);
  }
  return Found;
}

} // namespace tensorlife
