//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds a model that goes to the device while the one that it replaces is
/// there.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/LargeValues.h"
#include "analysis/lifetimes/Replacement.h"
#include "analysis/lifetimes/Weights.h"
#include "checks/Checks.h"
#include "repair/Speller.h"
#include "support/Identifiers.h"

using namespace llvm;

namespace tensorlife {

/// The step that moves \p Model to the device, if \p Store's own statement
/// does.
static StepId findMoveFor(const Context &Ctx, ValueId Model, StepId Store) {
  const StepId Made =
      Ctx.Flow.liftTo(Ctx.Values[Model].Step, Ctx.Flow[Store].Frame);
  if (!Made || Ctx.statementOf(Made) != Ctx.statementOf(Store))
    return {};
  for (const CellId Object : Ctx.Mem[Ctx.Values[Model].Cell].Targets)
    for (const StepId S : Ctx.stepsNaming(Object))
      if (Ctx.Flow.instruction(S).isUse(UseKind::MoveModel) &&
          Ctx.precedes(Ctx.Values[Model].Step, S) && Ctx.precedes(S, Store))
        return S;
  return {};
}

/// Whether the branch around \p Store tests something that the store then loads
/// by, as a cache of one model does.
static bool loadsWhatIsTested(const Context &Ctx, StepId Store) {
  const Statement &Own = *Ctx.statementOf(Store);
  if (!Own.Parent || Own.Runs != Condition::Sometimes)
    return false;
  const StringRef Loads = Ctx.Flow.P.text(Own.Text).split('=').second;
  const Function &F = Ctx.Flow.function(Store);
  bool IsNamed = false;
  forEachWord(Loads, [&](StringRef Word) {
    IsNamed |= F.tests(F.Statements[Own.Parent], Word);
  });
  return IsNamed;
}

/// Whether no branch decides on \p Store, in its function or in a caller.
static bool isUnconditional(const Context &Ctx, StepId Store) {
  bool IsSure =
      none_of(Ctx.Flow.function(Store).Statements, [&](const Statement &S) {
        return S.isJump() && S.Text.Begin < Ctx.locationOf(Store);
      });
  Ctx.forEachStatementAround(Store, [&](FrameId, const Statement &Around) {
    IsSure &= Around.Runs == Condition::Always;
  });
  return IsSure;
}

/// Whether the program can be expected to get from \p Old to \p Move. Two
/// conditions may exclude each other, and one may hold only once.
static bool isLikelyPath(const Context &Ctx, StepId Old, StepId Move,
                         StepId Store) {
  const bool Switches = loadsWhatIsTested(Ctx, Store);
  if (Ctx.locationOf(Old) == Ctx.locationOf(Store)
          ? !Switches && !isUnconditional(Ctx, Store)
          : !isUnconditional(Ctx, Old))
    return false;
  return bool(Ctx.findAfter(
      Old, [&](StepId S) { return S == Move; },
      [&](StepId S) {
        return Ctx.Flow.instruction(S).Kind == Opcode::Catch ||
               (Ctx.isReentry(S) && !Switches);
      }));
}

/// The model that the target of \p Store alone holds at \p Move.
static ValueId findOldModel(const Context &Ctx, ArrayRef<ValueId> Models,
                            StepId Store, StepId Move) {
  const CellId Target = Ctx.mentions(Store).Written[0];
  const ValueList Alive = Ctx.aliveBefore(Ctx.boundaryOf(Store));
  for (const ValueId Model : Models) {
    const ValueSet Handles = handlesOf(Ctx, Model);
    ValueList Holders;
    copy_if(Alive, std::back_inserter(Holders),
            [&](ValueId V) { return Handles.contains(V); });
    if (all_of(Holders,
               [&](ValueId V) { return Ctx.Values[V].Cell == Target; }))
      for (const ValueId Old : Holders)
        if (isLikelyPath(Ctx, Ctx.Values[Old].Step, Move, Store))
          return Old;
  }
  return {};
}

static Finding describe(const Context &Ctx, StepId Store, StepId Move,
                        ValueId Old) {
  const Name &Spelled = spellingOf(Ctx, Store);
  const std::string Holder = quoted(Spelled.Text, "the target");
  Finding F;
  F.At = Ctx.locationOf(Store);
  F.Message = Holder + " holds its old model until this assignment, so the old "
                       "and the new one are both on the device";
  F.Stores = {F.At};
  F.Allocations = {Ctx.locationOf(Move)};
  F.Cure = Remedy::FreeFirst;
  F.note(Ctx.locationOf(Old),
         Ctx.locationOf(Old) == F.At
             ? "the old model is from the last time that this line ran"
             : "the old model is stored here");
  F.repair(Ctx.statementOf(Store)->Text.Begin, "release " + Holder + " first",
           insertBefore(Ctx.Flow.P, *Ctx.statementOf(Store), Spelled.Release),
           "the old model would be lost if the new one fails to load");
  return F;
}

void findModelSwaps(const Contexts &All, Findings &Found, Silences &Silent) {
  for (const Context &Ctx : All.suspects()) {
    const ValueList Models = findResidentModels(Ctx);
    for (const ValueId Model : Models)
      for (const ValueId Handle : handlesOf(Ctx, Model)) {
        const StepId Store = Ctx.Values[Handle].Step;
        const CellList &Written = Ctx.mentions(Store).Written;
        if (!Ctx.Flow.instruction(Store).Target || Written.size() != 1 ||
            !Ctx.Mem[Written[0]].Singular || !Ctx.statementOf(Store))
          continue;
        const StepId Move = findMoveFor(Ctx, Model, Store);
        if (!Move)
          continue;
        if (const ValueId Old = findOldModel(Ctx, Models, Store, Move))
          Found.push_back(describe(Ctx, Store, Move, Old));
        else
          Silent.add(Ctx, Store, Written[0],
                     Objection::unshown(
                         "is not known to be the only holder of an old model"));
      }
  }
}

} // namespace tensorlife
