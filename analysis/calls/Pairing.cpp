//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the branches whose condition ties them to the start of a pair.
///
//===----------------------------------------------------------------------===//

#include "analysis/calls/Pairing.h"

using namespace llvm;

namespace tensorlife {

Pairing::Pairing(const Context &Ctx, StepId Start, ArrayRef<StepId> Undoers)
    : Ctx(Ctx), Settled(Undoers.begin(), Undoers.end()), Deciding(Ctx.Flow) {
  Ctx.forEachStatementAround(Start, [&](FrameId F, const Statement &Around) {
    AroundStart.insert(&Around);
    Deciding.add(F, Around);
  });

  for (const StepId Undoer : Undoers) {
    for (StepId S = Undoer; S; S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller)
      ByDestructor |= Ctx.Flow.function(S).IsDestructor &&
                      !Ctx.Flow.liftTo(Start, Ctx.Flow[S].Frame);
    // `if (owns) free(p);` and `if (wasEnabled) enable();`
    Ctx.forEachStatementAround(Undoer, [&](FrameId F, const Statement &Around) {
      if (Around.TestsFlag && !AroundStart.contains(&Around))
        Settled.insert(Ctx.boundaryAt(F, Around.Text.Begin));
    });
  }
}

bool Pairing::isSettledAt(StepId S) const {
  if (Settled.contains(S))
    return true;
  const Statement *Here = Ctx.statementOf(S);
  if (Ctx.Flow.instruction(S).Kind != Opcode::Boundary ||
      AroundStart.contains(Here))
    return false;
  Conditions Own(Ctx.Flow);
  Own.add(Ctx.Flow[S].Frame, *Here);
  return Own.overlaps(Deciding);
}

} // namespace tensorlife
