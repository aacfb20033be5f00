//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Says of each step what a no-grad guard around it would change.
///
//===----------------------------------------------------------------------===//

#include "repair/Guard.h"

using namespace llvm;

namespace tensorlife {

/// The call of the driver's that \p S is under.
static StepId entryOf(const Context &C, StepId S) {
  return C.E.liftTo(S, FrameId(0));
}

GuardConditions::GuardConditions(const Context &C)
    : C(C), MayRecord(C.G.size()), CachesCasts(C.E.Steps.size()),
      BehindLoans(findGraphsBehindLoans(C)), OneStream(proveOneStream(C)) {
  // A class that only offers eval() may well be trained by its callers.
  if (none_of(C.Order, [&](StepId S) { return C.E.instruction(S).trains(); }))
    for (const StepId S : C.stepsUsing(UseKind::Evaluate))
      if (!C.E.function(S).IsConstructor)
        Inferences.insert(entryOf(C, S));
  findRecorders();
  findCachedCasts();
}

bool GuardConditions::isWasted(ValueId V) const {
  return !C.Grad.isDifferentiated(V) &&
         (!C.Grad.escapes(V) || Inferences.contains(entryOf(C, C.G[V].Step)));
}

void GuardConditions::findRecorders() {
  Values Sources;
  for (const ValueId V : C.G.ids()) {
    const Instruction &I = C.G.instruction(V);
    if (I.Op.RequiresGrad || I.Op.MayRequireGrad || I.Kind == Opcode::Call ||
        I.isEscape() || I.computes(Origin::Initial) ||
        I.computes(Origin::Unknown) || I.computes(Origin::Parameter) ||
        I.computes(Origin::Gradient) || C.Grad.requiresGrad(V))
      Sources.push_back(V);
  }
  // A flag that is known only at run time counts as a freeze.
  for (const UseKind Switches : {UseKind::Freeze, UseKind::RequireGrad})
    for (const StepId S : C.stepsUsing(Switches))
      append_range(Sources, C.G.upstream(C.G.readBy(S), [&](ValueId V) {
        return C.G.isCopy(V);
      }));

  // A tensor that is changed in place takes on the graph of the change.
  ValueSet Found(Sources.begin(), Sources.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index) {
    const ValueId V = Found[Index];
    MayRecord.set(V.index());
    for (const ValueId User : C.G[V].Users)
      if (!Found.contains(User) && (!C.G[V].Cell || !C.G[User].Cell ||
                                    (C.Grad.passesGradient(User) &&
                                     !is_contained(C.G[User].Settings, V))))
        Found.insert(User);
  }
}

bool GuardConditions::records(ValueId V) const {
  const Instruction &I = C.G.instruction(V);
  return C.Grad.passesGradient(V) &&
         (C.Grad.carriesGraph(V) ||
          (I.computes(Origin::Model) && I.Op.RequiresGrad));
}

static bool switchesAutocast(const Instruction &I) {
  return I.Kind == Opcode::SetMode && I.Sets == Switch::Autocast;
}

void GuardConditions::findCachedCasts() {
  SmallVector<StepId> Starts, Users;
  copy_if(C.Order, std::back_inserter(Starts), [&](StepId S) {
    return switchesAutocast(C.E.instruction(S)) &&
           C.E.instruction(S).To != Mode::Off;
  });
  // Each kind of device has a switch of its own, so no switch ends the search.
  const std::vector<StepId> Casting =
      C.stepsAfter(Starts, [](StepId) { return false; });
  copy_if(Casting, std::back_inserter(Users), [&](StepId S) {
    return (C.isInDriver(S) && !C.E.runsMain()) || C.E[S].Opaque ||
           C.E.instruction(S).isUse(UseKind::Unfollowed) ||
           any_of(C.G.definedBy(S), [&](ValueId V) {
             return C.G.instruction(V).Kind == Opcode::Compute &&
                    MayRecord.test(V.index()) && C.Grad.passesGradient(V) &&
                    C.Grad.isNeeded(V);
           });
  });
  BitVector Reused(C.E.Steps.size());
  for (const StepId S : C.stepsAfter(
           Users,
           [&](StepId S) {
             return C.E.instruction(S).isUse(UseKind::ClearCasts);
           },
           Direction::Backward))
    Reused.set(S.index());
  for (const StepId S : Casting)
    CachesCasts[S.index()] = Reused.test(S.index());
}

/// Autocast keeps each weight that it has converted, and one that it converted
/// under a guard leads no gradient back.
Proof GuardConditions::proveNoCastIsReused(StepId S) const {
  Proof Result;
  if (!CachesCasts.test(S.index()))
    return Result;
  constexpr StringLiteral Reason =
      "autocast may cache a weight without its graph";
  auto ModuleOf = [&](StepId Run) {
    return C.M.find(C.E[Run].Frame, C.E.instruction(Run).Subject);
  };
  const Cells Module = ModuleOf(S);
  const StepId TrainsIt =
      Module.empty()
          ? StepId()
          : C.findAfter(
                S,
                [&](StepId Next) {
                  return any_of(C.G.definedBy(Next),
                                [&](ValueId V) {
                                  return records(V) &&
                                         C.Grad.isDifferentiated(V);
                                }) &&
                         ModuleOf(Next) == Module;
                },
                [&](StepId Next) {
                  return C.E.instruction(Next).isUse(UseKind::ClearCasts) ||
                         switchesAutocast(C.E.instruction(Next));
                });
  if (TrainsIt)
    Result.refute(Reason, C.locationOf(TrainsIt));
  else
    Result.doubt(Reason, C.locationOf(S));
  return Result;
}

/// Whether \p S runs code that the facts do not describe.
static bool runsUnknownCode(const Context &C, StepId S) {
  const Instruction &I = C.E.instruction(S);
  if (I.isUse(UseKind::Unfollowed) || C.E[S].Opaque)
    return true;
  if (I.IsOptional)
    return any_of(C.M.find(C.E[S].Frame, I.Args[0] / Pointee / Code / Pointee),
                  [&](CellId Layer) { return !C.M[Layer].Runs; });
  return I.isEscape() && any_of(C.G.readBy(S), [&](ValueId V) {
           return C.M[C.G[V].Cell].From == Code;
         });
}

Proof GuardConditions::proveForCode(StepId S) const {
  const Instruction &I = C.E.instruction(S);
  Proof Result;
  if (I.isBackward())
    Result.refute("it would cover a backward pass", I.At);
  else if (I.isUse(UseKind::ReadGradMode))
    Result.refute("the code reads the grad mode", I.At);
  else if (I.isUse(UseKind::RetainGrad))
    Result.doubt("a call of retain_grad() would then throw", I.At);
  else if (runsUnknownCode(C, S) ||
           (I.Kind == Opcode::Compute && I.Accesses == Access::Any))
    Result.doubt("it would cover code that was not analysed", I.At);
  else if (I.Sets == Switch::Autograd &&
           (I.Kind == Opcode::SetMode ||
            (I.Kind == Opcode::EnterGuard && I.To == Mode::Unknown)))
    Result.doubt("the grad mode is also switched by hand", I.At);
  return Result;
}

Proof GuardConditions::proveForValue(ValueId V) const {
  const Instruction &I = C.G.instruction(V);
  Proof Result;
  if (records(V) && !isWasted(V))
    Result.refute("a gradient needs the result", I.At);
  if (I.Op.IsOpaque)
    Result.doubt("the model may take gradients inside its forward()");
  if (!MayRecord.test(V.index()))
    return Result;
  if (C.Grad.isNeeded(V))
    Result.doubt("code that was not analysed may differentiate a result", I.At);
  if (C.Grad.isFlagRead(V) ||
      (I.Kind == Opcode::Mutate &&
       any_of(C.G.readBy(C.G[V].Step),
              [&](ValueId Read) { return C.Grad.isFlagRead(Read); })))
    Result.doubt("the program saves or reads whether a result requires a "
                 "gradient",
                 I.At);
  Result.add(BehindLoans.lookup(V));
  Result.add(OneStream);
  if (I.computes(Origin::Model) || C.Grad.startOfGraph(V) == V)
    Result.add(proveNoCastIsReused(C.G[V].Step));
  return Result;
}

Proof GuardConditions::proveFor(StepId S) const {
  if (C.Grad.modeAt(S) == Mode::Off)
    return {};
  Proof Result = proveForCode(S);
  if (S.index() == C.E.Frames[C.E[S].Frame].FirstStep) {
    auto [Known, IsNew] = OtherBuilds.try_emplace(&C.E.function(S));
    if (IsNew)
      Known->second = proveNoCallInOtherBuilds(C.E.P, C.E.function(S));
    Result.add(Known->second);
  }
  const Opcode Kind = C.E.instruction(S).Kind;
  if (Kind == Opcode::Compute || Kind == Opcode::Mutate)
    for (const ValueId V : C.G.definedBy(S))
      // A layer with no input in sight records all the same, and so does a
      // change that passes no gradient on.
      if (C.Grad.passesGradient(V) || Kind == Opcode::Mutate ||
          C.G.instruction(V).computes(Origin::Model))
        Result.add(proveForValue(V));
  return Result;
}

/// Whether the base of \p View may have a graph, and be changed in place later.
bool GuardConditions::mayGoStale(ValueId View) const {
  auto SharesGraph = [&](ValueId V) { return C.G.sharesGraph(V); };
  return any_of(drop_begin(C.G.upstream(View, SharesGraph)), [&](ValueId Base) {
    if (!MayRecord.test(Base.index()))
      return false;
    // An optimizer changes a parameter out of our sight.
    if (!SharesGraph(Base) && !C.Bytes.allocates(Base))
      return true;
    return any_of(C.G[Base].Changes, [&](ValueId Change) {
      return meetsSameTensor(C, C.G[View].Step, C.G[Change].Step, Base);
    });
  });
}

SmallVector<StepId, 2> GuardConditions::companionsOf(StepId S) const {
  const Instruction &I = C.E.instruction(S);
  const bool IsView = I.Op.Alias != Aliasing::Copy && !I.Op.CutsGraph;
  SmallVector<StepId, 2> Found;
  // A linear layer, too, may return a view.
  if (I.Kind != Opcode::Compute || !(IsView || I.computes(Origin::Model)) ||
      C.Grad.modeAt(S) == Mode::Off)
    return Found;
  // A conversion returns its operand or a copy, and never a view.
  const bool Converts =
      I.Op.Alias == Aliasing::MayAlias && I.Op.Shape == ResultShape::Pointwise;
  for (const ValueId V : C.G.definedBy(S))
    if (IsView && !Converts && mayGoStale(V))
      for (const ValueId Handle :
           C.G.downstream(V, [&](ValueId User) { return C.G.isCopy(User); }))
        copy_if(C.G[Handle].Readers, std::back_inserter(Found),
                [&](StepId Reader) {
                  return C.E.instruction(Reader).Kind != Opcode::Copy;
                });
  for (const ValueId V : C.G.definedBy(S))
    for (const ValueId Change : C.G[V].Changes)
      if (C.Grad.modeAt(C.G[Change].Step) != Mode::Off &&
          any_of(drop_begin(C.G[Change].Operands, IsView ? 0 : 1),
                 [&](const Values &Operand) {
                   return any_of(Operand, [&](ValueId Input) {
                     return MayRecord.test(Input.index());
                   });
                 }))
        Found.push_back(C.G[Change].Step);
  return Found;
}

} // namespace tensorlife
