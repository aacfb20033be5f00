//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds a global switch whose way back a jump or an exception can skip.
///
//===----------------------------------------------------------------------===//

#include "analysis/Exceptions.h"
#include "analysis/Pairing.h"
#include "checks/Checks.h"
#include "checks/Fixes.h"

using namespace llvm;

namespace tensorlife {

static Mode defaultOf(Switch Which) {
  return Which == Switch::Autocast ? Mode::Off : Mode::On;
}

/// Whether \p Back can undo \p Change. A saved state undoes anything; otherwise
/// the way back is the one to the default.
static bool undoes(const Instruction &Back, const Instruction &Change) {
  if (Back.Kind != Opcode::SetMode || Back.Sets != Change.Sets || !Back.At ||
      &Back == &Change)
    return false;
  return Back.To == Mode::Unknown ||
         (Back.To == defaultOf(Back.Sets) && Change.To != Back.To);
}

/// A guard puts back the grad mode from before it, whatever happened since.
static bool isUnderGuard(const Context &C, StepId S) {
  const FrameId Here = C.E[S].Frame;
  auto Is = [&](StepId Other, Opcode Kind) {
    return C.E[Other].Frame == Here && C.E.instruction(Other).Kind == Kind;
  };
  return C.E.instruction(S).Sets == Switch::Autograd &&
         C.findAfter(
             S, [&](StepId Other) { return Is(Other, Opcode::EnterGuard); },
             [&](StepId Other) {
               return Is(Other, Opcode::LeaveGuard) || !C.E.liftTo(Other, Here);
             },
             Direction::Backward);
}

namespace {

class Excursion {
public:
  Excursion(const Context &C, StepId Change)
      : C(C), Change(Change), Backs(findBacks()), Pair(C, Change, Backs) {}

  /// A jump or a throw after which the switch stays as it was changed.
  StepId findSkip() const;
  Finding describe(StepId Skip) const;

private:
  SmallVector<StepId> findBacks() const;
  bool endsSearch(StepId S) const { return S == Change || C.isInDriver(S); }
  bool staysChangedAfter(StepId S) const;
  bool jumpsOverBack(StepId S) const;
  bool endsBlock(StepId Back) const;
  Edits guard() const;

  const Context &C;
  const StepId Change;
  const SmallVector<StepId> Backs;
  const Pairing Pair;
};

} // namespace

SmallVector<StepId> Excursion::findBacks() const {
  SmallVector<StepId> Found;
  C.stepsAfter(Change, [&](StepId S) {
    if (!undoes(C.E.instruction(S), C.E.instruction(Change)))
      return endsSearch(S);
    Found.push_back(S);
    return true;
  });
  return Found;
}

bool Excursion::staysChangedAfter(StepId S) const {
  // The collector serves Python's code, which needs no tensor to go on.
  const bool PythonGoesOn = C.E.instruction(Change).Sets == Switch::Collector &&
                            C.E.instruction(S).Kind == Opcode::Boundary &&
                            !C.E.function(S).IsMain;
  return (PythonGoesOn || goesOnAfter(C, S)) &&
         !C.findAfter(
             S, [&](StepId Next) { return is_contained(Backs, Next); },
             [&](StepId Next) {
               return endsSearch(Next) ||
                      C.E.instruction(Next).Kind == Opcode::Catch;
             });
}

bool Excursion::jumpsOverBack(StepId S) const {
  if (C.E.instruction(S).Kind != Opcode::Boundary ||
      !C.statementOf(S)->isJump())
    return false;
  return any_of(Backs, [&](StepId Back) {
    const StepId Here = C.E.liftTo(Back, C.E[S].Frame);
    return Here && C.statementOf(Here) && C.locationOf(S) < C.locationOf(Here);
  });
}

StepId Excursion::findSkip() const {
  if (Backs.empty() || Pair.isUndoneByDestructor())
    return {};
  // One answer for each handler is enough.
  DenseSet<StepId> Handlers;
  return C.findAfter(
      Change,
      [&](StepId S) {
        if (jumpsOverBack(S))
          return staysChangedAfter(S);
        const StepId Handler = mayThrow(C, S) ? handlerOf(C, S) : StepId();
        return Handler && Handlers.insert(Handler).second &&
               staysChangedAfter(Handler);
      },
      [&](StepId S) {
        return endsSearch(S) || Pair.isSettledAt(S) ||
               C.E.instruction(S).Kind == Opcode::Catch;
      });
}

/// Whether nothing that the mode matters to runs between \p Back and the end of
/// the block of the change.
bool Excursion::endsBlock(StepId Back) const {
  const Range Block = C.statementOf(Change)->Block;
  auto IsInBlock = [&](StepId S) {
    const StepId Here = C.E.liftTo(S, C.E[Change].Frame);
    return Here && (!C.statementOf(Here) ||
                    Block.contains(C.statementOf(Here)->Text.Begin));
  };
  return !C.findAfter(
      Back,
      [&](StepId S) {
        const Instruction &I = C.E.instruction(S);
        return IsInBlock(S) &&
               (mayThrow(C, S) || I.Kind == Opcode::Call ||
                I.isUse(UseKind::Unfollowed) || I.isUse(UseKind::ReadGradMode));
      },
      [&](StepId S) {
        return !IsInBlock(S) ||
               (C.E.instruction(S).Kind == Opcode::NextIteration &&
                C.E.isWithin(Change, C.E[S].Region));
      });
}

/// Hands the way back to a guard that stands right after the change. The mode
/// still ends where it did on the paths that took that way.
Edits Excursion::guard() const {
  const Program &P = C.E.P;
  const Statement *First = C.statementOf(Change);
  if (!First || !First->Editable || !First->Block.Begin)
    return {};
  // A way back that has a condition of its own can't be taken on every exit.
  auto IsPlain = [&](StepId Back) {
    const Statement *S = C.statementOf(Back);
    return C.E[Back].Frame == C.E[Change].Frame && S &&
           S->Kind == Statement::Expression && S->Editable &&
           First->Block.contains(S->Text.Begin) &&
           P.text(S->Text) == P.text(C.statementOf(Backs[0])->Text);
  };
  if (!all_of(Backs, IsPlain) || none_of(Backs, [&](StepId Back) {
        return C.statementOf(Back)->Parent == First->Parent;
      }))
    return {};

  const Instruction &I = C.E.instruction(Change);
  const Function &F = C.E.function(Change);
  const std::string Name = unusedName(P, F, "restore");
  const bool EndsWithBlock =
      all_of(Backs, [&](StepId Back) { return endsBlock(Back); });
  Edits Changes;
  if (I.Sets == Switch::Autograd && I.To == Mode::Off && EndsWithBlock &&
      First->Kind == Statement::Expression)
    Changes = {{First->Text.Begin, First->Text.size(), noGradGuard(P, F)}};
  else
    Changes = insertAfter(P, *First,
                          (Twine(EndsWithBlock ? "const " : "") +
                           "std::shared_ptr<void> " + Name +
                           "(nullptr, [&](void *) { " +
                           P.text(C.statementOf(Backs[0])->Text) + " });")
                              .str());
  for (const StepId Back : Backs) {
    const Statement &Old = *C.statementOf(Back);
    Changes.push_back(endsBlock(Back) ? removeStatement(P, Old)
                                      : Edit{Old.Text.Begin, Old.Text.size(),
                                             Name + ".reset();"});
  }
  return Changes;
}

Finding Excursion::describe(StepId Skip) const {
  static constexpr StringLiteral Switches[] = {"the grad mode", "autocast",
                                               "Python's collector"};
  const bool Throws = C.E.instruction(Skip).Kind != Opcode::Boundary;
  static constexpr StringRef Jumps[] = {"a return", "a break", "a continue"};
  const StringRef Way =
      Throws ? "an exception"
             : Jumps[C.statementOf(Skip)->Kind - Statement::Return];

  Finding F;
  F.At = C.locationOf(Change);
  F.Stores = {F.At};
  F.Message = (Switches[static_cast<size_t>(C.E.instruction(Change).Sets)] +
               " is switched here and switched back by hand, but " + Way +
               " can skip the way back")
                  .str();
  if (Throws) {
    const StepId Call = C.E.liftTo(Skip, C.E[Change].Frame);
    F.note(C.locationOf(Call ? Call : Skip),
           "this can throw, and the program catches the exception and goes on");
  } else {
    F.note(C.locationOf(Skip), "this leaves it switched");
  }
  for (const StepId Back : Backs)
    F.note(C.locationOf(Back), "it is switched back here");
  F.repair(F.At, "switch it back in a guard", guard(),
           "it changes the mode of the code that runs afterwards");
  return F;
}

void findUnrestoredModes(const Contexts &All, Findings &Found) {
  for (const Context &C : All.suspects())
    for (const StepId S : C.Order) {
      const Instruction &I = C.E.instruction(S);
      if (I.Kind != Opcode::SetMode || !I.At || isUnderGuard(C, S))
        continue;
      // A switch that is itself a way back starts nothing.
      if (I.To == Mode::Unknown &&
          C.findAfter(
              S,
              [&](StepId Earlier) {
                return undoes(I, C.E.instruction(Earlier)) &&
                       C.precedes(Earlier, S);
              },
              [&](StepId Earlier) { return C.isInDriver(Earlier); },
              Direction::Backward))
        continue;
      const Excursion Trip(C, S);
      if (const StepId Skip = Trip.findSkip())
        Found.push_back(Trip.describe(Skip));
    }
}

} // namespace tensorlife
