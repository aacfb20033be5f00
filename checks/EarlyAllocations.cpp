//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds assignments whose new value is allocated while the old one is held.
///
//===----------------------------------------------------------------------===//

#include "analysis/Replacement.h"
#include "checks/Checks.h"
#include "checks/Fixes.h"
#include "repair/Conditions.h"

using namespace llvm;

namespace tensorlife {

/// The release runs in every context of the assignment.
static Proof proveEverywhere(const Contexts &All, const Replacement &R) {
  Proof Result = proveReleaseBeforeAssignment(R.C, R.Assignment);
  for (const auto &[C, S] : All.storesAt(R.C.locationOf(R.Assignment)))
    if (C->E.instruction(S).Target && (C != &R.C || S != R.Assignment))
      Result.addAsDoubt(proveReleaseBeforeAssignment(*C, S));
  return Result;
}

static Finding describe(const Replacement &R, ValueId Old,
                        const Proof &Safety) {
  const Context &C = R.C;
  const Name &Spelled = spellingOf(C, R.Assignment);
  const std::string Holder = quoted(
      Spelled.Text.empty() ? C.M.nameOf(R.Target) : StringRef(Spelled.Text),
      "the target");
  Finding F;
  F.At = C.locationOf(R.Assignment);
  F.Message = Holder +
              " holds its old value until this assignment, so the old and "
              "the new one are both allocated at the peak";
  F.Stores = {F.At};
  F.Allocations = {C.locationOf(R.Allocation)};
  F.Cure = Remedy::FreeFirst;
  F.note(C.locationOf(Old),
         C.locationOf(Old) == F.At
             ? "the old value is from the last time that this line ran"
             : "the old value is stored here");
  F.note(F.Allocations[0],
         "the new value is allocated here, and needs none of the old "
         "one's data");
  const Location Start = C.locationOf(R.Boundary);
  if (R.dependence() == Dependence::Metadata)
    F.note(Start,
           "read what is needed of the old value's shape first, then release " +
               Holder);
  else if (R.isOneStatement() && C.M[R.Target].Kind != Cell::Temporary)
    F.repair(Start, "release " + Holder + " first",
             insertBefore(C.E.P, *C.statementOf(R.Boundary), Spelled.Release),
             Safety);
  else
    F.note(Start, "release " + Holder + " before this statement");
  return F;
}

void findEarlyAllocations(const Contexts &All, Findings &Found) {
  for (const Context &C : All.suspects())
    for (const StepId S : C.Order)
      for (const Replacement &R : replacementsAt(C, S)) {
        if (!R.showsLargeSize() || R.isBatch() ||
            R.dependence() == Dependence::Data ||
            (C.M[R.Target].Escaped && !R.isOneStatement()))
          continue;
        if (const ValueId Old = R.heldValue()) {
          const Proof Safety =
              R.isOneStatement() && R.dependence() == Dependence::None
                  ? proveEverywhere(All, R)
                  : Proof();
          if (!Safety.isRefuted())
            Found.push_back(describe(R, Old, Safety));
          break;
        }
      }
}

} // namespace tensorlife
