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

GuardConditions::GuardConditions(const Context &Ctx)
    : Ctx(Ctx), Wasted(Ctx), MayRecord(Ctx.Values.size()),
      CachesCasts(Ctx.Flow.Steps.size()),
      BehindLoans(findGraphsBehindLoans(Ctx)), OneStream(proveOneStream(Ctx)) {
  for (const StepId S : Ctx.stepsUsing(UseKind::Unfollowed))
    if (!Ctx.Flow.instruction(S).Args.empty())
      Destructor = S;
  findRecorders();
  findCachedCasts();
}

void GuardConditions::findRecorders() {
  ValueList Sources;
  for (const ValueId V : Ctx.Values.ids()) {
    const Instruction &I = Ctx.Values.instruction(V);
    if (I.Op.RequiresGrad || I.Op.MayRequireGrad || I.Kind == Opcode::Call ||
        I.isEscape() || I.computes(Origin::Initial) ||
        I.computes(Origin::Unknown) || I.computes(Origin::Parameter) ||
        I.computes(Origin::Gradient) || Ctx.Grad.requiresGrad(V))
      Sources.push_back(V);
  }
  // A flag that is known only at run time counts as a freeze.
  for (const UseKind Switches : {UseKind::Freeze, UseKind::RequireGrad})
    for (const StepId S : Ctx.stepsUsing(Switches))
      append_range(Sources, Aliases(Ctx, Ctx.Values.readBy(S)).sources());

  // A tensor that is changed in place takes on the graph of the change.
  ValueSet Found(Sources.begin(), Sources.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index) {
    const ValueId V = Found[Index];
    MayRecord.set(V.index());
    for (const ValueId User : Ctx.Values[V].Users)
      if (!Found.contains(User) &&
          (!Ctx.Values[V].Cell || !Ctx.Values[User].Cell ||
           (Ctx.Grad.passesGradient(User) &&
            !is_contained(Ctx.Values[User].Settings, V))))
        Found.insert(User);
  }
}

bool GuardConditions::records(ValueId V) const {
  const Instruction &I = Ctx.Values.instruction(V);
  return Ctx.Grad.passesGradient(V) &&
         (Ctx.Grad.carriesGraph(V) ||
          (I.computes(Origin::Model) && I.Op.RequiresGrad));
}

static bool switchesAutocast(const Instruction &I) {
  return I.Kind == Opcode::SetMode && I.Sets == Switch::Autocast;
}

void GuardConditions::findCachedCasts() {
  SmallVector<StepId> Starts, Users;
  copy_if(Ctx.Order, std::back_inserter(Starts), [&](StepId S) {
    return switchesAutocast(Ctx.Flow.instruction(S)) &&
           Ctx.Flow.instruction(S).To != Mode::Off;
  });
  // Each kind of device has a switch of its own, so no switch ends the search.
  const std::vector<StepId> Casting =
      Ctx.stepsAfter(Starts, [](StepId) { return false; });
  copy_if(Casting, std::back_inserter(Users), [&](StepId S) {
    return (Ctx.isInDriver(S) && !Ctx.Flow.runsMain()) || Ctx.Flow[S].Opaque ||
           Ctx.Flow.instruction(S).isUse(UseKind::Unfollowed) ||
           any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
             return Ctx.Values.instruction(V).Kind == Opcode::Compute &&
                    MayRecord.test(V.index()) && Ctx.Grad.passesGradient(V) &&
                    Ctx.Grad.isNeeded(V);
           });
  });
  BitVector Reused(Ctx.Flow.Steps.size());
  for (const StepId S : Ctx.stepsAfter(
           Users,
           [&](StepId S) {
             return Ctx.Flow.instruction(S).isUse(UseKind::ClearCasts);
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
    return Ctx.Mem.find(Ctx.Flow[Run].Frame, Ctx.Flow.instruction(Run).Subject);
  };
  const CellList Module = ModuleOf(S);
  const StepId TrainsIt =
      Module.empty()
          ? StepId()
          : Ctx.findAfter(
                S,
                [&](StepId Next) {
                  return any_of(Ctx.Values.definedBy(Next),
                                [&](ValueId V) {
                                  return records(V) &&
                                         Ctx.Grad.isDifferentiated(V);
                                }) &&
                         ModuleOf(Next) == Module;
                },
                [&](StepId Next) {
                  return Ctx.Flow.instruction(Next).isUse(
                             UseKind::ClearCasts) ||
                         switchesAutocast(Ctx.Flow.instruction(Next));
                });
  if (TrainsIt)
    Result.refute(Reason, Ctx.locationOf(TrainsIt));
  else
    Result.doubt(Reason, Ctx.locationOf(S));
  return Result;
}

/// Whether \p S runs code that the facts do not describe.
static bool runsUnknownCode(const Context &Ctx, StepId S) {
  const Instruction &I = Ctx.Flow.instruction(S);
  if (I.isUse(UseKind::Unfollowed) || Ctx.Flow[S].Opaque ||
      Ctx.Mem.runsUnknownLayer(S))
    return true;
  return I.isEscape() && any_of(Ctx.Values.readBy(S), [&](ValueId V) {
           return Ctx.Mem[Ctx.Values[V].Cell].From == Code;
         });
}

/// Whether \p S empties or replaces what may own an object with a destructor.
static bool mayDestroy(const Context &Ctx, StepId S) {
  const Instruction &I = Ctx.Flow.instruction(S);
  if (I.Target)
    return spellingOf(Ctx, S).HidesDestructor ||
           !spellingOf(Ctx, S).Hazard.empty();
  const bool Empties = I.Kind == Opcode::Clear && !I.Assumed &&
                       any_of(Ctx.mentions(S).Written, [&](CellId C) {
                         return Ctx.Mem[C].Kind != Cell::Temporary;
                       });
  return (Empties || I.isUse(UseKind::Remove)) && Ctx.statementOf(S) &&
         Ctx.statementOf(S)->Kind == Statement::Expression;
}

Proof GuardConditions::proveForCode(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  Proof Result;
  if (I.isBackward())
    Result.refute("it would cover a backward pass", I.At);
  else if (I.isUse(UseKind::ReadGradMode))
    Result.refute("the code reads the grad mode", I.At);
  else if (I.isUse(UseKind::RetainGrad))
    Result.doubt("a call of retain_grad() would then throw", I.At);
  else if (runsUnknownCode(Ctx, S) ||
           (I.Kind == Opcode::Compute && I.Accesses == Access::Any))
    Result.doubt("it would cover code that was not analysed", Ctx.Flow, S);
  else if (Destructor && mayDestroy(Ctx, S))
    Result.doubt("it may cover a destructor that was not analysed",
                 Ctx.locationOf(Destructor));
  else if (I.Sets == Switch::Autograd &&
           (I.Kind == Opcode::SetMode ||
            (I.Kind == Opcode::EnterGuard && I.To == Mode::Unknown)))
    Result.doubt("the grad mode is also switched by hand", I.At);
  return Result;
}

Proof GuardConditions::proveForValue(ValueId V) const {
  const Instruction &I = Ctx.Values.instruction(V);
  Proof Result;
  if (records(V) && !Wasted.contains(V))
    Result.refute("a gradient needs the result", I.At);
  if (I.Op.IsOpaque)
    Result.doubt("the model may take gradients inside its forward()");
  if (!MayRecord.test(V.index()))
    return Result;
  if (Ctx.Grad.isNeeded(V))
    Result.doubt("code that was not analysed may differentiate a result",
                 Ctx.Flow, Ctx.Grad.needOf(V));
  if (Ctx.Grad.isFlagRead(V) ||
      (I.Kind == Opcode::Mutate &&
       any_of(Ctx.Values.readBy(Ctx.Values[V].Step),
              [&](ValueId Read) { return Ctx.Grad.isFlagRead(Read); })))
    Result.doubt("the program saves or reads whether a result requires a "
                 "gradient",
                 I.At);
  for (const ValueId Copy : viewsOf(Ctx, V))
    if (const CellId Home = Ctx.Values[Copy].Cell)
      Result.add(
          unless(Ctx, Ctx.Mem[Home].GlimpsedAt,
                 "code that was not analysed may differentiate a result"));
  Result.add(BehindLoans.lookup(V));
  Result.add(OneStream);
  if (I.computes(Origin::Model) || Ctx.Grad.startOfGraph(V) == V)
    Result.add(proveNoCastIsReused(Ctx.Values[V].Step));
  return Result;
}

/// An operator or a layer that works in place adds to its operand's graph, and
/// under a guard would change the operand unrecorded.
Proof GuardConditions::proveNoOperandIsRewritten(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  Proof Result;
  // An opaque model is in doubt anyway.
  if (I.Kind != Opcode::Compute || !I.may(Access::Write) || I.Op.IsOpaque)
    return Result;
  const bool IsAsked = !Ctx.stepsUsing(UseKind::InPlaceLayer).empty();
  const Aliases Operands(Ctx, Ctx.Values.readBy(S));
  if (any_of(Operands.all(), [&](ValueId V) {
        return (IsAsked ? MayRecord.test(V.index())
                        : Ctx.Grad.carriesGraph(V)) &&
               Ctx.Grad.isNeeded(V);
      }))
    Result.doubt("it may change a tensor in place whose graph is needed", I.At);
  return Result;
}

Proof GuardConditions::proveFor(StepId S) const {
  // The guard's end would undo a switch, whatever the mode is before it.
  if (Ctx.Grad.modeAt(S) == Mode::Off &&
      Ctx.Flow.instruction(S).Kind != Opcode::SetMode)
    return {};
  Proof Result = proveForCode(S);
  Result.add(proveNoOperandIsRewritten(S));
  if (S.index() == Ctx.Flow.Frames[Ctx.Flow[S].Frame].FirstStep) {
    auto [Known, IsNew] = OtherBuilds.try_emplace(&Ctx.Flow.function(S));
    if (IsNew)
      Known->second =
          proveNoCallInOtherBuilds(Ctx.Flow.P, Ctx.Flow.function(S));
    Result.add(Known->second);
  }
  const Opcode Kind = Ctx.Flow.instruction(S).Kind;
  if (Kind == Opcode::Compute || Kind == Opcode::Mutate)
    for (const ValueId V : Ctx.Values.definedBy(S))
      // A layer with no input in sight records all the same, and so does a
      // change that passes no gradient on.
      if (Ctx.Grad.passesGradient(V) || Kind == Opcode::Mutate ||
          Ctx.Values.instruction(V).computes(Origin::Model))
        Result.add(proveForValue(V));
  return Result;
}

/// Whether the base of \p View may have a graph, and be changed in place later.
bool GuardConditions::mayGoStale(ValueId View) const {
  auto SharesGraph = [&](ValueId V) { return Ctx.Values.sharesGraph(V); };
  return any_of(drop_begin(Ctx.Values.upstream(View, SharesGraph)),
                [&](ValueId Base) {
                  if (!MayRecord.test(Base.index()))
                    return false;
                  // An optimizer changes a parameter out of our sight.
                  if (!SharesGraph(Base) && !Ctx.Bytes.allocates(Base))
                    return true;
                  return any_of(Ctx.Values[Base].Changes, [&](ValueId Change) {
                    return meetsSameTensor(Ctx, Ctx.Values[View].Step,
                                           Ctx.Values[Change].Step, Base);
                  });
                });
}

SmallVector<StepId, 2> GuardConditions::companionsOf(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  const bool IsView = I.Op.Alias != Aliasing::Copy && !I.Op.CutsGraph;
  SmallVector<StepId, 2> Found;
  // A layer, or an operator that is made of others, may return a view of its
  // own intermediate result.
  const bool IsComposite =
      I.computes(Origin::Model) ||
      (I.computes(Origin::Operator) && I.Op.Shape == ResultShape::Other &&
       !I.Op.CutsGraph);
  if (I.Kind != Opcode::Compute || !(IsView || IsComposite) ||
      Ctx.Grad.modeAt(S) == Mode::Off)
    return Found;
  // A conversion returns its operand or a copy, and never a view.
  const bool Converts =
      I.Op.Alias == Aliasing::MayAlias && I.Op.Shape == ResultShape::Pointwise;
  for (const ValueId V : Ctx.Values.definedBy(S))
    if (IsView && !Converts && mayGoStale(V))
      for (const ValueId Handle : viewsOf(Ctx, V))
        copy_if(Ctx.Values[Handle].Readers, std::back_inserter(Found),
                [&](StepId Reader) {
                  return Ctx.Flow.instruction(Reader).Kind != Opcode::Copy;
                });
  for (const ValueId V : Ctx.Values.definedBy(S))
    for (const ValueId Change : Ctx.Values[V].Changes)
      if (Ctx.Grad.modeAt(Ctx.Values[Change].Step) != Mode::Off &&
          any_of(drop_begin(Ctx.Values[Change].Operands, IsView ? 0 : 1),
                 [&](const ValueList &Operand) {
                   return any_of(Operand, [&](ValueId Input) {
                     return MayRecord.test(Input.index());
                   });
                 }))
        Found.push_back(Ctx.Values[Change].Step);
  return Found;
}

} // namespace tensorlife
