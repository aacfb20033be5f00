//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What must be shown of one run of each kind of edit. Whatever the analysis
/// did not follow fails the condition that it bears on.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPAIR_CONDITIONS_H
#define TENSORLIFE_REPAIR_CONDITIONS_H

#include "analysis/lifetimes/Replacement.h"
#include "analysis/memory/Aliases.h"
#include "repair/Proof.h"
#include "llvm/ADT/MapVector.h"

namespace tensorlife {

// Release.cpp

/// Emptying \p Container, spelled \p N, before \p Boundary. Its liveness is the
/// check's to show.
Proof proveRelease(const Context &Ctx, StepId Boundary, const Name &N,
                   CellId Container);

/// Emptying the target of \p Assignment before its statement.
Proof proveReleaseBeforeAssignment(const Context &Ctx, StepId Assignment);

/// What any edit needs that empties \p Holder at \p At, or drops an entry of
/// it. The program as written lets go of it where \p LetsGo holds.
Proof proveUnobserved(const Context &Ctx, StepId At, CellId Holder,
                      StepPredicate LetsGo);

// EntryCopy.cpp

/// Dropping the entry of \p Container that \p Store writes when its iteration
/// of
/// \p Loop ends. \p Reference is the step that binds the loop's variable to the
/// entry, if the edit makes that a copy.
Proof proveEntryIsDone(const Context &Ctx, StepId Store, CellId Container,
                       RegionId Loop, StepId Reference);

// Clone.cpp

Proof proveClone(const Context &Ctx, ValueId View);

// Detach.cpp

/// Detaching \p Copy, whose graph nothing differentiates.
Proof proveDetach(const Context &Ctx, ValueId Copy);

// EarlierFree.cpp: each edit frees some memory earlier than the program did.

/// No stream or graph is at work whose order is not followed.
Proof proveOneStream(const Context &Ctx);

/// \p Loan is used only while the variable that it was taken from holds on.
Proof proveLenderOutlasts(const Context &Ctx, ValueId Loan);

/// The operations whose graph may be all that keeps a loan valid.
llvm::MapVector<ValueId, Proof> findGraphsBehindLoans(const Context &Ctx);

/// Whether a call gets one of \p Passed, or an entry of \p Container, by
/// reference, and leaves a pointer to it behind.
bool isKeptByCallee(const Context &Ctx, llvm::ArrayRef<ValueId> Passed);
bool isKeptByCallee(const Context &Ctx, CellId Container);

// OtherBuilds.cpp

/// An edit of \p F that concerns \p Holder is right in the builds and the
/// instantiations that we don't see. \p Suits says whether it is right for
/// another instantiation of the same template.
Proof proveForOtherBuilds(const Context &Ctx, const Function &F, CellId Holder,
                          llvm::function_ref<bool(const Function &)> Suits);

/// No code that this build leaves out of the functions of \p Ctx needs a graph.
Proof proveNoGradientInOtherBuilds(const Context &Ctx);

/// No code that this build leaves out of \p F calls a function with tensors.
Proof proveNoCallInOtherBuilds(const Program &P, const Function &F);

/// For a condition that the step \p S, if there is one, breaks.
inline Proof unless(const Context &Ctx, StepId S, llvm::StringRef Reason) {
  Proof Result;
  if (S)
    Result.doubt(Reason, Ctx.Flow, S);
  return Result;
}

} // namespace tensorlife

#endif // TENSORLIFE_REPAIR_CONDITIONS_H
