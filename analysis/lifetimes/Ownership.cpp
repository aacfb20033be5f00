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

CellId receiverAround(const Context &Ctx, FrameId F, CellId Part) {
  const Function &Method = *Ctx.Flow.Frames[F].F;
  if (Method.Owner)
    for (const CellId Object :
         Ctx.Mem.find(F, Place{Method.Parameters[0], {}} / Pointee))
      if (Object != Part && Ctx.Mem.isPartOf(Part, Object))
        return Object;
  return {};
}

Ownership::Ownership(const Context &Ctx, ValueId Block,
                     const MemberFates &Members)
    : Ctx(Ctx), Members(Members), Block(Block), Malloc(Ctx.Values[Block].Step),
      Aliases(Ctx.Bytes.aliases(Block)), Frees(findFrees()),
      Pair(Ctx, Malloc, Frees) {
  findSweeps();
}

/// This takes a search of the whole context, and most blocks never need it.
bool Ownership::leadsToFree(StepId S) const {
  if (BeforeFree.empty()) {
    BeforeFree.resize(Ctx.Flow.Steps.size());
    for (const StepId Earlier : Ctx.stepsAfter(
             Frees, [&](StepId At) { return At == Malloc; },
             Direction::Backward))
      BeforeFree.set(Earlier.index());
  }
  return BeforeFree.test(S.index());
}

SmallVector<StepId> Ownership::findFrees() {
  SmallVector<StepId> Found;
  for (const ValueId V : Aliases) {
    if (!Borrower && Ctx.Values.instruction(V).computes(Origin::Borrow))
      Borrower = Ctx.Values[V].Step;
    for (const StepId Reader : Ctx.Values[V].Readers)
      // Deleting an object frees its members only through its destructor.
      if (const Instruction &I = Ctx.Flow.instruction(Reader);
          (I.isUse(UseKind::Free) || I.isUse(UseKind::Adopt)) &&
          any_of(Ctx.mentions(Reader).Read, [&](CellId Named) {
            return Ctx.Mem.isPartOf(Ctx.Values[V].Cell, Named);
          })) {
        Found.push_back(Reader);
        IsFreedThroughView |= Ctx.Bytes.isBorrowed(V);
      }
  }
  return Found;
}

/// A loop that frees each entry of a list runs at least once, if ours is one.
void Ownership::findSweeps() {
  auto IsCopy = [&](ValueId V) { return Ctx.Values.isCopy(V); };
  for (const StepId Free : Frees)
    if (any_of(Ctx.Values.upstream(Ctx.Values.readBy(Free), IsCopy),
               [&](ValueId V) {
                 return Aliases.contains(V) &&
                        Ctx.Mem.containerOf(Ctx.Values[V].Cell);
               }))
      if (const auto Loops = Ctx.loopsWithout(Free, Malloc); !Loops.empty())
        Sweeps.insert(Loops[0]);
}

/// Unknown code may take the block over, unless we go on to free it ourselves.
bool Ownership::mayHandOver(StepId S) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  // An overrider out of sight keeps the contract of those that are in sight.
  if (I.isEscape() && I.IsVirtual &&
      !Ctx.Flow.P.Functions[I.Assumes].Alternatives.empty())
    return false;
  const bool Gives =
      Ctx.Flow[S].Opaque ||
      (I.isEscape() &&
       !isOnlyLent(I, Ctx.Flow.instruction(StepId(S.index() - 1))));
  return Gives &&
         any_of(Ctx.Values.readBy(S),
                [&](ValueId V) {
                  return Aliases.contains(V) && !Ctx.Bytes.isBorrowed(V);
                }) &&
         !leadsToFree(S);
}

/// Whether unknown code may take the block out of \p Holder when it likes.
bool Ownership::isExposed(CellId Holder) const {
  const Cell &Held = Ctx.Mem[Holder];
  const bool IsLent = Held.EscapedAt &&
                      (Held.Kind == Cell::Named || Held.Kind == Cell::Heap) &&
                      Ctx.Flow.instruction(Held.EscapedAt).isUse(UseKind::Pass);
  return Held.Escaped && Held.Kind != Cell::Temporary && !IsLent;
}

/// Whether such code gets its turn at this point of the path.
bool Ownership::mayBeFreedUnseen(const State &Now) const {
  const Instruction &I = Ctx.Flow.instruction(Now.At);
  const bool RunsUnknownCode = Ctx.Flow[Now.At].Opaque ||
                               I.isUse(UseKind::CallOut) ||
                               I.isUse(UseKind::Unfollowed);
  return any_of(Now.Holders, [&](CellId Holder) {
    const Cell &Held = Ctx.Mem[Holder];
    if (!isExposed(Holder))
      return false;
    // The callers of a constructor get the object only once it has returned.
    const bool OnlyToCallers = Held.EscapedAt && Ctx.isInDriver(Held.EscapedAt);
    return Held.Kind == Cell::Foreign || !Held.Exposed ||
           Ctx.isInDriver(Now.At) || (RunsUnknownCode && !OnlyToCallers);
  });
}

/// The destructors of entries and of temporaries are not in the facts.
bool Ownership::isFreedOnDeath(CellId Holder) const {
  const Cell &Held = Ctx.Mem[Holder];
  const Selector Member = memberOf(Ctx, Holder);
  const bool IsPlainLocal = Held.Kind == Cell::Named && Held.Singular;
  return (Member && (!Members.destroyersOf(Member).empty() ||
                     (!IsPlainLocal && Members.isFreed(Member)))) ||
         (!Held.Singular && !Frees.empty());
}

bool Ownership::isOnlyHandle() const {
  const CellId Object = Ctx.Mem[Ctx.Values[Block].Cell].Targets[0];
  CellSet Homes;
  for (const ValueId V : Aliases)
    Homes.insert(Ctx.Values[V].Cell);
  auto IsOtherHandle = [&](CellId Pointer) {
    if (Homes.contains(Pointer) ||
        !is_contained(Ctx.Mem[Pointer].Targets, Object))
      return false;
    return Ctx.Mem[Pointer].Kind != Cell::Temporary ||
           any_of(Ctx.stepsNaming(Pointer), [&](StepId S) {
             const Instruction &I = Ctx.Flow.instruction(S);
             return (I.isUse(UseKind::Free) || I.isUse(UseKind::Adopt)) &&
                    is_contained(Ctx.mentions(S).Read, Pointer);
           });
  };
  return !Ctx.Mem[Object].Escaped && none_of(Ctx.Mem.ids(), IsOtherHandle);
}

/// Whether \p S stores over \p Holder, or ends its life.
bool Ownership::replaces(StepId S, CellId Holder) const {
  const Instruction &I = Ctx.Flow.instruction(S);
  const CellList &Written = Ctx.mentions(S).Written;
  if (I.Kind == Opcode::Call || Written.size() != 1)
    return false;
  // The arms of `a ? b : c` store into one temporary, and only one of them
  // runs.
  if (I.Kind == Opcode::Copy && I.Dest.Path.empty() &&
      Ctx.Flow.function(S).Variables[I.Dest.Root].Kind == Storage::Temporary)
    return false;
  // The last object from this very `new` has died by now.
  if (I.Kind == Opcode::New && Ctx.Mem[Holder].Singular &&
      Ctx.Mem[Holder].Region == Ctx.Flow[S].Region &&
      is_contained(Ctx.Mem[Written[0]].Targets, Ctx.Mem[Holder].Root))
    return true;
  if (Ctx.Mem[Written[0]].Singular)
    return Ctx.Mem.isPartOf(Holder, Written[0]);

  // What the constructor has allocated is in each of many objects.
  auto IsConstructing = [&](StepId At) {
    for (; At; At = Ctx.Flow.Frames[Ctx.Flow[At].Frame].Caller)
      if (Ctx.Flow.function(At).IsConstructor &&
          receiverAround(Ctx, Ctx.Flow[At].Frame, Holder) ==
              Ctx.Mem[Holder].Parent)
        return true;
    return false;
  };
  return Holder == Written[0] && Ctx.Mem[Holder].Parent &&
         Ctx.Mem[Holder].From != Element &&
         (I.Assumed || (I.computes(Origin::DeviceMalloc) &&
                        IsConstructing(Malloc) && !IsConstructing(S)));
}

/// Whether the driver calls a private method in the place of code that is out
/// of sight. That code may well free the block first.
static bool standsForUnseenMethod(const Context &Ctx, StepId S) {
  const FunctionId Callee = Ctx.Flow.instruction(S).Callee;
  return Ctx.isInDriver(S) && Callee &&
         Ctx.Flow.P.Functions[Callee].IsPrivate &&
         !Ctx.Flow.P.Functions[Callee].HasHiddenCallers;
}

/// Runs one step. Returns false if the path needs no further look.
bool Ownership::advance(State &Now) const {
  const StepId S = Now.At;
  const Instruction &I = Ctx.Flow.instruction(S);
  const CellList &Written = Ctx.mentions(S).Written;
  // No path goes on past a store through a pointer that is always null.
  if (Pair.isSettledAt(S) || Sweeps.contains(S) || mayHandOver(S) ||
      mayBeFreedUnseen(Now) || standsForUnseenMethod(Ctx, S) ||
      (I.Kind == Opcode::Copy && Written.empty()))
    return false;
  if (I.Kind == Opcode::Boundary && Ctx.statementOf(S)->isJump() &&
      !Now.Last.Cause && !leadsToFree(S))
    Now.Last.Cause = S;

  CellList Gained;
  for (const ValueId V : Ctx.Values.definedBy(S))
    if (Ctx.Values.isCopy(V) &&
        any_of(Ctx.Values[V].Operands[0], [&](ValueId Source) {
          return is_contained(Now.Holders, Ctx.Values[Source].Cell);
        }))
      Gained.push_back(Ctx.Values[V].Cell);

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
    if (!replaces(S, Holder))
      return false;
    Now.Last.At = S;
    Now.Last.Holder = Holder;
    // Emptying a list of plain pointers drops each as a store over it would.
    const bool IsDropped = I.Kind == Opcode::Clear &&
                           !Ctx.Flow.function(S).IsDestructor &&
                           Ctx.Mem.containerOf(Holder) == Written[0] &&
                           memberOf(Ctx, Holder) == memberOf(Ctx, Written[0]);
    Now.Last.Overwritten =
        IsDropped || (I.Kind != Opcode::End && Holder == Written[0]);
    // The pointer is null on this path, or is set only the first time.
    IsFine |= I.Assumed || (S == Malloc && Ctx.runsOnlyAtFirst(S));
    IsFine |= !Now.Last.Overwritten && isFreedOnDeath(Holder);
    // Only a new block shows that unknown code was not meant to free this one.
    IsFine |= isExposed(Holder) && !I.computes(Origin::DeviceMalloc);
    return true;
  });
  append_range(Now.Holders, Gained);
  sort(Now.Holders);
  Now.Holders.erase(unique(Now.Holders), Now.Holders.end());
  return !IsFine;
}

/// Whether an exception from \p S to \p Handler leaves the constructors of all
/// the classes that would free \p Holder, so that their destructors never run.
bool Ownership::isUnderConstruction(CellId Holder, StepId S,
                                    StepId Handler) const {
  const Selector Member = memberOf(Ctx, Holder);
  SmallVector<ClassId, 2> Unfinished;
  for (; S && !Ctx.Flow.liftTo(Handler, Ctx.Flow[S].Frame);
       S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller) {
    const FrameId F = Ctx.Flow[S].Frame;
    const Function &Running = Ctx.Flow.function(S);
    if (!Running.IsConstructor || !receiverAround(Ctx, F, Holder))
      continue;
    // An object is complete once a constructor that is delegated to returns.
    const bool HasDelegated = any_of(Ctx.Flow.stepsOf(F), [&](StepId Earlier) {
      const Instruction &Call = Ctx.Flow.instruction(Earlier);
      return Earlier != S && Call.Kind == Opcode::Call && Call.Callee &&
             Ctx.Flow.P.Functions[Call.Callee].IsConstructor &&
             Ctx.Flow.P.Functions[Call.Callee].Owner == Running.Owner;
    });
    if (!HasDelegated)
      Unfinished.push_back(Running.Owner);
  }
  return Member && !Unfinished.empty() &&
         all_of(Members.destroyersOf(Member),
                [&](ClassId C) { return is_contained(Unfinished, C); });
}

/// Where an exception from this step leaves the block behind. That is the step
/// itself if only callers that we can't see could catch it.
StepId Ownership::exceptionTarget(const State &Now) const {
  const StepId S = Now.At;
  if (!mayThrow(Ctx, S) || (Ctx.Flow.instruction(S).isUse(UseKind::Throw) &&
                            repeatsValidation(Ctx, S, Malloc)))
    return {};
  const StepId Handler = handlerOf(Ctx, S);
  const bool InConstructor = any_of(Now.Holders, [&](CellId Holder) {
    return isUnderConstruction(Holder, S, Handler);
  });
  if (!InConstructor && (Frees.empty() || Pair.isUndoneByDestructor()))
    return {};

  for (StepId Call = S; Call;
       Call = Ctx.Flow.Frames[Ctx.Flow[Call].Frame].Caller)
    if (const Instruction &I = Ctx.Flow.instruction(Call);
        I.Kind == Opcode::Call &&
        is_contained(Ctx.Mem.find(Ctx.Flow[Call].Frame, I.Subject),
                     Ctx.Values[Block].Cell))
      return {}; // It is this very allocation that has failed.
  // Any call out of sight may throw, which is worth a report only where the
  // function itself, or a loop, is written to go on.
  const Instruction &Thrower = Ctx.Flow.instruction(S);
  if (Handler && (Ctx.Flow[S].Opaque || Thrower.isUse(UseKind::CallOut)) &&
      none_of(Now.Holders,
              [&](CellId Holder) {
                return Ctx.Mem[Holder].Frame == Ctx.Flow[Handler].Frame;
              }) &&
      none_of(Ctx.Flow.loopsAround(Handler), [&](RegionId Loop) {
        return Ctx.Flow.Regions[Loop].S->Kind == Scope::Loop;
      }))
    return {};
  if (Handler)
    return Handler;

  // A program seldom survives an error of CUDA's, or of libtorch's own.
  bool ReportsFailure = false;
  Ctx.forEachStatementAround(S, [&](FrameId, const Statement &Around) {
    ReportsFailure |= Around.TestsStatus;
  });
  // An entry that is called only once, such as main(), has no such callers.
  const bool HasUnknownCallers =
      any_of(Ctx.Flow.Frames[FrameId(0)].F->Scopes,
             [](const Scope &In) { return In.Kind == Scope::Reentry; });
  return Thrower.isUse(UseKind::Throw) && HasUnknownCallers && !ReportsFailure
             ? S
             : StepId();
}

void Ownership::unwind(State &Now, StepId Handler) const {
  const StepId Thrower = Now.At;
  const bool IsCaught = Handler != Thrower;
  Now.Last = {Thrower, Now.Holders[0], false, Thrower};
  erase_if(Now.Holders, [&](CellId Holder) {
    const Cell &Held = Ctx.Mem[Holder];
    if (isUnderConstruction(Holder, Thrower, IsCaught ? Handler : StepId())) {
      Now.Last.Holder = Holder;
      return Now.Last.InConstructor = true;
    }
    if (Held.Kind == Cell::Temporary)
      return true;
    // Unwinding runs destructors, which the facts leave out.
    if (isExposed(Holder) || isFreedOnDeath(Holder))
      return false;
    return IsCaught ? !Ctx.Mem.outlives(Holder, Ctx.Flow[Handler].Region)
                    : Ctx.Flow.Regions[Held.Region].Frame != FrameId(0);
  });
  Now.At = Handler;
}

/// Whether it matters that the path has no pointer left.
bool Ownership::isLost(const State &Now) const {
  const Loss &L = Now.Last;
  return L.At &&
         (L.Overwritten || L.Cause == Now.At || goesOnAfter(Ctx, Now.At));
}

/// Whether the smart pointer that lets go at \p Release has only covered the
/// time until another deleter took the block.
bool Ownership::hasSecondOwnerAt(StepId Release) const {
  auto Adopts = [&](StepId S) {
    return Ctx.Flow.instruction(S).isUse(UseKind::Adopt) &&
           is_contained(Frees, S);
  };
  auto IsUnowned = [&](StepId S) {
    const Instruction &I = Ctx.Flow.instruction(S);
    return S == Malloc || (I.Kind == Opcode::Copy && I.may(Access::Identity));
  };
  const StepId Latest =
      Ctx.findAfter(Release, Adopts, IsUnowned, Direction::Backward);
  return Latest &&
         Ctx.findAfter(Latest, Adopts, IsUnowned, Direction::Backward);
}

/// The block is ours to free after its allocation, and again after a smart
/// pointer has released it.
SmallVector<Ownership::State, 1> Ownership::starts() const {
  SmallVector<State, 1> Starts{{Malloc, {Ctx.Values[Block].Cell}, {}}};
  for (const ValueId V : Aliases) {
    const StepId Release = Ctx.Values[V].Step;
    if (!Ctx.Values.isCopy(V) ||
        !Ctx.Flow.instruction(Release).may(Access::Identity) ||
        hasSecondOwnerAt(Release))
      continue;
    CellSet Holders;
    Holders.insert(Ctx.Values[V].Cell);
    for (const ValueId Held : Ctx.Values.heldBefore(Release))
      if (Aliases.contains(Held))
        Holders.insert(Ctx.Values[Held].Cell);
    // The step after it empties the smart pointer, which loses nothing.
    for (const CellId Smart : Ctx.mentions(Release).Read)
      Holders.remove(Smart);
    Starts.push_back({Release, CellList(Holders.getArrayRef()), {}});
  }
  return Starts;
}

Losses Ownership::findLosses() const {
  if (IsFreedThroughView || Ctx.Values.definedBy(Malloc).size() != 1)
    return {};
  // Telling the paths apart by their cause takes more states, so it is done
  // only for a block that some paths lose and others free.
  Losses Found = search(/*FindsAll=*/false);
  if (!Found.Paths.empty() && !Frees.empty())
    append_range(Found.Paths, search(/*FindsAll=*/true).Paths);
  return Found;
}

Losses Ownership::search(bool FindsAll) const {
  // A constructor runs once, so what it allocates is there for any method.
  const StepId Entry = Ctx.Flow.liftTo(Malloc, FrameId(0));
  const bool FollowsMethods = Ctx.Flow.function(Malloc).IsConstructor ||
                              Ctx.Flow.loopsAround(Entry).empty();

  Losses Found;
  std::set<std::tuple<StepId, CellList, StepId>> Seen;
  std::deque<State> Pending;
  auto Leave = [&](const State &Now) {
    for (const StepId Next : normalSuccessors(Ctx, Now.At))
      if (Seen.emplace(Next, Now.Holders, FindsAll ? Now.Last.Cause : StepId())
              .second)
        Pending.push_back({Next, Now.Holders, Now.Last});
  };
  for_each(starts(), Leave);
  for (; !Pending.empty() && (FindsAll || Found.Paths.empty());
       Pending.pop_front()) {
    Found.IsCutShort = Seen.size() >= StateLimit;
    if (Found.IsCutShort)
      break;
    State &Now = Pending.front();
    if ((Ctx.isReentry(Now.At) && !FollowsMethods) || !advance(Now))
      continue;
    if (Now.Holders.empty()) {
      if (isLost(Now))
        Found.Paths.push_back(Now.Last);
      continue;
    }
    Leave(Now);
    if (const StepId Handler = exceptionTarget(Now)) {
      State Thrown = Now;
      unwind(Thrown, Handler);
      if (Thrown.Holders.empty() && isLost(Thrown))
        Found.Paths.push_back(Thrown.Last);
      if (!Thrown.Holders.empty() && Handler != Now.At)
        Leave(Thrown);
    }
  }
  return Found;
}

} // namespace tensorlife
