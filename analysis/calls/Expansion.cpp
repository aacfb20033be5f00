//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Expands calls into one control-flow graph.
///
//===----------------------------------------------------------------------===//

#include "analysis/calls/Expansion.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace tensorlife {

/// Stands at the start of each block, and after each call.
static const Instruction &label() {
  static const Instruction Label;
  return Label;
}

Expansion::Expansion(const Program &P, const Function &Driver,
                     const Summaries &Known, unsigned StepLimit)
    : P(P), Known(Known), StepLimit(StepLimit) {
  instantiate(Driver, {}, {});
  followDirectCalls();
}

void Expansion::link(StepId From, StepId To) {
  Steps[From].Successors.push_back(To);
  Steps[To].Predecessors.push_back(From);
}

std::pair<StepId, StepId> Expansion::instantiate(const Function &F,
                                                 FunctionId Id, StepId Caller) {
  const FrameId Here =
      Frames.add({&F, Id, Caller, Steps.size(), Regions.size(), VariableCount});
  VariableCount += F.Variables.size();
  const RegionId Outer = Caller ? Steps[Caller].Region : RegionId();
  for (const Scope &S : F.Scopes)
    Regions.add({&S, S.Parent ? region(Here, S.Parent) : Outer, Here});

  auto Add = [&](const Instruction &I, ScopeId In) {
    return Steps.add({&I, Here, region(Here, In), {}, {}});
  };
  SmallVector<StepId> First, Last;
  for (const Block &B : F.Blocks) {
    StepId Previous = Add(
        label(), B.Instructions.empty() ? ScopeId(0) : B.Instructions[0].In);
    First.push_back(Previous);
    for (const Instruction &I : B.Instructions) {
      const StepId Next = Add(I, I.In);
      if (I.Kind != Opcode::Assume ||
          sourceOfKey(Here, I.Key).Constant != int64_t{I.To == Mode::Off})
        link(Previous, Next);
      else
        PrunesBranch = true;
      Previous = Next;
      if (I.Kind == Opcode::Call)
        Previous = Add(label(), I.In);
    }
    Last.push_back(Previous);
  }
  for (const BlockId B : F.Blocks.ids())
    for (const BlockId Successor : F.Blocks[B].Successors)
      link(Last[B.index()], First[Successor.index()]);
  linkHandlers(Here);
  return {First[Function::Entry.index()], Last[Function::Exit.index()]};
}

/// A handler sees each state that its try passes through, and also what a
/// callee has emptied before it throws.
void Expansion::linkHandlers(FrameId F) {
  for (const StepId S : stepsOf(F))
    if (instruction(S).Kind == Opcode::Catch)
      Handlers[Steps[S].Region] = S;
  if (Handlers.empty())
    return;
  auto IsOutside = [&](const Place &P) {
    return is_contained(P.Path, Pointee) ||
           Frames[F].F->Variables[P.Root].Shared;
  };
  for (const StepId S : stepsOf(F)) {
    const Instruction &I = instruction(S);
    const bool EmptiesOutside =
        (I.Kind == Opcode::Clear && !I.Assumed && IsOutside(I.Dest)) ||
        (I.Moves && IsOutside(I.Args[0]));
    if (I.Kind != Opcode::Boundary && !EmptiesOutside)
      continue;
    for (RegionId R = Steps[S].Region;
         R && (EmptiesOutside || Regions[R].Frame == F); R = Regions[R].Parent)
      if (const StepId Handler = Handlers.lookup(R))
        link(S, Handler);
  }
}

void Expansion::makeOpaque(StepId Call) {
  if (!std::exchange(Steps[Call].Opaque, true))
    link(Call, returnPoint(Call));
}

/// Lets \p Call return something that is computed from its arguments.
void Expansion::passThrough(StepId Call) {
  Step &After = Steps[returnPoint(Call)];
  if (After.I != &label())
    return;
  const Instruction &Original = instruction(Call);
  Instruction &Result = PassThroughs.emplace_back();
  Result.Kind = Opcode::Compute;
  Result.Dest = Original.Dest;
  append_range(Result.Args, drop_begin(Original.Args));
  Result.At = Original.At;
  Result.In = Original.In;
  Result.Of = Original.Of;
  After.I = &Result;
  link(Call, returnPoint(Call));
}

static bool getsValue(const Instruction &Call) {
  return any_of(Call.Args, [](const Place &Arg) { return bool(Arg); });
}

bool Expansion::enter(StepId Call, FunctionId Callee) {
  if (!Followed.insert({Call, Callee}).second)
    return false;
  const Function &F = P.Functions[Callee];
  if (!F.NotAnalysed.empty()) {
    makeOpaque(Call);
    return true;
  }
  auto Instantiate = [&](const Function &Body) {
    auto [First, Last] = instantiate(Body, Callee, Call);
    link(Call, First);
    link(Last, returnPoint(Call));
  };
  // A driver is there to run the function itself.
  if (const Function *Summary = Known.lookup(Callee);
      Summary && Steps[Call].Frame != FrameId(0)) {
    Instantiate(*Summary);
    return true;
  }
  unsigned Activations = 0;
  for (StepId S = Call; S; S = Frames[Steps[S].Frame].Caller)
    Activations += Frames[Steps[S].Frame].Callee == Callee;
  // Deeper activations do only what these two do, and return as they do.
  if (Activations == 2)
    return true;
  const bool IsMinor = Activations || !F.IsRelevant;
  // A meter or a log touches no tensor itself, but may keep a loop's.
  if (!Activations && !F.IsRelevant && Steps.size() > StepLimit / 10 &&
      HelperSteps < StepLimit / 10 && getsValue(instruction(Call)) &&
      !loopsAround(Call).empty()) {
    const unsigned Before = Steps.size();
    Instantiate(F);
    HelperSteps += Steps.size() - Before;
    return true;
  }
  if (Steps.size() > (IsMinor ? StepLimit / 10 : StepLimit)) {
    if (F.IsRelevant)
      Unfollowed.insert(Callee);
    if (!IsMinor && !OverLimit)
      OverLimit = Callee;
    // The outer activation shows what else a nested block of a model does.
    if (Activations && F.Owner && P.Classes[F.Owner].IsModule)
      passThrough(Call);
    else
      makeOpaque(Call);
    return true;
  }
  Instantiate(F);
  return true;
}

void Expansion::followDirectCalls() {
  // Breadth first, so that the limit cuts off the deepest calls.
  for (; NextToScan != Steps.size(); ++NextToScan) {
    const StepId S(NextToScan);
    const Instruction &I = instruction(S);
    if (I.Kind != Opcode::Call)
      continue;
    if (I.IsOptional)
      link(S, returnPoint(S));
    for (const FunctionId Callee : P.calleesOf(I))
      enter(S, Callee);
  }
}

bool Expansion::follow(StepId Call, FunctionId Callee) {
  const bool IsNew = enter(Call, Callee);
  followDirectCalls();
  return IsNew;
}

bool Expansion::isWithin(RegionId Inner, RegionId Outer) const {
  // A parent is always older than its children.
  while (Inner && Outer < Inner)
    Inner = Regions[Inner].Parent;
  return Inner == Outer;
}

SmallVector<RegionId, 4> Expansion::loopsAround(StepId S) const {
  SmallVector<RegionId, 4> Loops;
  for (RegionId R = Steps[S].Region; R; R = Regions[R].Parent)
    if (Regions[R].repeats())
      Loops.push_back(R);
  return Loops;
}

StepId Expansion::liftTo(StepId S, FrameId F) const {
  while (S && Steps[S].Frame != F)
    S = Frames[Steps[S].Frame].Caller;
  return S;
}

void Expansion::addFramesAround(StepId S, DenseSet<FrameId> &To) const {
  while (S && To.insert(Steps[S].Frame).second)
    S = Frames[Steps[S].Frame].Caller;
}

bool Expansion::startsThread(FrameId F) const {
  // The guard that stands for the new thread ends as soon as the call returns.
  const Instruction &After =
      instruction(Steps[returnPoint(Frames[F].Caller)].Successors[0]);
  return After.Kind == Opcode::LeaveGuard && After.Of;
}

bool Expansion::isOnNewThread(StepId S) const {
  for (; Frames[Steps[S].Frame].Caller; S = Frames[Steps[S].Frame].Caller)
    if (startsThread(Steps[S].Frame))
      return true;
  return false;
}

const Variable &Expansion::sourceOfKey(FrameId F, VariableId Key) const {
  const Frame &Here = Frames[F];
  if (Here.Caller && !Here.F->Variables[Key].Counts)
    for (auto [Parameter, Argument] :
         zip(Here.F->KeyParameters, instruction(Here.Caller).KeyArgs))
      if (Parameter == Key && Argument)
        return sourceOfKey(Steps[Here.Caller].Frame, Argument);
  return Here.F->Variables[Key];
}

std::vector<StepId> Expansion::order() const {
  std::vector<StepId> Order;
  BitVector Seen(Steps.size());
  SmallVector<std::pair<StepId, unsigned>> Stack{{Entry, 0}};
  Seen.set(Entry.index());
  while (!Stack.empty()) {
    auto &[S, Visited] = Stack.back();
    const auto &Successors = Steps[S].Successors;
    if (Visited == Successors.size()) {
      Order.push_back(S);
      Stack.pop_back();
      continue;
    }
    // Last successor first, which puts a loop's body before its exit.
    const StepId Next = Successors[Successors.size() - ++Visited];
    if (!Seen.test(Next.index())) {
      Seen.set(Next.index());
      Stack.emplace_back(Next, 0);
    }
  }
  std::reverse(Order.begin(), Order.end());
  return Order;
}

} // namespace tensorlife
