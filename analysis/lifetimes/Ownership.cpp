//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A search over paths, each with its own set of pointers to the block.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/Ownership.h"
#include "analysis/calls/Exceptions.h"
#include <deque>
#include <set>

using namespace llvm;

namespace tensorlife {

/// Past this many states, the search gives up.
static constexpr size_t StateLimit = 2 * size_t{Expansion::MaximumSteps};

Selector memberOf(const Context &Ctx, CellId Part) {
  for (; Ctx.Mem[Part].Parent; Part = Ctx.Mem[Part].Parent)
    if (!Ctx.Flow.P.spelling(Ctx.Mem[Part].From).empty())
      return Ctx.Mem[Part].From;
  return {};
}

Ownership::Ownership(const Context &Ctx, ValueId Block)
    : Ctx(Ctx), Block(Block), Malloc(Ctx.Values[Block].Step),
      Aliases(Ctx.Bytes.aliases(Block)), Frees(findFrees()),
      Pair(Ctx, Malloc, Frees) {
  for (const StepId S : Ctx.stepsAfter(
           Frees, [&](StepId S) { return S == Malloc; }, Direction::Backward))
    BeforeFree.insert(S);
}

SmallVector<StepId> Ownership::findFrees() {
  SmallVector<StepId> Found;
  for (const ValueId V : Aliases) {
    if (!Borrower && Ctx.Values.instruction(V).computes(Origin::Borrow))
      Borrower = Ctx.Values[V].Step;
    for (const StepId Reader : Ctx.Values[V].Readers)
      if (const Instruction &I = Ctx.Flow.instruction(Reader);
          I.isUse(UseKind::Free) || I.isUse(UseKind::Adopt)) {
        Found.push_back(Reader);
        IsFreedThroughView |= Ctx.Bytes.isBorrowed(V);
      }
  }
  return Found;
}

/// Unknown code may take the block over, unless we go on to free it ourselves.
bool Ownership::mayHandOver(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  return ((I.isEscape() && !I.isUse(UseKind::Pass)) || Ctx.Flow[S].Opaque) &&
         !BeforeFree.contains(S) &&
         any_of(Ctx.Values.readBy(S), [&](ValueId V) {
           return Aliases.contains(V) && !Ctx.Bytes.isBorrowed(V);
         });
}

/// Runs one step. Returns false if the path needs no further look.
bool Ownership::advance(State &Now) const {
  const StepId S = Now.At;
  const Instruction &I = Ctx.Flow.instruction(S);
  if (Pair.isSettledAt(S) || mayHandOver(S))
    return false;
  if (I.Kind == Opcode::Boundary && Ctx.statementOf(S)->isJump() &&
      !BeforeFree.contains(S) && !Now.Last.Cause)
    Now.Last.Cause = S;

  CellList Gained;
  for (const ValueId V : Ctx.Values.definedBy(S))
    if (Ctx.Values.isCopy(V) &&
        any_of(Ctx.Values[V].Operands[0], [&](ValueId Source) {
          return is_contained(Now.Holders, Ctx.Values[Source].Cell);
        }))
      Gained.push_back(Ctx.Values[V].Cell);
  if (any_of(Gained, [&](CellId To) {
        return Ctx.Mem[To].Escaped && Ctx.Mem[To].Kind != Cell::Temporary;
      }))
    return false;

  const CellList &Written = Ctx.mentions(S).Written;
  bool IsFine = false;
  erase_if(Now.Holders, [&](CellId Holder) {
    const Cell &Held = Ctx.Mem[Holder];
    // A temporary lasts until its function's next statement.
    if (Held.Kind == Cell::Temporary && I.Kind == Opcode::Boundary)
      return !Ctx.Flow.liftTo(S, Held.Frame) || Ctx.Flow[S].Frame == Held.Frame;
    // After the last one, it is gone once a local is, unless it is the result.
    if (Held.Kind == Cell::Temporary && Held.Declared &&
        Held.Declared->Kind == Storage::Temporary && I.Kind == Opcode::End &&
        Ctx.Flow[S].Frame == Held.Frame)
      return true;
    if (I.Kind == Opcode::Call || Written.size() != 1 ||
        !Ctx.Mem.isPartOf(Holder, Written[0]) || !Ctx.Mem[Written[0]].Singular)
      return false;
    // The pointer is null on this path, or is set only the first time.
    IsFine |= I.Assumed || (S == Malloc && Ctx.runsOnlyAtFirst(S));
    Now.Last.At = S;
    Now.Last.Holder = Holder;
    Now.Last.Overwritten = I.Kind != Opcode::End && Holder == Written[0];
    return true;
  });
  append_range(Now.Holders, Gained);
  sort(Now.Holders);
  Now.Holders.erase(unique(Now.Holders), Now.Holders.end());
  return !IsFine;
}

/// Where an exception from \p S leaves the block behind. That is \p S itself if
/// only callers that we can't see could catch it.
StepId Ownership::exceptionTarget(StepId S) const {
  if (!mayThrow(Ctx, S) || Frees.empty() || Pair.isUndoneByDestructor())
    return {};

  for (StepId Call = S; Call;
       Call = Ctx.Flow.Frames[Ctx.Flow[Call].Frame].Caller)
    if (const Instruction &I = Ctx.Flow.instruction(Call);
        I.Kind == Opcode::Call &&
        is_contained(Ctx.Mem.find(Ctx.Flow[Call].Frame, I.Subject),
                     Ctx.Values[Block].Cell))
      return {}; // It is this very allocation that has failed.
  if (const StepId Handler = handlerOf(Ctx, S))
    return Handler;

  // A program seldom survives an error of CUDA's, or of libtorch's own.
  bool ReportsFailure = false;
  Ctx.forEachStatementAround(S, [&](FrameId, const Statement &Around) {
    ReportsFailure |= Around.TestsStatus;
  });
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(S);
  const bool HasUnknownCallers =
      !Loops.empty() &&
      Ctx.Flow.Regions[Loops.back()].S->Kind == Scope::Reentry;
  return Ctx.Flow.instruction(S).isUse(UseKind::Throw) && HasUnknownCallers &&
                 !ReportsFailure
             ? S
             : StepId();
}

void Ownership::unwind(State &Now, StepId Handler) const {
  const RegionId Left = Handler == Now.At ? Ctx.Flow.loopsAround(Now.At).back()
                                          : Ctx.Flow[Handler].Region;
  Now.Last = {Now.At, Now.Holders[0], false, Now.At};
  erase_if(Now.Holders, [&](CellId Holder) {
    return Ctx.Mem[Holder].Kind == Cell::Temporary ||
           !Ctx.Mem.outlives(Holder, Left);
  });
  Now.At = Handler;
}

Losses
Ownership::findLosses(function_ref<bool(Selector)> IsFreedElsewhere) const {
  const CellId First = Ctx.Values[Block].Cell;
  if (IsFreedThroughView ||
      (Ctx.Mem[First].Escaped && Ctx.Mem[First].Kind != Cell::Temporary) ||
      Ctx.Values.definedBy(Malloc).size() != 1)
    return {};
  // Telling the paths apart by their cause takes more states, so it is done
  // only for a block that some paths lose and others free.
  Losses Found = search(IsFreedElsewhere, /*FindsAll=*/false);
  if (!Found.Paths.empty() && !Frees.empty())
    append_range(Found.Paths,
                 search(IsFreedElsewhere, /*FindsAll=*/true).Paths);
  return Found;
}

Losses Ownership::search(function_ref<bool(Selector)> IsFreedElsewhere,
                         bool FindsAll) const {
  // A constructor runs once, so what it allocates is there for any method.
  const bool FollowsMethods = Ctx.Flow.function(Malloc).IsConstructor;

  auto IsLost = [&](const State &Now) {
    const Loss &L = Now.Last;
    if (!L.At)
      return false;
    // The destructors of entries and of temporaries are not in the facts.
    const Selector Member = memberOf(Ctx, L.Holder);
    if ((!L.Overwritten && Member && IsFreedElsewhere(Member)) ||
        (!Ctx.Mem[L.Holder].Singular && !Frees.empty()))
      return false;
    return L.Overwritten || L.Cause == Now.At || goesOnAfter(Ctx, Now.At);
  };

  Losses Found;
  std::set<std::tuple<StepId, CellList, StepId>> Seen;
  std::deque<State> Pending;
  auto Leave = [&](const State &Now) {
    for (const StepId Next : normalSuccessors(Ctx, Now.At))
      if (Seen.emplace(Next, Now.Holders, FindsAll ? Now.Last.Cause : StepId())
              .second)
        Pending.push_back({Next, Now.Holders, Now.Last});
  };
  Leave({Malloc, {Ctx.Values[Block].Cell}, {}});
  for (; !Pending.empty() && (FindsAll || Found.Paths.empty());
       Pending.pop_front()) {
    Found.IsCutShort = Seen.size() >= StateLimit;
    if (Found.IsCutShort)
      break;
    State &Now = Pending.front();
    if ((Ctx.isReentry(Now.At) && !FollowsMethods) || !advance(Now))
      continue;
    if (Now.Holders.empty()) {
      if (IsLost(Now))
        Found.Paths.push_back(Now.Last);
      continue;
    }
    Leave(Now);
    if (const StepId Handler = exceptionTarget(Now.At)) {
      State Thrown = Now;
      unwind(Thrown, Handler);
      if (Thrown.Holders.empty() && IsLost(Thrown))
        Found.Paths.push_back(Thrown.Last);
      if (!Thrown.Holders.empty() && Handler != Now.At)
        Leave(Thrown);
    }
  }
  return Found;
}

} // namespace tensorlife
