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

/// Whether \p Inner comes first in its arm of a branch in \p F.
static bool startsArm(const Function &F, const Statement &Inner) {
  // Statements are in the order of their text.
  const Statement &Previous = *std::prev(&Inner);
  return Inner.NeedsBraces || &Previous == &F.Statements[Inner.Parent] ||
         !Inner.Block.contains(Previous.Text.Begin);
}

Pairing::Pairing(const Context &Ctx, StepId Start, ArrayRef<StepId> Undoers)
    : Ctx(Ctx), Settled(Undoers.begin(), Undoers.end()), Deciding(Ctx.Flow) {
  bool IsConditional = false;
  Ctx.forEachStatementAround(Start, [&](FrameId F, const Statement &Around) {
    IsConditional |= Around.Runs != Condition::Always;
    AroundStart.insert(&Around);
    Deciding.add(F, Around);
  });

  for (const StepId Undoer : Undoers) {
    for (StepId S = Undoer; S; S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller)
      ByDestructor |= Ctx.Flow.function(S).IsDestructor &&
                      !Ctx.Flow.liftTo(Start, Ctx.Flow[S].Frame);
    // `if (wasEnabled) enable();`. Where the allocation has a condition, one
    // that is only there for the free says whether that held.
    const bool Frees =
        IsConditional && Ctx.Flow.instruction(Undoer).isUse(UseKind::Free);
    const Statement *Inner = nullptr;
    Ctx.forEachStatementAround(Undoer, [&](FrameId F, const Statement &Around) {
      const bool GuardsFree = Frees && Around.Kind == Statement::Branch &&
                              Inner && Inner->Kind == Statement::Expression &&
                              Inner->Parent && !Around.TestsStatus &&
                              startsArm(*Ctx.Flow.Frames[F].F, *Inner);
      if ((Around.TestsFlag || GuardsFree) && !AroundStart.contains(&Around))
        Settled.insert(Ctx.boundaryAt(F, Around.Text.Begin));
      Inner = &Around;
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
