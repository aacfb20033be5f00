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

#include "checks/GuardPlaces.h"
#include "checks/Fixes.h"

using namespace llvm;

namespace tensorlife {

/// The call of the driver's that \p S is under.
static StepId entryOf(const Context &C, StepId S) {
  return C.E.liftTo(S, FrameId(0));
}

GuardPlaces::GuardPlaces(const Contexts &All) {
  for (const Context &C : All) {
    // A class that only offers eval() may well be trained by its callers.
    if (none_of(C.Order, [&](StepId S) { return C.E.instruction(S).trains(); }))
      for (const StepId S : C.stepsUsing(UseKind::Evaluate))
        if (!C.E.function(S).IsConstructor)
          Inferences.insert({&C, entryOf(C, S)});
    record(C);
    recordTrainers(C);
  }
}

bool GuardPlaces::isWasted(const Context &C, ValueId V) const {
  return !C.Grad.isDifferentiated(V) &&
         (!C.Grad.escapes(V) ||
          Inferences.contains({&C, entryOf(C, C.G[V].Step)}));
}

/// The values that may have a graph: those from a model or from unknown code.
static BitVector mayRecord(const Context &C) {
  Values Sources;
  for (const ValueId V : C.G.ids()) {
    const Instruction &I = C.G.instruction(V);
    if (I.Op.RequiresGrad || I.Kind == Opcode::Call || I.isEscape() ||
        I.computes(Origin::Initial) || I.computes(Origin::Unknown) ||
        C.Grad.requiresGrad(V))
      Sources.push_back(V);
  }
  BitVector Marked(C.G.size());
  for (const ValueId V : C.G.downstream(
           Sources, [&](ValueId V) { return C.Grad.passesGradient(V); }))
    Marked.set(V.index());
  return Marked;
}

GuardPlaces::Need GuardPlaces::needOf(const Context &C, StepId S,
                                      const BitVector &MayRecord) const {
  const Instruction &I = C.E.instruction(S);
  if (C.Grad.modeAt(S) == Mode::Off)
    return {};
  if (I.isBackward())
    return {Need::Certain, {}};
  if (I.isUse(UseKind::RetainGrad))
    return {Need::Possible, "a call of retain_grad() would then throw"};
  if (I.isUse(UseKind::CallOut) || C.E[S].Opaque)
    return {Need::Possible, "it would cover code that was not analysed"};
  if (I.Kind == Opcode::SetMode && I.Sets == Switch::Autograd)
    return {Need::Possible, "the grad mode is also switched by hand"};
  if (I.Kind != Opcode::Compute && I.Kind != Opcode::Mutate)
    return {};

  Need Most;
  for (const ValueId V : C.G.definedBy(S)) {
    if (!C.Grad.passesGradient(V))
      continue;
    const bool Records = C.Grad.carriesGraph(V) ||
                         (I.computes(Origin::Model) && I.Op.RequiresGrad);
    if (Records && !isWasted(C, V))
      return {Need::Certain, {}};
    if (I.Op.IsOpaque)
      Most = {Need::Possible,
              "the model may take gradients inside its forward()"};
    else if (!Most.Level && MayRecord.test(V.index()) && C.Grad.isNeeded(V))
      Most = {Need::Possible,
              "code that was not analysed may differentiate a result"};
  }
  return Most;
}

void GuardPlaces::record(const Context &C) {
  const BitVector MayRecord = mayRecord(C);
  // A frame's callers need no second visit for the same need.
  std::vector<Need::LevelType> Passed(C.E.Frames.size(), Need::None);
  for (const StepId Origin : C.Order) {
    const Need Here = needOf(C, Origin, MayRecord);
    for (StepId S = Origin; S && Here.Level;
         S = C.E.Frames[C.E[S].Frame].Caller) {
      const Function &F = C.E.function(S);
      if (Here.Level == Need::Certain)
        Needing.insert({F.Text.Begin, C.locationOf(S)});
      for (StatementId Of = C.E.instruction(S).Of; Of;
           Of = F.Statements[Of].Parent)
        if (Need &Known =
                Needs[{F.Statements[Of].Text.Begin, F.Statements[Of].Text.End}];
            Known.Level < Here.Level)
          Known = Here;
      Need::LevelType &Before = Passed[C.E[S].Frame.index()];
      if (std::exchange(Before, std::max(Before, Here.Level)) >= Here.Level)
        break;
    }
  }
}

/// A function that would train under another flag leaves the guard to its
/// caller.
void GuardPlaces::recordTrainers(const Context &C) {
  for (const StepId S : C.E.Steps.ids()) {
    if (C.isReachable(S) || !C.E.instruction(S).isBackward())
      continue;
    Needing.insert(C.E.function(S).Text.Begin);
    for (const Statement &Within : C.E.function(S).Statements)
      Needs[{Within.Text.Begin, Within.Text.End}] = {Need::Certain, {}};
  }
}

GuardPlaces::Need GuardPlaces::need(const Statement &S) const {
  const auto Known = Needs.find({S.Text.Begin, S.Text.End});
  return Known == Needs.end() ? Need() : Known->second;
}

SmallVector<const Statement *>
GuardPlaces::reachOf(const Function &F, const Statement &First) const {
  if (!First.Block.Begin)
    return {&First};
  SmallVector<const Statement *> Rest;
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

Edits GuardPlaces::guard(const Program &P, const Function &F, StringRef Guard,
                         ArrayRef<const Statement *> Runs,
                         SmallVectorImpl<const Statement *> &Covered) const {
  const SmallVector<const Statement *> Rest = reachOf(F, *Runs[0]);
  auto IsSafe = [&](const Statement *S) {
    return isFree(*S) && hazard(*S).empty();
  };

  // The shortest block that hides no declaration from its users.
  size_t Length = 0;
  for (unsigned End = Runs.back()->Text.End;
       Length != Rest.size() && Rest[Length]->Text.Begin.Offset < End; ++Length)
    End = std::max(End, Rest[Length]->DeclaresUntil);
  const ArrayRef Span = ArrayRef(Rest).take_front(Length);
  const bool SpanIsFree =
      all_of(Span, [&](const Statement *S) { return isFree(*S); });

  if ((Runs[0]->Block.Begin || Runs[0]->NeedsBraces) && SpanIsFree &&
      all_of(drop_begin(Rest, Length), IsSafe)) {
    append_range(Covered, Rest);
    return insertBefore(P, *Runs[0], Guard);
  }
  if (SpanIsFree && Span.back()->Block.Begin == Runs[0]->Block.Begin &&
      (Runs[0]->Block.Begin || Runs[0]->Kind != Statement::Declaration)) {
    append_range(Covered, Span);
    return encloseInBlock(P, *Span.front(), *Span.back(), Guard);
  }

  Edits Changes;
  for (const Statement *Run : Runs) {
    Covered.push_back(Run);
    const Edits Part = Run->Kind != Statement::Declaration
                           ? encloseInBlock(P, *Run, *Run, Guard)
                       : Run->Initializer.Begin
                           ? Edits{{Run->Initializer.Begin, 0,
                                    ("[&] { " + Guard + " return ").str()},
                                   {Run->Initializer.end(), 0, "; }()"}}
                           : Edits();
    if (Part.empty())
      return {};
    append_range(Changes, Part);
  }
  return Changes;
}

} // namespace tensorlife
