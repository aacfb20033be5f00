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

#include "analysis/ValueGraph.h"

using namespace llvm;

namespace tensorlife {

ValueGraph::ValueGraph(const Expansion &E, const Memory &M,
                       ArrayRef<StepId> Order)
    : E(E), M(M), Effects(E.Steps.size()), ByCell(M.size()) {
  Bits Initial;
  for (const CellId C : M.ids())
    if (M.isLeaf(C) &&
        (M[C].Kind == Cell::Global || M[C].Kind == Cell::Foreign))
      Initial.set(All[define({}, C)].Bit);
  for (const StepId S : Order)
    collectEffects(S);

  Solution.emplace(E, Order, ReachingDefinitions{this}, Initial);
  Solution->forEach([&](StepId S, const Bits &Now) { connect(S, Now); });
  attachChanges();
  for (const ValueId V : All.ids()) {
    for (const Values &Operand : All[V].Operands)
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
  return All[V].Step ? E.instruction(All[V].Step) : AtEntry;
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
  const Instruction &I = E.instruction(S);
  const FrameId F = E[S].Frame;
  auto Kill = [&](const Cells &Replaced) {
    if (Replaced.size() == 1 && M[Replaced[0]].Singular)
      append_range(Effects[S.index()].Kills, M.leaves(Replaced[0]));
  };

  if (I.Kind == Opcode::Mutate) {
    define(S, {});
  } else if (I.isUse(UseKind::EscapeMutable)) {
    for (const Place &Arg : I.Args)
      for (const CellId Dest : M.find(F, Arg))
        for (const CellId Leaf : M.leaves(Dest))
          defineUnknown(S, Leaf);
  } else if (I.Kind != Opcode::Call || E[S].Opaque) {
    const Cells Dests = M.find(F, I.Dest);
    Kill(Dests);
    if (I.Moves)
      Kill(M.find(F, I.Args[0]));
    if (I.Kind != Opcode::End)
      for (const CellId Dest : Dests)
        for (const CellId Leaf : M.leaves(Dest))
          define(S, Leaf);
  }
}

// Temporaries stay out of the state. Each is stored once, or once on each arm
// of a branch, so a read sees all of its stores.
void ValueGraph::ReachingDefinitions::transfer(StepId S, State &Now) const {
  const Effect &Changes = G->Effects[S.index()];
  for (const CellId C : Changes.Kills)
    if (!G->isTemporary(C))
      for (const ValueId V : G->storedIn(C))
        Now.reset(G->All[V].Bit);
  for (const ValueId V : Changes.Defines)
    if (const CellId C = G->All[V].Cell; C && !G->isTemporary(C))
      Now.set(G->All[V].Bit);
}

Values ValueGraph::read(StepId S, ArrayRef<CellId> From, const Bits &Now) {
  Values Found;
  for (const CellId C : From)
    for (const ValueId V : storedIn(C))
      if (isTemporary(C) || Now.test(All[V].Bit)) {
        Found.push_back(V);
        All[V].Readers.push_back(S);
      }
  append_range(Effects[S.index()].Reads, Found);
  return Found;
}

void ValueGraph::connectCopy(StepId S, const Bits &Now) {
  const Instruction &I = E.instruction(S);
  const Cells Dests = M.find(E[S].Frame, I.Dest);
  const Cells Sources = M.find(E[S].Frame, I.Args[0]);
  for (const ValueId V : definedBy(S)) {
    SmallVector<Selector> Path;
    for (CellId C = All[V].Cell; !is_contained(Dests, C); C = M[C].Parent)
      Path.push_back(M[C].From);
    Cells From;
    for (CellId Source : Sources) {
      for (const Selector Next : reverse(Path))
        if (const CellId Part = M.findPart(Source, Next))
          Source = Part;
      append_range(From, M.leaves(Source));
    }
    All[V].Operands.push_back(read(S, From, Now));
  }
}

bool ValueGraph::readsContents(const Step &S) {
  return S.I->Kind == Opcode::Compute || S.I->Kind == Opcode::Mutate ||
         S.Opaque || (S.I->Kind == Opcode::Use && S.I->Use < UseKind::Pin);
}

void ValueGraph::connect(StepId S, const Bits &Now) {
  const Instruction &I = E.instruction(S);
  if (I.Kind == Opcode::Copy)
    return connectCopy(S, Now);
  if (!readsContents(E[S]))
    return;

  auto Read = [&](const Place &P) {
    return read(S, M.reachable(M.find(E[S].Frame, P)).getArrayRef(), Now);
  };
  SmallVector<Values, 1> Operands;
  for (const Place &Arg : I.Args)
    Operands.push_back(Read(Arg));
  if (I.Kind != Opcode::Compute && I.Kind != Opcode::Mutate)
    return;
  Values Settings;
  for (const Place &Setting : I.Settings)
    append_range(Settings, Read(Setting));
  for (const ValueId V : definedBy(S)) {
    All[V].Operands = Operands;
    All[V].Settings = Settings;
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
    if (!All[Change].Cell)
      for (const ValueId Handle :
           upstream(All[Change].Operands[0],
                    [&](ValueId V) { return sharesGraph(V); }))
        All[Handle].Changes.push_back(Change);
}

Values ValueGraph::heldBefore(StepId S) const {
  Values Held;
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
                 [&](const Values &Op) { return is_contained(Op, Input); }))
        Found.insert(User);
  }
  return Found;
}

} // namespace tensorlife
