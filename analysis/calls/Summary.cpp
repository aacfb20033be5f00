//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads a function's effects off its own context, and writes them as facts.
///
//===----------------------------------------------------------------------===//

#include "analysis/calls/Summary.h"
#include "analysis/memory/Aliases.h"
#include "ir/Builder.h"
#include <set>

using namespace llvm;

namespace tensorlife {
namespace {

/// An argument, or one member of it.
struct Input {
  Place Where; ///< In the summary.
  CellSet Cells;
  ValueSet Derived; ///< What shares its storage or its graph.
};

class Summariser {
public:
  explicit Summariser(const Context &Ctx);

  Function take() { return std::move(Summary); }

private:
  bool isUsedWhole(CellId Object) const;
  bool keeps(StepId S) const;
  bool isKept(const ValueSet &Derived) const;
  bool isChanged(const Input &In) const;
  void addInput(const Place &Where, CellId Root);
  void addParameter(const Place &Argument);
  bool addFreshResult(const Place &Where, CellId Part);
  void addGlobals();
  void addEvents();

  const Context &Ctx;
  const StepId Call = *find_if(Ctx.Order, [&](StepId S) {
    return Ctx.Flow.instruction(S).Kind == Opcode::Call;
  });
  const Function &Original =
      Ctx.Flow.P.Functions[Ctx.Flow.instruction(Call).Callee];
  const CellSet Returned = Ctx.Mem.reachable(Ctx.mentions(Call).Written);
  /// For each cell, the pointers to it.
  std::vector<CellList> Pointers;
  std::vector<Input> Inputs;
  Function Summary;
  Builder B{Summary};
};

} // namespace

/// The context knows only the members that the function names. A use of the
/// whole object reaches the others too.
bool Summariser::isUsedWhole(CellId Object) const {
  auto Accesses = [&](CellId C, StepId S) {
    return is_contained(Ctx.mentions(S).Read, C) ||
           is_contained(Ctx.mentions(S).Written, C);
  };
  return Ctx.Mem.isLeaf(Object) || Ctx.Mem.findPart(Object, Element) ||
         any_of(Ctx.stepsNaming(Object),
                [&](StepId S) {
                  return Ctx.Flow.instruction(S).Kind != Opcode::Bind &&
                         Accesses(Object, S);
                }) ||
         any_of(Pointers[Object.index()], [&](CellId Pointer) {
           return Ctx.Mem[Pointer].Escaped || Returned.contains(Pointer) ||
                  any_of(Ctx.Values.storedIn(Pointer), [&](ValueId V) {
                    return any_of(Ctx.Values[V].Readers,
                                  [&](StepId S) { return keeps(S); });
                  });
         });
}

/// Whether the function's step \p S may keep, free or differentiate what it
/// reads.
bool Summariser::keeps(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  if (Ctx.isInDriver(S) || I.Kind != Opcode::Use)
    return Ctx.Flow[S].Opaque;
  return !is_contained({UseKind::Data, UseKind::Metadata, UseKind::Scalar,
                        UseKind::Export, UseKind::Lend},
                       I.Use);
}

bool Summariser::isKept(const ValueSet &Derived) const {
  return any_of(Derived, [&](ValueId V) {
    const Value &Here = Ctx.Values[V];
    // A change in place reaches handles that are out of sight.
    return !Here.Cell ||
           (Here.Step && Ctx.Mem[Here.Cell].Escaped &&
            Ctx.Mem[Here.Cell].Kind != Cell::Temporary) ||
           any_of(Here.Readers, [&](StepId S) { return keeps(S); });
  });
}

bool Summariser::isChanged(const Input &In) const {
  auto Outlasts = [&](CellId Pointer) {
    return !In.Cells.contains(Pointer) &&
           (Ctx.Mem[Pointer].Escaped || Returned.contains(Pointer));
  };
  return any_of(In.Cells, [&](CellId C) {
    return any_of(Ctx.Values.storedIn(C),
                  [&](ValueId V) { return bool(Ctx.Values[V].Step); }) ||
           any_of(Pointers[C.index()], Outlasts) ||
           any_of(Ctx.stepsNaming(C), [&](StepId S) {
             const Instruction &I = Ctx.Flow.instruction(S);
             return (I.Moves || I.isUse(UseKind::Remove) ||
                     I.isUse(UseKind::Pin) || I.isUse(UseKind::Share)) &&
                    is_contained(Ctx.mentions(S).Read, C);
           });
  });
}

void Summariser::addInput(const Place &Where, CellId Root) {
  Input In{Where, Ctx.Mem.reachable(Root), {}};
  ValueList Given;
  for (const CellId C : In.Cells)
    append_range(Given, Ctx.Values.storedIn(C));
  const ValueSet Views = viewsOf(Ctx, Given);
  In.Derived = Ctx.Values.downstream(Views.getArrayRef(), [&](ValueId V) {
    return Ctx.Grad.passesGradient(V);
  });
  // The function may call the callables in it, whose effects it does not know.
  const bool IsKept =
      isKept(In.Derived) ||
      any_of(In.Cells, [&](CellId C) { return Ctx.Mem[C].From == Code; }) ||
      any_of(Views,
             [&](ValueId V) { return Returned.contains(Ctx.Values[V].Cell); });
  B.use(isChanged(In) ? UseKind::EscapeMutable
        : IsKept      ? UseKind::Escape
                      : UseKind::Data,
        Where)
      .Accesses = Access::Any;
  Inputs.push_back(std::move(In));
}

void Summariser::addParameter(const Place &Argument) {
  const Place Parameter = B.variable(Storage::Reference);
  Summary.Parameters.push_back(Parameter.Root);
  for (const CellId Object : Ctx.Mem.find(FrameId(0), Argument / Pointee)) {
    if (isUsedWhole(Object))
      return addInput(Parameter / Pointee, Object);
    for (const auto &[Member, Part] : Ctx.Mem[Object].Parts)
      addInput(Parameter / Pointee / Member, Part);
  }
}

/// Defines \p Where as the tensor that the function makes for \p Part of its
/// result, if nothing else has a handle to that.
bool Summariser::addFreshResult(const Place &Where, CellId Part) {
  const ArrayRef<ValueId> Results = Ctx.Values.storedIn(Part);
  const Aliases Handles(Ctx, Results);
  auto IsFresh = [&](ValueId V) {
    return Ctx.Bytes.sharesStorage(V) ||
           (Ctx.Bytes.allocates(V) &&
            !Ctx.Values.instruction(V).computes(Origin::DeviceMalloc));
  };
  if (Ctx.Mem[Part].IsPointer || Handles.sources().empty() ||
      !all_of(Handles.sources(), IsFresh) || isKept(Handles.all()))
    return false;

  Operation Op;
  Op.MayRequireGrad = true;
  Place Model;
  Location Made = Original.Text.Begin;
  for (const ValueId V : Results) {
    Op.Target = std::max(Op.Target, Ctx.Bytes.device(V));
    Op.Extent = std::max(Op.Extent, std::min(Ctx.Bytes.size(V), Size::Unknown));
    if (!Ctx.Grad.carriesGraph(V))
      continue;
    const StepId Start = Ctx.Values[Ctx.Grad.startOfGraph(V)].Step;
    if (Ctx.Trains.runsBackward(FrameId(1)) ||
        !Ctx.Flow.instruction(Start).computes(Origin::Model) ||
        any_of(Ctx.Grad.neededBy(Ctx.Grad.startOfGraph(V)),
               [&](StepId S) { return !Ctx.isInDriver(S); }))
      return false;
    Op.From = Origin::Model;
    Op.RequiresGrad = true;
    Made = Ctx.locationOf(Start);
    for (const Input &In : Inputs)
      if (any_of(Ctx.Mem.find(Ctx.Flow[Start].Frame,
                              Ctx.Flow.instruction(Start).Subject),
                 [&](CellId C) { return In.Cells.contains(C); }))
        Model = In.Where;
  }
  SmallVector<Place> Operands;
  for (const Input &In : Inputs)
    if (any_of(Results, [&](ValueId V) { return In.Derived.contains(V); }))
      Operands.push_back(In.Where);
  // What the function can't place is where its operands are.
  if (Op.Target == Device::Unknown && !Operands.empty())
    Op.Target = Device::Unset;

  // With no operand, it would be a leaf that a factory has made.
  if (Operands.empty())
    Operands.push_back(B.value(Origin::Operator));

  Instruction &I = B.compute(Where, Op, Operands);
  I.Subject = Model;
  I.Accesses = Access::Any;
  I.At = Made;
  return true;
}

void Summariser::addGlobals() {
  for (const CellId C : Ctx.Mem.ids())
    if (Ctx.Mem[C].Kind == Cell::Global && !Ctx.Mem[C].Parent) {
      Variable Shared = *Ctx.Mem[C].Declared;
      Shared.In = B.In;
      B.use(UseKind::EscapeMutable,
            Place{Summary.Variables.add(std::move(Shared)), {}});
    }
}

/// What concerns the whole program may or may not happen in one call.
void Summariser::addEvents() {
  std::set<UseKind> Events;
  std::set<Switch> Switched;
  for (const StepId S : Ctx.Order) {
    const Instruction &I = Ctx.Flow.instruction(S);
    if (Ctx.isInDriver(S))
      continue;
    if (I.isBackward() ||
        (I.Kind == Opcode::Use && I.Use >= UseKind::Synchronize))
      Events.insert(I.Use);
    if (I.Kind == Opcode::SetMode)
      Switched.insert(I.Sets);
  }
  // These are about the statements around them.
  Events.erase(UseKind::IdleGuard);
  Events.erase(UseKind::Evaluate);
  Events.erase(UseKind::WhileTraining);
  B.choose(2, [&](unsigned Happens) {
    if (!Happens)
      return;
    for (const UseKind Event : Events)
      if (Event < UseKind::Synchronize)
        B.use(Event, B.value(Origin::Unknown));
      else
        B.use(Event);
  });
  if (Ctx.Grad.modeAt(Expansion::returnPoint(Call)) == Mode::On)
    Switched.erase(Switch::Autograd);
  for (const Switch Which : Switched) {
    Instruction &I = B.emit(Opcode::SetMode);
    I.Sets = Which;
    I.At = {};
  }
}

Summariser::Summariser(const Context &Ctx)
    : Ctx(Ctx), Pointers(Ctx.Mem.size()) {
  for (const CellId Pointer : Ctx.Mem.ids())
    for (const CellId Target : Ctx.Mem[Pointer].Targets)
      Pointers[Target.index()].push_back(Pointer);

  Summary.Spelling = Original.Spelling;
  Summary.Owner = Original.Owner;
  Summary.Overrides = Original.Overrides;
  Summary.IsConstructor = Original.IsConstructor;
  Summary.IsDestructor = Original.IsDestructor;
  B.At = Original.Text.Begin;
  B.Blame = {Doubt::Summary, Original.Spelling};
  B.use(UseKind::Unfollowed);
  for (const Place &Argument : Ctx.Flow.instruction(Call).Args)
    addParameter(Argument);
  addGlobals();
  addEvents();

  const Place Result{Summary.Result, {}};
  const CellId Whole = Ctx.mentions(Call).Written[0];
  if (!Ctx.Mem.isLeaf(Whole) || !addFreshResult(Result, Whole)) {
    // An unknown result leads no gradient back, so its inputs must escape.
    for (const Input &In : Inputs)
      if (any_of(In.Derived, [&](ValueId V) {
            return Returned.contains(Ctx.Values[V].Cell);
          }))
        B.use(UseKind::Escape, In.Where);
    B.compute(Result, {Origin::Unknown});
  }
  B.link(B.Current, Function::Exit);
}

Function summarise(const Context &Ctx) { return Summariser(Ctx).take(); }

} // namespace tensorlife
