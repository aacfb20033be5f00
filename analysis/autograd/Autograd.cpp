//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Propagates graphs forwards and the need for them backwards.
///
//===----------------------------------------------------------------------===//

#include "analysis/autograd/Autograd.h"
#include "analysis/autograd/BackwardPasses.h"
#include "analysis/autograd/GradModes.h"
#include "analysis/autograd/InferenceOnly.h"

using namespace llvm;

namespace tensorlife {

Autograd::Autograd(const Expansion &Flow, const Memory &Mem,
                   const ValueGraph &Values, const Training &Trains,
                   ArrayRef<StepId> Order)
    : Flow(Flow), Mem(Mem), Values(Values), Trains(Trains),
      Modes(computeGradModes(Flow, Order)), Levels(Values.size()),
      Starts(Values.size()), Needs(Values.size()), Escapes(Values.size()),
      Differentiated(Values.size()), FlagRead(Values.size()),
      Consumed(Values.size()), Cut(Values.size()), GraphFree(Values.size()),
      Detached(Values.size()), Required(Values.size()) {
  applyInPlaceSwitches(Order);
  findCuts();
  propagateLevels();
  inferGraphsOfLosses(Order);

  // A library that gets a result of a program which only serves is taken not
  // to differentiate it.
  const bool Serves =
      Trains.isRuledOut() && !handsOutParameters(Flow, Mem, Values);
  for (const ValueId V : Values.ids()) {
    const ArrayRef<StepId> Readers = Values[V].Readers;
    if (const auto *Reader =
            find_if(Readers, [&](StepId S) { return needsGraph(S); });
        Reader != Readers.end())
      Needs[V.index()] = *Reader;
    else if (isExposed(V))
      Needs[V.index()] = exposerOf(V);
    Differentiated[V.index()] =
        any_of(Readers, [&](StepId S) { return differentiates(S); });
    Escapes[V.index()] = Serves ? StepId() : findExit(V);
    FlagRead[V.index()] = any_of(Readers, [&](StepId S) {
      return Flow.instruction(S).may(Access::GradFlag) || mayBeRefused(S, V);
    });
    Consumed[V.index()] =
        any_of(Readers, [&](StepId S) { return consumes(S, V); });
  }
  for (const StepId S : Order)
    if (Mem.runsUnknownLayer(S))
      markInputsOfLayers(S);
  if (Serves)
    for (const ValueId V : valuesForCallers(Flow, Mem, Values))
      Escapes[V.index()] = exposerOf(V);
  spreadBackwards(Needs);
  spreadBackwards(Escapes);
  for (BitVector *Marked : {&Differentiated, &FlagRead, &Consumed})
    spreadBackwards(*Marked);
  findSpentGraphs();
  // Callers have no say in the mode of a worker thread, so its graph is not
  // one that they asked for.
  if (Serves)
    for (const ValueId V : Values.ids())
      if (Values[V].Step && Flow.isOnNewThread(Values[V].Step))
        Escapes[V.index()] = {};
}

/// A layer that is out of sight may read the flag of its holder's inputs. What
/// the layers are given last is the holder's own result.
void Autograd::markInputsOfLayers(StepId Call) {
  for (const CellId Given :
       Mem.find(Flow[Call].Frame, Flow.instruction(Call).Args[1] / Pointee))
    if (const ArrayRef<ValueId> Inputs = Values.storedIn(Given);
        !Inputs.empty())
      for (const ValueId V : Inputs.drop_back())
        FlagRead.set(V.index());
}

/// A second backward pass from a loss would throw, so unknown code has no use
/// for the graph of a stored copy, though it can tell that it has gone.
void Autograd::findSpentGraphs() {
  auto IsHandle = [&](ValueId V) { return Values.isCopyOrPart(V); };
  ValueList Losses;
  for (const ValueId V : Values.ids())
    if (Values[V].Cell && !Mem[Values[V].Cell].Parent && isConsumed(V) &&
        any_of(Values[V].Readers, [&](StepId S) {
          return Flow.instruction(S).isUse(UseKind::Backward);
        }))
      Losses.push_back(V);
  ValueSet Sources = Values.upstream(Losses, IsHandle);
  // Where most of what a loop collects goes on to unknown code, the pass
  // has spent the graphs of the predictions and of the loss's terms too.
  const bool IsOpenEnded = Flow.P.Written.IsOpenEnded;
  if (IsOpenEnded) {
    // A pass from a running sum of the losses would throw too.
    auto AddsOrScales = [&](ValueId V) {
      return IsHandle(V) ||
             (passesGradient(V) &&
              Values.instruction(V).Op.Shape == ResultShape::Pointwise);
    };
    ValueSet Terms = Values.upstream(Losses, AddsOrScales);
    Terms.remove_if([&](ValueId V) { return !carriesGraph(V); });
    Sources.set_union(Values.downstream(Terms.getArrayRef(), AddsOrScales));
    for (const ValueId V : Values.ids())
      if (isConsumed(V) && carriesGraph(V) && !IsHandle(V))
        Sources.insert(V);
  }
  for (const ValueId V :
       Values.downstream(Sources.getArrayRef(), [&](ValueId User) {
         return IsOpenEnded ? IsHandle(User) : Values.isCopy(User);
       }))
    if (Values.isCopy(V) && isNeeded(V) && !isDifferentiated(V)) {
      Needs[V.index()] = {};
      FlagRead.set(V.index());
    }
}

/// detach_() and requires_grad_() act on every handle of their tensor.
void Autograd::applyInPlaceSwitches(ArrayRef<StepId> Order) {
  // The parameters that each loop switches off, and those that it switches on.
  SetVector<std::pair<ValueId, RegionId>> Off, On;
  for (const StepId S : Order) {
    const Instruction &I = Flow.instruction(S);
    const bool Requires = I.isUse(UseKind::RequireGrad);
    if (!Requires && !I.isUse(UseKind::Freeze) &&
        !I.isUse(UseKind::DetachInPlace))
      continue;
    // A bundle of unknown layout, such as an LSTM's state, is detached by its
    // parts.
    auto IsHandle = [&](ValueId V) {
      return I.isUse(UseKind::DetachInPlace) ? Values.isCopyOrPart(V)
                                             : Values.isCopy(V);
    };
    for (const ValueId V : Values.upstream(Values.readBy(S), IsHandle)) {
      if (Values.instruction(V).computes(Origin::Parameter) &&
          !I.isUse(UseKind::DetachInPlace))
        (Requires ? On : Off).insert({V, Flow[S].Region});
      (Requires ? Required : Detached).set(V.index());
    }
  }
  // A loop that does both picks the layers to fine-tune.
  for (const auto &[V, Loop] : Off)
    if (!Flow.Regions[Loop].repeats() || !On.contains({V, Loop})) {
      const CellSet Parts = Mem.reachable(
          Mem.find(Flow[Values[V].Step].Frame, Values.instruction(V).Subject));
      Frozen.insert(Parts.begin(), Parts.end());
    }
}

/// Marks the values whose graph the program removes on purpose.
void Autograd::findCuts() {
  auto IsCopy = [&](ValueId V) { return Values.isCopy(V); };
  for (const ValueId V : Values.ids()) {
    const Instruction &I = Values.instruction(V);
    if (!(I.computes(Origin::Operator) || I.computes(Origin::Model)) ||
        I.Args.empty() || !Values[V].Changes.empty() ||
        Required.test(V.index()))
      continue;
    const bool Detaches = I.Op.detaches();
    const bool OnPurpose = Detaches || modeOf(V) == Mode::Off;
    const bool FromGraphFree =
        I.computes(Origin::Operator) &&
        all_of(Values[V].Operands, [&](const ValueList &Operand) {
          return all_of(Operand, [&](ValueId Input) {
            return GraphFree.test(Input.index());
          });
        });
    if (!OnPurpose && !I.Op.CutsGraph && !FromGraphFree)
      continue;
    for (const ValueId Copy : Values.downstream(V, [&](ValueId User) {
           return IsCopy(User) && !Values.instruction(User).Sweeps;
         })) {
      const CellId Home = Values[Copy].Cell;
      GraphFree.set(Copy.index());
      if (OnPurpose && Mem[Home].Singular)
        Cut.set(Copy.index());
      // `entry = entry.detach()` can't kill the store that it replaces.
      if (Detaches && !Mem[Home].Singular && !Values.instruction(Copy).Appends)
        for (const ValueId Replaced :
             Values.upstream(Values[V].Operands[0], [&](ValueId From) {
               return IsCopy(From) && Values[From].Cell != Home;
             }))
          if (Values[Replaced].Cell == Home)
            Detached.set(Replaced.index());
    }
  }
}

std::pair<Autograd::Level, ValueId>
Autograd::levelOfOperand(ArrayRef<ValueId> Of, bool PicksOne) const {
  // Where one path detaches a variable and another doesn't, the branch is the
  // author's own switch, and we can't tell which way it goes. Nor can we tell
  // which entry of a mixed container is picked.
  std::pair<Level, ValueId> Best{None, {}};
  for (const ValueId V : Of) {
    if (Levels[V.index()] <= Best.first)
      continue;
    if (none_of(Of, [&](ValueId Other) {
          return (PicksOne ? GraphFree : Cut).test(Other.index()) &&
                 Values[Other].Cell == Values[V].Cell;
        }))
      Best = {Levels[V.index()], Starts[V.index()]};
  }
  return Best;
}

bool Autograd::getsTensor(ValueId V) const {
  auto IsCopy = [&](ValueId Input) { return Values.isCopy(Input); };
  return any_of(Values[V].Operands, [&](const ValueList &Operand) {
    return any_of(Values.upstream(Operand, IsCopy), [&](ValueId Input) {
      return !IsCopy(Input) && Values.instruction(Input).Kind != Opcode::Clear;
    });
  });
}

bool Autograd::hasTrainableModule(ValueId V) const {
  const Instruction &I = Values.instruction(V);
  // A script's method that gets no tensor is a getter or a setter.
  if (I.Op.IsOpaque && !getsTensor(V))
    return false;
  return (I.computes(Origin::Model) || I.computes(Origin::Parameter)) &&
         I.Op.RequiresGrad &&
         none_of(Mem.find(Flow[Values[V].Step].Frame, I.Subject),
                 [&](CellId C) { return Frozen.contains(C); });
}

/// Whether \p V is what code out of sight has left in a member that is meant
/// for a parameter. Which objects a freezing reaches there is not known.
bool Autograd::isUnseenWeight(ValueId V) const {
  const Instruction &I = Values.instruction(V);
  const CellId Home = Values[V].Cell;
  return (I.computes(Origin::Initial) || I.computes(Origin::Unknown) ||
          I.isEscape()) &&
         Flow.P.WeightMembers.contains(Mem[Home].From) && !freezesAnyModel();
}

std::pair<Autograd::Level, ValueId> Autograd::levelOf(ValueId V) const {
  const Instruction &I = Values.instruction(V);
  const Value &Here = Values[V];
  if (Detached.test(V.index()))
    return {None, {}};
  for (const ValueId Change : Here.Changes)
    if (carriesGraph(Change))
      return {Recorded, startOfGraph(Change)};
  if (isUnseenWeight(V))
    return {Leaf, {}};
  const Level Own = Required.test(V.index()) ? Leaf : None;
  if (I.Op.MayCutGraph)
    return {Own, {}};

  std::pair<Level, ValueId> Input{None, {}};
  for (auto [Operand, Arg] : zip(Here.Operands, I.Args))
    Input = std::max(
        Input,
        levelOfOperand(Operand, !I.Sweeps && is_contained(Arg.Path, Element)),
        less_first());
  if (I.Kind == Opcode::Copy)
    return {std::max(Input.first, Own), Input.second};
  if (I.computes(Origin::Parameter))
    return {hasTrainableModule(V) ? Leaf : Own, {}};
  if (I.Args.empty() && I.Kind == Opcode::Compute) {
    const bool Asked =
        I.Op.RequiresGrad || any_of(Here.Settings, [&](ValueId Setting) {
          return Levels[Setting.index()] == Leaf;
        });
    return {Asked && !(I.computes(Origin::Settings) && I.Op.CutsGraph) ? Leaf
                                                                       : Own,
            {}};
  }
  if (!passesGradient(V) || modeOf(V) != Mode::On)
    return {Own, {}};
  // to(device) may hand back the leaf itself.
  if (Input.first == Leaf && I.Op.Alias == Aliasing::MayAlias &&
      !I.Op.ChangesType)
    return Input;
  if (hasTrainableModule(V) || Input.first == Leaf)
    return {Recorded, V};
  return {std::max(Input.first, Own), Input.second};
}

void Autograd::propagateLevels() {
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (const ValueId V : Values.ids()) {
      if (carriesGraph(V))
        continue;
      auto [NewLevel, Start] = levelOf(V);
      if (NewLevel <= Levels[V.index()])
        continue;
      Levels[V.index()] = NewLevel;
      Starts[V.index()] = Start;
      Changed = true;
    }
  }
}

/// The reductions and the loss functions that \p Losses add up or scale.
ValueSet Autograd::termsOf(ArrayRef<ValueId> Losses) const {
  auto IsNumber = [&](const ValueList &Operand) {
    return all_of(Operand,
                  [&](ValueId V) { return Values[V].Operands.empty(); });
  };
  ValueSet Seen(Losses.begin(), Losses.end()), Terms;
  for (unsigned Index = 0; Index != Seen.size(); ++Index) {
    const ValueId V = Seen[Index];
    const Operation &Op = Values.instruction(V).Op;
    const ArrayRef<ValueList> Operands = Values[V].Operands;
    if (requiresGrad(V) || !passesGradient(V))
      continue;
    if (Op.Extent == Size::Small)
      Terms.insert(V);
    // Of two tensors that are multiplied, either may be a count or a weight.
    else if (Values.isCopy(V) ||
             (Op.Shape == ResultShape::Pointwise &&
              (Op.SparesOperands ||
               size_t(count_if(Operands, IsNumber)) + 1 == Operands.size())))
      for (const ValueList &Operand : Operands)
        Seen.insert(Operand.begin(), Operand.end());
  }
  return Terms;
}

/// backward() throws at a tensor with no graph, so what it starts from has one,
/// even where the model is out of sight.
void Autograd::inferGraphsOfLosses(ArrayRef<StepId> Order) {
  ValueList Losses;
  for (const StepId S : Order)
    if (const Instruction &I = Flow.instruction(S);
        I.isBackward() && !I.Args.empty()) {
      const CellList Roots = Mem.find(Flow[S].Frame, I.Args[0]);
      copy_if(Values.readBy(S), std::back_inserter(Losses),
              [&](ValueId V) { return is_contained(Roots, Values[V].Cell); });
    }
  // The terms come first, so that a sum's graph starts where theirs do.
  for (const ValueSet &Shown :
       {termsOf(Losses),
        Values.upstream(Losses, [&](ValueId V) { return Values.isCopy(V); })}) {
    bool Changed = false;
    for (const ValueId V : Shown)
      if (!requiresGrad(V) && !isDetached(V) && passesGradient(V) &&
          Values.instruction(V).Kind == Opcode::Compute) {
        Levels[V.index()] = Recorded;
        Starts[V.index()] = V;
        Changed = true;
      }
    if (Changed)
      propagateLevels();
  }
}

bool Autograd::passesGradient(ValueId V) const {
  const Instruction &I = Values.instruction(V);
  if (Values[V].Operands.empty())
    return false;
  return Values.sharesGraph(V) || (!I.Op.CutsGraph && modeOf(V) != Mode::Off);
}

/// Whether \p S is a pass that frees the graph of \p Read, and runs whenever
/// that has been made.
bool Autograd::consumes(StepId S, ValueId Read) const {
  const Instruction &I = Flow.instruction(S);
  if (!I.isUse(UseKind::Backward) || !I.Of ||
      Flow.function(S).Statements[I.Of].Runs == Condition::Always)
    return I.isUse(UseKind::Backward);
  const Statement &Own =
      Flow.function(S).Statements[wholePassOf(Flow, Mem, Values, S)];
  return Own.Runs == Condition::Always ||
         (Values[Read].Step && Flow[Values[Read].Step].Frame == Flow[S].Frame &&
          Mem[Values[Read].Cell].Kind != Cell::Temporary &&
          Own.Block.contains(Values.instruction(Read).At));
}

bool Autograd::differentiates(StepId S) const {
  const Instruction &I = Flow.instruction(S);
  return I.isBackward() || I.isUse(UseKind::InspectGraph) ||
         I.isUse(UseKind::RequireGrad);
}

/// libtorch throws at an out= operator with a graph, and at a change to a leaf,
/// and a handler can tell.
bool Autograd::mayBeRefused(StepId S, ValueId Read) const {
  const Instruction &I = Flow.instruction(S);
  if (I.Kind != Opcode::Mutate || modeAt(S) == Mode::Off ||
      (I.Accesses == Access::None && Levels[Read.index()] != Leaf))
    return false;
  RegionId R = Flow[S].Region;
  while (R && Flow.Regions[R].S->Kind != Scope::Try)
    R = Flow.Regions[R].Parent;
  return bool(R);
}

/// The member of its own object that a method stores \p V in, if it does.
CellId Autograd::ownMemberOf(ValueId V) const {
  if (!Values[V].Step || !Values[V].Cell)
    return {};
  const Function &F = Flow.function(Values[V].Step);
  if (!F.Owner || F.IsConstructor || Flow.P.Classes[F.Owner].IsModule ||
      Values.instruction(V).Dest.Root != F.Parameters[0])
    return {};
  CellId Member = Values[V].Cell;
  while (Mem[Member].Parent && Flow.P.spelling(Mem[Member].From).empty())
    Member = Mem[Member].Parent;
  return Member;
}

/// Code that is taken to differentiate nothing may well do so if it gets a
/// leaf, or if an optimizer's step waits for gradients.
bool Autograd::onlyComputes(StepId S) const {
  return Flow.instruction(S).OnlyComputes &&
         none_of(Values.readBy(S),
                 [&](ValueId V) { return Levels[V.index()] == Leaf; }) &&
         !Trains.awaitsUnseenPass(S);
}

/// A step that hands \p V to code which may differentiate it.
StepId Autograd::findExit(ValueId V) const {
  // A library that is given one of the user's objects reaches its members only
  // through the user's code, and here none of that trains.
  const CellId Member =
      Trains.isAbsentFromProject() ? ownMemberOf(V) : CellId();
  auto NamesMember = [&](StepId S) {
    return any_of(Flow.instruction(S).Args, [&](const Place &Arg) {
      return any_of(Mem.find(Flow[S].Frame, Arg),
                    [&](CellId C) { return Mem.isPartOf(C, Member); });
    });
  };
  for (const StepId S : Values[V].Readers)
    if (Flow.letsEscape(S) && !onlyComputes(S) && (!Member || NamesMember(S)))
      return S;
  return !Member && isExposed(V) ? exposerOf(V) : StepId();
}

bool Autograd::needsGraph(StepId S) const {
  return differentiates(S) || Flow.letsEscape(S) ||
         Flow.instruction(S).isUse(UseKind::OpaqueInput) ||
         Flow.instruction(S).isUse(UseKind::RetainGrad);
}

bool Autograd::isExposed(ValueId V) const {
  const CellId C = Values[V].Cell;
  const Instruction &I = Values.instruction(V);
  // Unknown code has other handles to what it returned.
  // Another thread's backward pass may come at any time.
  return (C && (Mem[C].Exposed || (Mem[C].Escaped && Trains.runsBackward()) ||
                Mem[C].From == Gradient)) ||
         I.Kind == Opcode::Call || I.computes(Origin::Unknown) ||
         I.computes(Origin::Parameter) || I.computes(Origin::Gradient);
}

StepId Autograd::exposerOf(ValueId V) const {
  if (const CellId C = Values[V].Cell; C && Mem[C].EscapedAt)
    return Mem[C].EscapedAt;
  return Values[V].Step ? Values[V].Step : Expansion::Entry;
}

/// Hands each value's mark on to the unmarked ones that its gradient reaches.
template <typename Marks> void Autograd::spreadBackwards(Marks &Marked) const {
  ValueList Pending;
  copy_if(Values.ids(), std::back_inserter(Pending),
          [&](ValueId V) { return bool(Marked[V.index()]); });
  while (!Pending.empty()) {
    const ValueId V = Pending.pop_back_val();
    auto Mark = [&](ArrayRef<ValueId> Inputs) {
      for (const ValueId Input : Inputs)
        if (!Marked[Input.index()]) {
          Marked[Input.index()] = Marked[V.index()];
          Pending.push_back(Input);
        }
    };
    Mark(Values[V].Changes);
    if (passesGradient(V))
      for (const ValueList &Operand : Values[V].Operands)
        Mark(Operand);
  }
}

SmallVector<StepId> Autograd::neededBy(ArrayRef<ValueId> From) const {
  SmallVector<StepId> Steps;
  ValueSet Found(From.begin(), From.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index) {
    const ValueId V = Found[Index];
    if (isExposed(V) && Values[V].Step)
      Steps.push_back(Values[V].Step);
    copy_if(Values[V].Readers, std::back_inserter(Steps),
            [&](StepId S) { return needsGraph(S); });
    for (const ValueId User : Values[V].Users)
      if (isNeeded(User) &&
          (passesGradient(User) || is_contained(Values[User].Changes, V)))
        Found.insert(User);
  }
  return Steps;
}

} // namespace tensorlife
