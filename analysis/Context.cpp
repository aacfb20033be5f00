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
#include "analysis/Entries.h"

using namespace llvm;

namespace tensorlife {

Context::Context(const Program &P, Function TheDriver)
    : Driver(std::move(TheDriver)), Graph(P, Driver), M(Graph),
      Order(E.order()), G(E, M, Order), Bytes(E, G), Grad(E, M, G, Order),
      Mentioned(E.Steps.size()), Ranks(E.Steps.size(), Order.size()) {
  for (auto [Rank, S] : enumerate(Order)) {
    Ranks[S.index()] = Rank;
    const Instruction &I = E.instruction(S);
    if (I.Kind == Opcode::Boundary)
      Boundaries.try_emplace({E[S].Frame, I.At.Offset}, S);
    if (I.Kind == Opcode::Catch)
      Catches[E[S].Region] = S;
    for (StepId Call = S;
         I.isBackward() && Call && Training.insert(E[Call].Frame).second;)
      Call = E.Frames[E[Call].Frame].Caller;

    Mentions &Named = Mentioned[S.index()];
    Named.Written = M.find(E[S].Frame, I.Dest, &Named.Through);
    for (const Place &Read : concat<const Place>(I.Args, I.Settings))
      append_range(Named.Read, M.find(E[S].Frame, Read, &Named.Through));
    append_range(Named.Read, M.find(E[S].Frame, I.Subject, &Named.Through));
  }
}

std::vector<StepId> Context::stepsAfter(ArrayRef<StepId> From,
                                        StepPredicate Stops,
                                        Direction Dir) const {
  std::vector<StepId> Found;
  DenseSet<StepId> Seen;
  auto Leave = [&](StepId S) {
    for (const StepId Next :
         Dir == Direction::Forward ? E[S].Successors : E[S].Predecessors)
      if (isReachable(Next) && Seen.insert(Next).second && !Stops(Next))
        Found.push_back(Next);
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
    if (E.instruction(S).Kind == Opcode::Label || E.isWithin(S, Loop))
      return false;
    Exits.push_back(S);
    return true;
  });
  return Exits;
}

bool Context::contains(RegionId Region, StepPredicate Matches) const {
  return any_of(Order,
                [&](StepId S) { return Matches(S) && E.isWithin(S, Region); });
}

StepId Context::boundaryOf(StepId S) const {
  const Statement *Within = statementOf(S);
  return Within ? boundaryAt(E[S].Frame, Within->Text.Begin) : StepId();
}

const Statement *Context::statementOf(StepId S) const {
  const StatementId Of = E.instruction(S).Of;
  return Of ? &E.function(S).Statements[Of] : nullptr;
}

void Context::forEachStatementAround(
    StepId S, function_ref<void(FrameId, const Statement &)> Visit) const {
  for (; S; S = E.Frames[E[S].Frame].Caller)
    for (StatementId Of = E.instruction(S).Of; Of;
         Of = E.function(S).Statements[Of].Parent)
      Visit(E[S].Frame, E.function(S).Statements[Of]);
}

bool Context::runsOnlyAtFirst(StepId S) const {
  for (; statementOf(S); S = E.Frames[E[S].Frame].Caller)
    if (is_contained({Condition::Once, Condition::IfMissing},
                     statementOf(S)->Runs))
      return true;
  return false;
}

SmallVector<StepId, 2> Context::loopsWithout(StepId S, StepId Other) const {
  SmallVector<StepId, 2> Starts;
  for (const RegionId Loop : E.loopsAround(S)) {
    if (E.isWithin(Other, Loop))
      break;
    const Region &R = E.Regions[Loop];
    if (const StepId Start = boundaryAt(R.Frame, R.S->At))
      Starts.push_back(Start);
  }
  return Starts;
}

bool Context::isReentry(StepId S) const {
  return E.instruction(S).Kind == Opcode::NextIteration &&
         E.Regions[E[S].Region].S->Kind == Scope::Reentry;
}

ValueSet Context::withPointees(ArrayRef<ValueId> From) const {
  ValueSet Found(From.begin(), From.end());
  for (const ValueId V : From)
    if (G[V].Cell && M[G[V].Cell].IsPointer &&
        any_of(Bytes.owners(V), [&](ValueId Owner) {
          return G.instruction(Owner).Kind != Opcode::Clear;
        }))
      for (const CellId C : M.owned(G[V].Cell))
        if (C != G[V].Cell)
          Found.insert(G.storedIn(C).begin(), G.storedIn(C).end());
  return Found;
}

Contexts analyse(const Program &P) {
  Contexts All;
  SetVector<FunctionId> Unfollowed;
  DenseSet<FunctionId> Expanded;
  auto Add = [&](Function Driver) {
    All.push_back(std::make_unique<Context>(P, std::move(Driver)));
    Unfollowed.set_union(All.back()->E.Unfollowed);
    for (const Frame &F : All.back()->E.Frames)
      Expanded.insert(F.Callee);
  };
  for (Function &Driver : makeDrivers(P))
    Add(std::move(Driver));

  // A call that was not followed may need what the others don't. Functions
  // that only call each other have had no entry at all.
  size_t Done = 0;
  for (const FunctionId F : P.Functions.ids()) {
    if (P.Functions[F].IsDefined && P.Functions[F].IsRelevant &&
        !Expanded.contains(F))
      Unfollowed.insert(F);
    while (Done != Unfollowed.size())
      if (const FunctionId Next = Unfollowed[Done++];
          P.Functions[Next].NotAnalysed.empty())
        Add(makeDriver(P, Next));
  }
  return All;
}

} // namespace tensorlife
