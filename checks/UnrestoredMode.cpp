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

#include "analysis/calls/Exceptions.h"
#include "analysis/calls/Pairing.h"
#include "checks/Checks.h"
#include "repair/Speller.h"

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
static bool isUnderGuard(const Context &Ctx, StepId S) {
  const FrameId Here = Ctx.Flow[S].Frame;
  auto Is = [&](StepId Other, Opcode Kind) {
    return Ctx.Flow[Other].Frame == Here &&
           Ctx.Flow.instruction(Other).Kind == Kind;
  };
  return Ctx.Flow.instruction(S).Sets == Switch::Autograd &&
         Ctx.findAfter(
             S, [&](StepId Other) { return Is(Other, Opcode::EnterGuard); },
             [&](StepId Other) {
               return Is(Other, Opcode::LeaveGuard) ||
                      !Ctx.Flow.liftTo(Other, Here);
             },
             Direction::Backward);
}

namespace {

class Excursion {
public:
  Excursion(const Context &Ctx, StepId Change)
      : Ctx(Ctx), Change(Change), Backs(findBacks()), Pair(Ctx, Change, Backs) {
  }

  /// A jump or a throw after which the switch stays as it was changed.
  StepId findSkip() const;
  Finding describe(StepId Skip) const;
  Objection whyNoSkip() const;
  bool neverReturns() const;
  bool leaksToImporters() const;

private:
  SmallVector<StepId> findBacks() const;
  bool endsSearch(StepId S) const { return S == Change || Ctx.isInDriver(S); }
  bool isSettledAt(StepId S) const;
  bool staysChangedAfter(StepId S) const;
  bool jumpsOverBack(StepId S) const;
  StepId findSkippingLoop() const;
  bool endsBlock(StepId Back) const;
  Edits guard() const;

  const Context &Ctx;
  const StepId Change;
  const SmallVector<StepId> Backs;
  const Pairing Pair;
};

} // namespace

SmallVector<StepId> Excursion::findBacks() const {
  SmallVector<StepId> Found;
  Ctx.stepsAfter(Change, [&](StepId S) {
    if (!undoes(Ctx.Flow.instruction(S), Ctx.Flow.instruction(Change)))
      return endsSearch(S);
    Found.push_back(S);
    return true;
  });
  return Found;
}

/// A branch on the change's own condition decides nothing, unless a way back or
/// a jump lies in it.
bool Excursion::isSettledAt(StepId S) const {
  if (!Pair.isSettledAt(S))
    return false;
  const Statement *Branch = Ctx.statementOf(S);
  if (Ctx.Flow.instruction(S).Kind != Opcode::Boundary)
    return true;
  return any_of(Backs,
                [&](StepId Back) {
                  const StepId Here = Ctx.Flow.liftTo(Back, Ctx.Flow[S].Frame);
                  return Here && Branch->Text.contains(Ctx.locationOf(Here));
                }) ||
         any_of(Ctx.Flow.function(S).Statements, [&](const Statement &Inner) {
           return Inner.isJump() && Branch->Text.contains(Inner.Text.Begin);
         });
}

bool Excursion::staysChangedAfter(StepId S) const {
  // The collector serves Python's code, which needs no tensor to go on.
  const bool PythonGoesOn =
      Ctx.Flow.instruction(Change).Sets == Switch::Collector &&
      Ctx.Flow.instruction(S).Kind == Opcode::Boundary &&
      !Ctx.Flow.function(S).IsMain;
  return (PythonGoesOn || goesOnAfter(Ctx, S)) &&
         !Ctx.findAfter(
             S, [&](StepId Next) { return is_contained(Backs, Next); },
             [&](StepId Next) {
               return endsSearch(Next) ||
                      Ctx.Flow.instruction(Next).Kind == Opcode::Catch;
             });
}

bool Excursion::jumpsOverBack(StepId S) const {
  // Callers that are out of sight may catch what the function itself throws.
  const bool Throws = Ctx.Flow.instruction(S).isUse(UseKind::Throw) &&
                      Ctx.Flow[S].Frame == Ctx.Flow[Change].Frame &&
                      !handlerOf(Ctx, S) && Ctx.Flow.function(S).Owner &&
                      !Ctx.Flow.runsMain();
  if (!Throws && (Ctx.Flow.instruction(S).Kind != Opcode::Boundary ||
                  !Ctx.statementOf(S)->isJump()))
    return false;
  return any_of(Backs, [&](StepId Back) {
    const StepId Here = Ctx.Flow.liftTo(Back, Ctx.Flow[S].Frame);
    return Here && Ctx.statementOf(Here) &&
           Ctx.locationOf(S) < Ctx.locationOf(Here);
  });
}

/// The end of a loop that switches back only in some of its iterations.
StepId Excursion::findSkippingLoop() const {
  const FrameId Here = Ctx.Flow[Change].Frame;
  for (const StepId Back : Backs)
    for (const StepId Loop : Ctx.loopsWithout(Back, Change))
      if (Ctx.Flow[Loop].Frame == Here && Ctx.statementOf(Back) &&
          Ctx.statementOf(Back)->Runs != Condition::Always &&
          Ctx.findAfter(
              Loop, [&](StepId S) { return !Ctx.Flow.liftTo(S, Here); },
              [&](StepId S) { return isSettledAt(S); }))
        return Loop;
  return {};
}

/// Whether a method switches something off for its own work, and leaves it so:
/// the collector for good, or autograd in a program that trains.
bool Excursion::neverReturns() const {
  const Instruction &I = Ctx.Flow.instruction(Change);
  const Function &F = Ctx.Flow.function(Change);
  const FrameId Here = Ctx.Flow[Change].Frame;
  if (I.Sets == Switch::Autocast || I.To != Mode::Off || !F.Owner ||
      F.IsDestructor)
    return false;
  auto Leaves = [&](StepId S) { return !Ctx.Flow.liftTo(S, Here); };
  auto Switches = [&](StepId S) {
    const Instruction &Other = Ctx.Flow.instruction(S);
    return Other.Kind == Opcode::SetMode && Other.Sets == I.Sets && Other.At;
  };
  auto Repeats = [&](StepId S) {
    return Ctx.Flow.instruction(S).Kind == Opcode::NextIteration &&
           Ctx.Flow[S].Frame == Here;
  };
  if (F.IsConstructor)
    return I.Sets == Switch::Autograd &&
           Ctx.findAfter(
               Change,
               [&](StepId S) {
                 return Ctx.Flow.instruction(S).isBackward() &&
                        Ctx.Grad.modeAt(S) != Mode::On;
               },
               Switches);
  if (!Ctx.findAfter(Change, Repeats, Leaves))
    return false;
  if (I.Sets == Switch::Collector)
    return none_of(Ctx.Order, [&](StepId S) {
      return undoes(Ctx.Flow.instruction(S), I);
    });
  return !Ctx.findAfter(Change, Switches, Leaves) &&
         Ctx.findAfter(
             Change, [&](StepId S) { return Ctx.Flow.instruction(S).trains(); },
             Switches);
}

/// Whether a class switches autograd off for whoever imports it. There the
/// call is easily taken to last only until its method returns.
bool Excursion::leaksToImporters() const {
  const Program &P = Ctx.Flow.P;
  const Instruction &I = Ctx.Flow.instruction(Change);
  const Function &F = Ctx.Flow.function(Change);
  if (!P.Written.IsOpenEnded || I.Sets != Switch::Autograd ||
      I.To != Mode::Off || !F.Owner || !Backs.empty() ||
      Ctx.Flow.isOnNewThread(Change))
    return false;
  auto SwitchesBack = [&](const Function &Other) {
    return Other.Owner == F.Owner && any_of(Other.Blocks, [&](const Block &B) {
             return any_of(B.Instructions, [&](const Instruction &Back) {
               return undoes(Back, I);
             });
           });
  };
  auto Leaves = [&](StepId S) {
    return !Ctx.Flow.liftTo(S, Ctx.Flow[Change].Frame);
  };
  auto RunsModel = [&](StepId S) {
    return Ctx.Flow.instruction(S).computes(Origin::Model);
  };
  // A set-up may mean it to stay, if nothing in the project trains.
  return (P.Traits.Trains ||
          (!F.IsConstructor && Ctx.findAfter(Change, RunsModel, Leaves))) &&
         none_of(P.Functions, SwitchesBack);
}

StepId Excursion::findSkip() const {
  if (Backs.empty() || Pair.isUndoneByDestructor())
    return {};
  if (const StepId Loop = findSkippingLoop())
    return Loop;
  // One answer for each handler is enough.
  DenseSet<StepId> Handlers;
  return Ctx.findAfter(
      Change,
      [&](StepId S) {
        if (jumpsOverBack(S))
          return Ctx.Flow.instruction(S).isUse(UseKind::Throw) ||
                 staysChangedAfter(S);
        const StepId Handler = mayThrow(Ctx, S) ? handlerOf(Ctx, S) : StepId();
        return Handler && Handlers.insert(Handler).second &&
               staysChangedAfter(Handler);
      },
      [&](StepId S) {
        return endsSearch(S) || isSettledAt(S) ||
               Ctx.Flow.instruction(S).Kind == Opcode::Catch;
      });
}

Objection Excursion::whyNoSkip() const {
  if (Backs.empty())
    return Objection::unshown("is not known to be switched back by hand");
  return Objection::needed(
      Pair.isUndoneByDestructor()
          ? "is switched back by a destructor"
          : "is switched back on each path on which the program goes on",
      Backs[0]);
}

/// Whether nothing that the mode matters to runs between \p Back and the end of
/// the block of the change.
bool Excursion::endsBlock(StepId Back) const {
  const Range Block = Ctx.statementOf(Change)->Block;
  auto IsInBlock = [&](StepId S) {
    const StepId Here = Ctx.Flow.liftTo(S, Ctx.Flow[Change].Frame);
    return Here && (!Ctx.statementOf(Here) ||
                    Block.contains(Ctx.statementOf(Here)->Text.Begin));
  };
  return !Ctx.findAfter(
      Back,
      [&](StepId S) {
        const Instruction &I = Ctx.Flow.instruction(S);
        return IsInBlock(S) &&
               (mayThrow(Ctx, S) || I.Kind == Opcode::Call ||
                I.isUse(UseKind::Unfollowed) || I.isUse(UseKind::ReadGradMode));
      },
      [&](StepId S) {
        return !IsInBlock(S) ||
               (Ctx.Flow.instruction(S).Kind == Opcode::NextIteration &&
                Ctx.Flow.isWithin(Change, Ctx.Flow[S].Region));
      });
}

/// Hands the way back to a guard that stands right after the change. The mode
/// still ends where it did on the paths that took that way.
Edits Excursion::guard() const {
  const Program &P = Ctx.Flow.P;
  const Statement *First = Ctx.statementOf(Change);
  if (!First || !First->Editable || !First->Block.Begin)
    return {};
  // A way back that has a condition of its own can't be taken on every exit.
  auto IsPlain = [&](StepId Back) {
    const Statement *S = Ctx.statementOf(Back);
    return Ctx.Flow[Back].Frame == Ctx.Flow[Change].Frame && S &&
           S->Kind == Statement::Expression && S->Editable &&
           First->Block.contains(S->Text.Begin) &&
           P.text(S->Text) == P.text(Ctx.statementOf(Backs[0])->Text);
  };
  if (!all_of(Backs, IsPlain) || none_of(Backs, [&](StepId Back) {
        return Ctx.statementOf(Back)->Parent == First->Parent;
      }))
    return {};

  const Instruction &I = Ctx.Flow.instruction(Change);
  Speller::Restoration Plan{
      *First, I.Sets == Switch::Autograd && I.To == Mode::Off, {}};
  for (const StepId Back : Backs)
    Plan.Backs.push_back({Ctx.statementOf(Back), endsBlock(Back)});
  return Speller::of(P).restoreOnExit(P, Ctx.Flow.function(Change), Plan);
}

Finding Excursion::describe(StepId Skip) const {
  static constexpr StringLiteral Switches[] = {"the grad mode", "autocast",
                                               "Python's collector"};
  const bool Throws = Ctx.Flow.instruction(Skip).Kind != Opcode::Boundary;
  static constexpr StringRef Jumps[] = {"a return", "a break", "a continue"};
  const StringRef Way =
      Throws ? "an exception"
      : !Ctx.statementOf(Skip)->isJump()
          ? "the end of a loop"
          : Jumps[Ctx.statementOf(Skip)->Kind - Statement::Return];

  Finding F;
  F.At = Ctx.locationOf(Change);
  F.Stores = {F.At};
  F.Message =
      (Switches[static_cast<size_t>(Ctx.Flow.instruction(Change).Sets)] +
       " is switched here and switched back by hand, but " + Way +
       " can skip the way back")
          .str();
  if (Throws) {
    const StepId Call = Ctx.Flow.liftTo(Skip, Ctx.Flow[Change].Frame);
    F.note(Ctx.locationOf(Call ? Call : Skip),
           handlerOf(Ctx, Skip)
               ? "this can throw, and the program catches the exception and "
                 "goes on"
               : "a caller that catches this goes on in that mode");
  } else {
    F.note(Ctx.locationOf(Skip), "this leaves it switched");
  }
  for (const StepId Back : Backs)
    F.note(Ctx.locationOf(Back), "it is switched back here");
  F.repair(F.At,
           ("switch it back in " + Speller::of(Ctx.Flow.P).exitHandler()).str(),
           guard(), "it changes the mode of the code that runs afterwards");
  return F;
}

static Finding describeOneWay(const Context &Ctx, StepId Change) {
  Finding F;
  F.At = Ctx.locationOf(Change);
  F.Stores = {F.At};
  if (Ctx.Flow.instruction(Change).Sets == Switch::Collector) {
    F.Message = "Python's collector is switched off here for a loop, and never "
                "back";
    F.note(F.At, "switch it back on every way out of the method");
    return F;
  }
  F.Message = "the grad mode is switched off here and never back, although the "
              "program trains afterwards";
  F.note(F.At, "switch it off with a guard");
  return F;
}

static Finding describeLeak(const Context &Ctx, StepId Change) {
  Finding F;
  F.At = Ctx.locationOf(Change);
  F.Stores = {F.At};
  F.Message = "this method switches the grad mode off for all the code that "
              "runs after it, and its class never switches it back";
  F.note(F.At, "switch it off with a guard");
  return F;
}

void findUnrestoredModes(const Contexts &All, Findings &Found,
                         Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const StepId S : Ctx.Order) {
      const Instruction &I = Ctx.Flow.instruction(S);
      if (I.Kind != Opcode::SetMode || !I.At)
        continue;
      if (isUnderGuard(Ctx, S)) {
        Silent.add(Ctx, S, {},
                   Objection::needed("is switched back by a guard"));
        continue;
      }
      // A switch that is itself a way back starts nothing.
      if (I.To == Mode::Unknown &&
          Ctx.findAfter(
              S,
              [&](StepId Earlier) {
                return undoes(I, Ctx.Flow.instruction(Earlier)) &&
                       Ctx.precedes(Earlier, S);
              },
              [&](StepId Earlier) { return Ctx.isInDriver(Earlier); },
              Direction::Backward))
        continue;
      const Excursion Trip(Ctx, S);
      if (const StepId Skip = Trip.findSkip())
        Found.push_back(Trip.describe(Skip));
      else if (Trip.neverReturns())
        Found.push_back(describeOneWay(Ctx, S));
      else if (Trip.leaksToImporters())
        Found.push_back(describeLeak(Ctx, S));
      else
        Silent.add(Ctx, S, {}, Trip.whyNoSkip());
    }
}

} // namespace tensorlife
