//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs the analyses in order, and answers questions about paths.
///
//===----------------------------------------------------------------------===//

#include "analysis/Context.h"
#include "analysis/calls/CallGraph.h"

using namespace llvm;

namespace tensorlife {

Context::Layout::Layout(const Program &P, const Function &Driver,
                        const Summaries &Known, unsigned StepLimit,
                        Budget Limits)
    : Flow(P, Driver, Known, StepLimit), Mem(Flow, Limits.Operations) {
  if (!Mem.isSolved())
    return;
  Order = Flow.order();
  Values.emplace(Flow, Mem, Order, Limits.Reads);
}

static unsigned scaleOf(const Program &P) {
  return P.Written.HasShallowContexts ? 10 : 1;
}

unsigned Context::stepLimitFor(const Program &P, const Function &Driver) {
  const FunctionList Entries = CallGraph::calleesOf(P, Driver);
  const bool IsLeftover =
      (Entries.size() == 1 && P.Functions[Entries[0]].IsNoEntry) ||
      (P.Written.HasShallowContexts &&
       any_of(Entries, [&](FunctionId F) { return P.Functions[F].IsTest; }));
  return Expansion::MaximumSteps / scaleOf(P) / (IsLeftover ? 5 : 1);
}

/// Where all of a program's objects point to each other, each step reads them
/// all, and the analyses take quadratic time and memory. Fewer calls are then
/// followed, and at worst not even the driver's.
std::unique_ptr<Context::Layout>
Context::Layout::largestAffordable(const Program &P, const Function &Driver,
                                   const Summaries &Known) {
  const unsigned Scale = scaleOf(P);
  const Budget Usual{size_t{200000000} / Scale / Scale, 1000000 / Scale};
  unsigned Limit = stepLimitFor(P, Driver);
  auto Try = [&](Budget Limits) {
    return std::make_unique<Layout>(P, Driver, Known, Limit, Limits);
  };

  std::unique_ptr<Layout> Result = Try(Usual);
  // With no more than its own steps, a driver follows only its first call.
  const unsigned Least = size(Result->Flow.stepsOf(FrameId(0)));
  while (!Result->isSolved() && Limit > Least &&
         Result->Flow.Frames.size() > 2) {
    Limit = std::max(std::min(Limit, Result->Flow.Steps.size()) / 2, Least);
    Result = Try(Usual);
  }
  if (!Result->isSolved())
    Result = Try({10 * Usual.Operations, 10 * Usual.Reads});
  if (!Result->isSolved()) {
    Limit = 0;
    Result = Try({SIZE_MAX, SIZE_MAX});
  }
  return Result;
}

Context::Context(const Program &P, Function TheDriver, const Summaries &Known)
    : Driver(std::move(TheDriver)),
      Base(Layout::largestAffordable(P, Driver, Known)), Bytes(Flow, Values),
      Trains(Flow, Order), Grad(Flow, Mem, Values, Trains, Order),
      Mentioned(Flow.Steps.size()), Ranks(Flow.Steps.size(), Order.size()),
      Naming(Mem.size()), Using(static_cast<size_t>(UseKind::Train) + 1),
      Spans(Flow.Regions.size(), {Order.size(), 0}) {
  for (auto [Rank, S] : enumerate(Order)) {
    Ranks[S.index()] = Rank;
    const Instruction &I = Flow.instruction(S);
    if (I.Kind == Opcode::Boundary)
      Boundaries.try_emplace({Flow[S].Frame, I.At.Offset}, S);

    if (I.computes(Origin::Model))
      Flow.addFramesAround(S, RunningLayers);
    if (I.isBackward() || I.isUse(UseKind::Scalar) || I.isUse(UseKind::Export))
      for (RegionId R = Flow[S].Region; R && TakingResults.insert(R).second;)
        R = Flow.Regions[R].Parent;

    Mentions &Named = Mentioned[S.index()];
    Named.Written = Mem.find(Flow[S].Frame, I.Dest, &Named.Through);
    for (const Place &Read : concat<const Place>(I.Args, I.Settings))
      append_range(Named.Read, Mem.find(Flow[S].Frame, Read, &Named.Through));
    append_range(Named.Read,
                 Mem.find(Flow[S].Frame, I.Subject, &Named.Through));
    for (const CellId Part :
         concat<CellId>(Named.Written, Named.Read, Named.Through))
      Naming[Part.index()].push_back(S);
    if (I.Kind == Opcode::Use)
      Using[static_cast<size_t>(I.Use)].push_back(S);
    auto &[First, End] = Spans[Flow[S].Region.index()];
    First = std::min<unsigned>(First, Rank);
    End = Rank + 1;
  }

  // A parent is always older than its children.
  for (unsigned Index = Spans.size() - 1; Index != 0; --Index) {
    auto &[First, End] = Spans[Flow.Regions[RegionId(Index)].Parent.index()];
    First = std::min(First, Spans[Index].first);
    End = std::max(End, Spans[Index].second);
  }
}

ArrayRef<StepId> Context::stepsOver(RegionId Region) const {
  const auto [First, End] = Spans[Region.index()];
  return First < End ? ArrayRef(Order).slice(First, End - First)
                     : ArrayRef<StepId>();
}

std::vector<StepId> Context::stepsAfter(ArrayRef<StepId> From,
                                        StepPredicate Stops,
                                        Direction Dir) const {
  std::vector<StepId> Found;
  BitVector Seen(Flow.Steps.size());
  auto Leave = [&](StepId S) {
    for (const StepId Next :
         Dir == Direction::Forward ? Flow[S].Successors : Flow[S].Predecessors)
      if (isReachable(Next) && !Seen.test(Next.index())) {
        Seen.set(Next.index());
        if (!Stops(Next))
          Found.push_back(Next);
      }
  };
  for_each(From, Leave);
  for (size_t Visited = 0; Visited != Found.size();)
    Leave(Found[Visited++]);
  return Found;
}

StepId Context::findAfter(ArrayRef<StepId> From, StepPredicate Matches,
                          StepPredicate Stops, Direction Dir) const {
  StepId Found;
  stepsAfter(
      From,
      [&](StepId S) {
        if (!Found && Matches(S))
          Found = S;
        return Found || Stops(S);
      },
      Dir);
  return Found;
}

SmallVector<StepId> Context::exitsOf(RegionId Loop, StepId From) const {
  SmallVector<StepId> Exits;
  stepsAfter(From, [&](StepId S) {
    // The label of an empty block does not know its scope.
    if (Flow.instruction(S).Kind == Opcode::Label || Flow.isWithin(S, Loop))
      return false;
    Exits.push_back(S);
    return true;
  });
  return Exits;
}

StepId Context::findWithin(RegionId Region, StepPredicate Matches) const {
  for (const StepId S : Region ? stepsOver(Region) : ArrayRef<StepId>())
    if (Flow.isWithin(S, Region) && Matches(S))
      return S;
  return {};
}

bool Context::isMadeIn(ValueId V, RegionId Region) const {
  const StepId S = Values[V].Step;
  const auto [First, End] = Spans[Region.index()];
  return S && First <= Ranks[S.index()] && Ranks[S.index()] < End &&
         Flow.isWithin(S, Region);
}

bool Context::isOverLayers(RegionId Loop) const {
  const FrameId Here = Flow.Regions[Loop].Frame;
  return isInForwardPass(Here) && !contains(Loop, [&](StepId S) {
           const Instruction &I = Flow.instruction(S);
           return Flow[S].Frame == Here &&
                  (I.isUse(UseKind::Scalar) || I.isUse(UseKind::Export));
         });
}

StepId Context::boundaryOf(StepId S) const {
  const Statement *Within = statementOf(S);
  return Within ? boundaryAt(Flow[S].Frame, Within->Text.Begin) : StepId();
}

const Statement *Context::statementOf(StepId S) const {
  const StatementId Of = Flow.instruction(S).Of;
  return Of ? &Flow.function(S).Statements[Of] : nullptr;
}

void Context::forEachStatementAround(
    StepId S, function_ref<void(FrameId, const Statement &)> Visit) const {
  for (; S; S = Flow.Frames[Flow[S].Frame].Caller)
    for (StatementId Of = Flow.instruction(S).Of; Of;
         Of = Flow.function(S).Statements[Of].Parent)
      Visit(Flow[S].Frame, Flow.function(S).Statements[Of]);
}

bool Context::runsOnlyAtFirst(StepId S) const {
  for (; statementOf(S); S = Flow.Frames[Flow[S].Frame].Caller)
    if (is_contained({Condition::Once, Condition::IfMissing},
                     statementOf(S)->Runs))
      return true;
  return false;
}

SmallVector<StepId, 2> Context::loopsWithout(StepId S, StepId Other) const {
  SmallVector<StepId, 2> Starts;
  for (const RegionId Loop : Flow.loopsAround(S)) {
    if (Flow.isWithin(Other, Loop))
      break;
    const Region &R = Flow.Regions[Loop];
    if (const StepId Start = boundaryAt(R.Frame, R.S->At))
      Starts.push_back(Start);
  }
  return Starts;
}

bool Context::isReentry(StepId S) const {
  return Flow.instruction(S).Kind == Opcode::NextIteration &&
         Flow.Regions[Flow[S].Region].S->Kind == Scope::Reentry;
}

ValueList Context::aliveBefore(StepId S) const {
  ValueList Held = Values.heldBefore(S);
  auto IsOnHeap = [&](ValueId V) {
    return Mem[Values[V].Cell].Kind == Cell::Heap;
  };
  CellList Roots;
  for (const ValueId V : Held)
    if (!IsOnHeap(V) && Values.instruction(V).Kind != Opcode::Clear)
      append_range(Roots, Mem[Values[V].Cell].Targets);
  const CellSet Reached = Mem.reachable(Roots);
  erase_if(Held, [&](ValueId V) {
    const CellId Home = Values[V].Cell;
    return IsOnHeap(V) && !Mem[Home].Escaped && !Reached.contains(Home);
  });
  return Held;
}

ValueSet Context::withPointees(ArrayRef<ValueId> From) const {
  ValueSet Found(From.begin(), From.end());
  for (const ValueId V : From)
    if (Values[V].Cell && !Mem[Values[V].Cell].Targets.empty() &&
        any_of(Bytes.owners(V), [&](ValueId Owner) {
          return Values.instruction(Owner).Kind != Opcode::Clear;
        }))
      for (const CellId C : Mem.owned(Values[V].Cell))
        if (C != Values[V].Cell)
          Found.insert(Values.storedIn(C).begin(), Values.storedIn(C).end());
  return Found;
}

bool Context::leadsTo(ValueId Pointer, ValueId Held) const {
  ValueSet Pointers;
  Pointers.insert(Pointer);
  for (unsigned Index = 0; Index != Pointers.size(); ++Index) {
    const Value &V = Values[Pointers[Index]];
    const Opcode Kind = Values.instruction(Pointers[Index]).Kind;
    if (!V.Cell || Mem[V.Cell].Targets.empty() || Kind == Opcode::Clear)
      continue;
    if (Kind == Opcode::Copy) {
      Pointers.insert(V.Operands[0].begin(), V.Operands[0].end());
      continue;
    }
    // An earlier store through the same variable went to another object.
    auto IsInThisObject = [&](ValueId Stored) {
      return Kind != Opcode::New || !Values[Stored].Step ||
             precedes(V.Step, Values[Stored].Step);
    };
    for (const CellId Object : Mem[V.Cell].Targets)
      for (const CellId Part : Mem.leaves(Object))
        for (const ValueId Stored :
             make_filter_range(Values.storedIn(Part), IsInThisObject)) {
          if (Stored == Held)
            return true;
          Pointers.insert(Stored);
        }
  }
  return false;
}

} // namespace tensorlife
