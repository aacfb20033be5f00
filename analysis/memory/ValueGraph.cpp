//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Builds the value graph from reaching definitions.
///
//===----------------------------------------------------------------------===//

#include "analysis/memory/ValueGraph.h"

using namespace llvm;

namespace tensorlife {

ValueGraph::ValueGraph(const Expansion &Flow, const Memory &Mem,
                       ArrayRef<StepId> Order, size_t Budget)
    : Flow(Flow), Mem(Mem), Budget(Budget), Effects(Flow.Steps.size()),
      ByCell(Mem.size()) {
  Bits Initial;
  for (const CellId C : Mem.ids())
    if (Mem.isLeaf(C) &&
        (Mem[C].Kind == Cell::Global || Mem[C].Kind == Cell::Foreign))
      Initial.set(All[define({}, C)].Bit);
  for (const StepId S : Order) {
    collectEffects(S);
    CellsRead += definedBy(S).size();
    if (!isSolved())
      return;
  }

  Solution.emplace(Flow, Order, ReachingDefinitions{this}, Initial);
  Solution->forEach([&](StepId S, const Bits &Now) {
    if (isSolved())
      connect(S, Now);
  });
  attachChanges();
  if (!isSolved())
    return;
  for (const ValueId V : All.ids()) {
    for (const ValueList &Operand : All[V].Operands)
      for (const ValueId Input : Operand)
        All[Input].Users.push_back(V);
    for (const ValueId Input : concat<ValueId>(All[V].Settings, All[V].Changes))
      All[Input].Users.push_back(V);
  }
}

const Instruction &ValueGraph::instruction(ValueId V) const {
  static const Instruction AtEntry = [] {
    Instruction I;
    I.Kind = Opcode::Compute;
    I.Op.From = Origin::Initial;
    return I;
  }();
  static const Instruction Merge = [] {
    Instruction I;
    I.Kind = Opcode::Copy;
    I.Args.emplace_back();
    return I;
  }();
  if (All[V].IsMerge)
    return Merge;
  return All[V].Step ? Flow.instruction(All[V].Step) : AtEntry;
}

ValueId ValueGraph::define(StepId S, CellId C) {
  const ValueId V = All.add({});
  All[V].Step = S;
  All[V].Cell = C;
  if (C)
    ByCell[C.index()].push_back(V);
  if (C && !isTemporary(C)) {
    All[V].Bit = Lasting.size();
    Lasting.push_back(V);
  }
  if (S)
    Effects[S.index()].Defines.push_back(V);
  return V;
}

/// An object that is passed to a library again and again would have as many
/// values, and each call would read them all. One unknown value is like
/// another, so past a few the last one stands for the rest.
void ValueGraph::defineUnknown(StepId S, CellId C) {
  constexpr unsigned Distinct = 4;
  auto &[Count, Last] = Unknowns[C];
  if (++Count <= Distinct)
    Last = define(S, C);
  else
    Effects[S.index()].Defines.push_back(Last);
}

void ValueGraph::collectEffects(StepId S) {
  const Instruction &I = Flow.instruction(S);
  const FrameId F = Flow[S].Frame;
  auto Kill = [&](const CellList &Replaced) {
    if (Replaced.size() == 1 && Mem[Replaced[0]].Singular)
      append_range(Effects[S.index()].Kills, Mem.leaves(Replaced[0]));
  };

  if (I.Kind == Opcode::Mutate) {
    define(S, {});
  } else if (I.isUse(UseKind::EscapeMutable)) {
    for (const Place &Arg : I.Args)
      for (const CellId Dest : Mem.find(F, Arg))
        for (const CellId Leaf : Mem.leaves(Dest))
          defineUnknown(S, Leaf);
  } else if (I.Kind != Opcode::Call || Flow[S].Opaque) {
    const CellList Dests = Mem.find(F, I.Dest);
    Kill(Dests);
    if (I.Moves)
      Kill(Mem.find(F, I.Args[0]));
    // An object that is the only one of its kind starts with nothing in it.
    if (I.Kind == Opcode::New && Dests.size() == 1)
      Kill(Mem[Dests[0]].Targets);
    if (I.Kind != Opcode::End)
      for (const CellId Dest : Dests)
        for (const CellId Leaf : Mem.leaves(Dest))
          define(S, Leaf);
  }
}

// Temporaries stay out of the state. Each is stored once, or once on each arm
// of a branch, so a read sees all of its stores.
void ValueGraph::ReachingDefinitions::transfer(StepId S, State &Now) const {
  const Effect &Changes = Values->Effects[S.index()];
  for (const CellId C : Changes.Kills)
    if (!Values->isTemporary(C))
      for (const ValueId V : Values->storedIn(C))
        Now.reset(Values->All[V].Bit);
  for (const ValueId V : Changes.Defines)
    if (const CellId C = Values->All[V].Cell; C && !Values->isTemporary(C))
      Now.set(Values->All[V].Bit);
}

ValueId ValueGraph::merge(ArrayRef<ValueId> Stores) {
  if (const ValueId Known = Merges.lookup(Stores))
    return Known;
  const ValueId V = All.add({});
  All[V].Step = All[Stores.back()].Step;
  All[V].Cell = All[Stores.back()].Cell;
  All[V].IsMerge = true;
  return Merges[All[V].Operands.emplace_back(Stores)] = V;
}

ValueList ValueGraph::read(StepId S, ArrayRef<CellId> From, const Bits &Now) {
  ValueList Found;
  ValueList &Reads = Effects[S.index()].Reads;
  CellsRead += From.size();
  for (const CellId C : From) {
    const size_t First = Reads.size();
    for (const ValueId V : storedIn(C))
      if (isTemporary(C) || Now.test(All[V].Bit)) {
        Reads.push_back(V);
        All[V].Readers.push_back(S);
      }
    const ArrayRef<ValueId> Stores = ArrayRef(Reads).drop_front(First);
    Links += Stores.size();
    if (Stores.size() > MostUnmerged)
      Found.push_back(merge(Stores));
    else
      append_range(Found, Stores);
  }
  return Found;
}

void ValueGraph::connectCopy(StepId S, const Bits &Now) {
  const Instruction &I = Flow.instruction(S);
  const CellList Dests = Mem.find(Flow[S].Frame, I.Dest);
  const CellList Sources = Mem.find(Flow[S].Frame, I.Args[0]);
  for (const ValueId V : definedBy(S)) {
    SmallVector<Selector> Path;
    for (CellId C = All[V].Cell; !is_contained(Dests, C); C = Mem[C].Parent)
      Path.push_back(Mem[C].From);
    CellList From;
    for (CellId Source : Sources) {
      for (const Selector Next : reverse(Path))
        if (const CellId Part = Mem.findPart(Source, Next))
          Source = Part;
      append_range(From, Mem.leaves(Source));
    }
    ValueList Operand = read(S, From, Now);
    All[V].Operands.push_back(std::move(Operand));
  }
}

/// Whether \p S reads all that its arguments lead to.
static bool readsContents(const Step &S) {
  return S.I->Kind == Opcode::Compute || S.I->Kind == Opcode::Mutate ||
         S.Opaque || (S.I->Kind == Opcode::Use && S.I->Use < UseKind::Pin);
}

void ValueGraph::connect(StepId S, const Bits &Now) {
  const Instruction &I = Flow.instruction(S);
  if (I.Kind == Opcode::Copy)
    return connectCopy(S, Now);
  if (!readsContents(Flow[S]))
    return;

  auto Read = [&](const Place &P) {
    return read(S, Mem.reachable(Mem.find(Flow[S].Frame, P)).getArrayRef(),
                Now);
  };
  SmallVector<ValueList, 1> Operands;
  for (const Place &Arg : drop_begin(I.Args, Mem.isKnownByMembers(S)))
    Operands.push_back(Read(Arg));
  if (I.Kind != Opcode::Compute && I.Kind != Opcode::Mutate)
    return;
  ValueList Settings;
  for (const Place &Setting : I.Settings)
    append_range(Settings, Read(Setting));
  for (const ValueId V : definedBy(S)) {
    All[V].Operands = Operands;
    All[V].Settings = Settings;
    for (const ValueList &Operand : Operands)
      Links += Operand.size();
  }
}

bool ValueGraph::sharesGraph(ValueId V) const {
  const Instruction &I = instruction(V);
  return I.Kind == Opcode::Copy ||
         (I.Kind == Opcode::Compute && I.Op.Alias != Aliasing::Copy &&
          !I.Op.CutsGraph);
}

void ValueGraph::attachChanges() {
  for (const ValueId Change : All.ids())
    if (!All[Change].Cell && isSolved())
      for (const ValueId Handle :
           upstream(All[Change].Operands[0],
                    [&](ValueId V) { return sharesGraph(V); })) {
        All[Handle].Changes.push_back(Change);
        ++Links;
      }
}

ValueList ValueGraph::heldBefore(StepId S) const {
  ValueList Held;
  Solution->before(S).forEach(
      [&](unsigned Bit) { Held.push_back(Lasting[Bit]); });
  return Held;
}

ValueSet ValueGraph::upstream(ArrayRef<ValueId> From,
                              function_ref<bool(ValueId)> Continues) const {
  ValueSet Found(From.begin(), From.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index) {
    const Value &V = All[Found[Index]];
    if (!V.Operands.empty() && Continues(Found[Index]))
      Found.insert(V.Operands[0].begin(), V.Operands[0].end());
  }
  return Found;
}

ValueSet ValueGraph::downstream(ArrayRef<ValueId> From,
                                function_ref<bool(ValueId)> Includes) const {
  ValueSet Found(From.begin(), From.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index) {
    const ValueId Input = Found[Index];
    for (const ValueId User : All[Input].Users)
      // The search comes last, since an operand may have thousands of values.
      if (!Found.contains(User) && Includes(User) &&
          any_of(All[User].Operands,
                 [&](const ValueList &Op) { return is_contained(Op, Input); }))
        Found.insert(User);
  }
  return Found;
}

} // namespace tensorlife
