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

#include "analysis/Pairing.h"

using namespace llvm;

namespace tensorlife {

Pairing::Pairing(const Context &C, StepId Start, ArrayRef<StepId> Undoers)
    : C(C), Settled(Undoers.begin(), Undoers.end()) {
  C.forEachStatementAround(Start, [&](FrameId, const Statement &Around) {
    AroundStart.insert(&Around);
    append_range(Conditions, Around.Tested);
  });

  for (const StepId Undoer : Undoers) {
    for (StepId S = Undoer; S; S = C.E.Frames[C.E[S].Frame].Caller)
      ByDestructor |=
          C.E.function(S).IsDestructor && !C.E.liftTo(Start, C.E[S].Frame);
    // `if (owns) free(p);` and `if (wasEnabled) enable();`
    C.forEachStatementAround(Undoer, [&](FrameId F, const Statement &Around) {
      if (Around.TestsFlag && !AroundStart.contains(&Around))
        Settled.insert(C.boundaryAt(F, Around.Text.Begin));
    });
  }
}

bool Pairing::isSettledAt(StepId S) const {
  if (Settled.contains(S))
    return true;
  const Statement *Here = C.statementOf(S);
  return C.E.instruction(S).Kind == Opcode::Boundary &&
         !AroundStart.contains(Here) &&
         any_of(Here->Tested,
                [&](StringRef Name) { return is_contained(Conditions, Name); });
}

} // namespace tensorlife
