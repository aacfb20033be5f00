//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Marks the statements that need autograd, and writes guards around the
/// others.
///
//===----------------------------------------------------------------------===//

#include "checks/missing-no-grad/GuardPlaces.h"
#include "repair/Speller.h"

using namespace llvm;

namespace tensorlife {

static constexpr StringLiteral ChangedOutside =
    "a view that is made under it is used outside it, and may change in place";

GuardPlaces::GuardPlaces(const Contexts &All) {
  for (const Context &Ctx : All) {
    record(Ctx, GuardConditions(Ctx));
    recordTrainers(Ctx);
  }
}

void GuardPlaces::record(const Context &Ctx, const GuardConditions &Guard) {
  // A frame's callers need no second visit for the same outcome.
  std::vector<Proof::Outcome> Passed(Ctx.Flow.Frames.size(), Proof::Holds);
  for (const StepId Origin : Ctx.Order) {
    for (const StepId Companion : Guard.companionsOf(Origin))
      recordCompanion(Ctx, Origin, Companion);
    const Proof Here = Guard.proveFor(Origin);
    for (StepId S = Origin; S && !Here.holds();
         S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller) {
      const Function &F = Ctx.Flow.function(S);
      if (Here.isRefuted())
        Needing.insert({F.Text.Begin, Ctx.locationOf(S)});
      for (StatementId Of = Ctx.Flow.instruction(S).Of; Of;
           Of = F.Statements[Of].Parent)
        Needs[keyOf(F.Statements[Of])].Safety.add(Here);
      Proof::Outcome &Before = Passed[Ctx.Flow[S].Frame.index()];
      if (std::exchange(Before, std::max(Before, Here.outcome())) >=
          Here.outcome())
        break;
    }
  }
}

void GuardPlaces::recordCompanion(const Context &Ctx, StepId S,
                                  StepId Companion) {
  for (StepId There; S && !There;
       S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller) {
    There = Ctx.Flow.liftTo(Companion, Ctx.Flow[S].Frame);
    const Function &F = Ctx.Flow.function(S);
    for (StatementId Of = Ctx.Flow.instruction(S).Of; Of;
         Of = F.Statements[Of].Parent) {
      const Range Text = F.Statements[Of].Text;
      if (There && Text.contains(Ctx.locationOf(There)))
        return;
      Need &Known = Needs[keyOf(F.Statements[Of])];
      if (There && Text.Begin < Ctx.locationOf(There))
        Known.Until = std::max(Known.Until, Ctx.locationOf(There).Offset);
      else
        Known.Safety.doubt(ChangedOutside, Ctx.locationOf(Companion));
    }
  }
}

/// A function that would train under another flag leaves the guard to its
/// caller.
void GuardPlaces::recordTrainers(const Context &Ctx) {
  for (const Function *F : Ctx.Trains.underOtherFlags()) {
    Needing.insert(F->Text.Begin);
    for (const Statement &Within : F->Statements)
      Needs[keyOf(Within)].Safety.refute("the function also trains");
  }
}

GuardPlaces::Need GuardPlaces::need(const Statement &S) const {
  const auto Known = Needs.find(keyOf(S));
  return Known == Needs.end() ? Need() : Known->second;
}

Statements GuardPlaces::reachOf(const Function &F,
                                const Statement &First) const {
  if (!First.Block.Begin)
    return {&First};
  Statements Rest;
  // Statements are in the order of their text. Those in bare braces count too.
  for (const Statement &S :
       make_range(&First, &*F.Statements.begin() + F.Statements.size())) {
    if (!First.Block.contains(S.Text.Begin) ||
        (!Rest.empty() && !isFree(*Rest.back())))
      break;
    if (S.Parent == First.Parent)
      Rest.push_back(&S);
  }
  return Rest;
}

Proof GuardPlaces::prove(ArrayRef<const Statement *> Covered) const {
  Proof Result;
  for (const Statement *S : Covered) {
    const Need Known = need(*S);
    Result.add(Known.Safety);
    if (Known.Until >= Covered.back()->Text.End)
      Result.doubt(ChangedOutside, {S->Text.Begin.File, Known.Until});
  }
  return Result;
}

namespace {

/// Writes guards in forms that move the end of no variable's life.
class Planner {
public:
  Planner(const GuardPlaces &Places, const Program &P, const Function &F,
          Proof::Outcome Accepted)
      : Places(Places), P(P), F(F), Spell(Speller::of(P)), Accepted(Accepted) {}

  bool guard(StatementId Parent, ArrayRef<const Instruction *> Runs);

  GuardPlan Plan;

private:
  bool isIn(const Instruction &Run, ArrayRef<const Statement *> Span) const;
  bool take(ArrayRef<const Statement *> Span, const Edits &Changes,
            ArrayRef<const Instruction *> &Runs);
  bool guardFrom(const Statement &First, ArrayRef<const Instruction *> &Runs);

  const GuardPlaces &Places;
  const Program &P;
  const Function &F;
  const Speller &Spell;
  const Proof::Outcome Accepted;
};

} // namespace

bool Planner::isIn(const Instruction &Run,
                   ArrayRef<const Statement *> Span) const {
  return Range{Span.front()->Text.Begin, Span.back()->Text.End}.contains(
      F.Statements[Run.Of].Text.Begin);
}

/// Adds \p Changes, which guard \p Span, and drops the runs that they cover.
bool Planner::take(ArrayRef<const Statement *> Span, const Edits &Changes,
                   ArrayRef<const Instruction *> &Runs) {
  const ArrayRef Covered =
      Runs.take_while([&](const Instruction *Run) { return isIn(*Run, Span); });
  const Proof Safety = Places.prove(Span);
  // A guard covers only its own thread.
  if (Changes.empty() || Safety.outcome() > Accepted ||
      any_of(Covered, [&](const Instruction *Run) {
        return F.threadsOf(Run->In) != F.threadsOf(Span[0]->In);
      }))
    return false;
  append_range(Plan.Changes, Changes);
  append_range(Plan.Covered, Span);
  Plan.Safety.add(Safety);
  Runs = Runs.drop_front(Covered.size());
  return true;
}

bool Planner::guardFrom(const Statement &First,
                        ArrayRef<const Instruction *> &Runs) {
  const Statements Rest = Places.reachOf(F, First);
  if (take(Rest, Spell.guardRest(P, F, First), Runs))
    return true;

  // A block would end the variables that are declared in it.
  if (First.Kind == Statement::Declaration)
    return First.Initializer.Begin &&
           take(&First, Spell.guardInitializer(P, F, First.Initializer), Runs);
  ArrayRef Span = ArrayRef(Rest).take_while([&](const Statement *S) {
    return S->Kind != Statement::Declaration &&
           S->Block.Begin == First.Block.Begin && Places.isFree(*S);
  });
  for (; !Span.empty(); Span = Span.drop_back())
    if (any_of(
            Runs,
            [&](const Instruction *Run) { return isIn(*Run, Span.back()); }) &&
        take(Span, Spell.guardSpan(P, F, First, *Span.back()), Runs))
      return true;
  return false;
}

bool Planner::guard(StatementId Parent, ArrayRef<const Instruction *> Runs) {
  if (!Parent && F.Heading && Places.isFree(F) &&
      take(to_vector(make_pointer_range(make_filter_range(
               F.Statements, [](const Statement &S) { return !S.Parent; }))),
           Spell.guardFunction(P, F), Runs))
    return true;
  while (!Runs.empty()) {
    StatementId First = Runs[0]->Of;
    while (F.Statements[First].Parent != Parent)
      First = F.Statements[First].Parent;
    if (guardFrom(F.Statements[First], Runs))
      continue;
    // Narrower guards may leave out what is in doubt.
    const ArrayRef Inner = Runs.take_while([&](const Instruction *Run) {
      return isIn(*Run, &F.Statements[First]);
    });
    if (Inner.empty() ||
        any_of(Inner,
               [&](const Instruction *Run) { return Run->Of == First; }) ||
        !guard(First, Inner))
      return false;
    Runs = Runs.drop_front(Inner.size());
  }
  return true;
}

GuardPlan GuardPlaces::plan(const Program &P, const Function &F,
                            StatementId Parent,
                            ArrayRef<const Instruction *> Runs) const {
  for (const Proof::Outcome Accepted : {Proof::Holds, Proof::Open})
    if (Planner Attempt(*this, P, F, Accepted); Attempt.guard(Parent, Runs))
      return std::move(Attempt.Plan);
  return {};
}

} // namespace tensorlife
