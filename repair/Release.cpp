//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The conditions for emptying a holder earlier than the program does.
///
//===----------------------------------------------------------------------===//

#include "repair/Conditions.h"

using namespace llvm;

namespace tensorlife {

static Proof proveNoHandlerSees(const Context &C, StepId S, CellId Holder) {
  auto ReadsWhileUnwinding = [&](StepId Other) {
    return C.E.function(Other).IsDestructor &&
           !C.E.instruction(Other).isUse(UseKind::Free) &&
           any_of(C.mentions(Other).Read,
                  [&](CellId Read) { return C.M.isPartOf(Read, Holder); });
  };
  Proof Result;
  for (RegionId R = C.E[S].Region; R; R = C.E.Regions[R].Parent) {
    const Scope::KindType Kind = C.E.Regions[R].S->Kind;
    if (Kind == Scope::Reentry && C.M.outlives(Holder, R))
      Result.doubt("a caller in another file may catch an exception and see "
                   "the emptied value");
    if (Kind == Scope::Try &&
        (C.M.outlives(Holder, R) || C.contains(R, ReadsWhileUnwinding)))
      Result.doubt("an exception handler may see the emptied value");
    if (Kind == Scope::Parallel &&
        (C.M.outlives(Holder, R) || C.contains(R, [&](StepId Other) {
          return C.E[Other].Region != R &&
                 C.E.Regions[C.E[Other].Region].S->Kind == Kind;
        })))
      Result.doubt("another thread may see the emptied value");
  }
  return Result;
}

/// The destructor of an object that leads to \p Holder, if it is not followed.
static StepId findDestructorSeeing(const Context &C, CellId Holder) {
  const CellSet Owned = C.M.owned(Holder);
  for (const StepId S : C.stepsUsing(UseKind::Unfollowed))
    if (any_of(C.M.reachable(C.mentions(S).Read),
               [&](CellId Seen) { return Owned.contains(Seen); }))
      return S;
  return {};
}

/// Whether \p Use says that a call which is running at \p S was lent something.
static bool isLentAround(const Context &C, StepId Use, StepId S) {
  const StepId Call = C.E.liftTo(S, C.E[Use].Frame);
  return C.E.instruction(Use).isUse(UseKind::Lend) && Call && Call != S &&
         C.locationOf(Call) == C.locationOf(Use);
}

static Proof proveLoanHasEnded(const Context &C, ValueId Loan, StepId At,
                               StepPredicate LetsGo) {
  Proof Result = unless(C, findLossOf(C, Loan),
                        "a pointer into it is not followed to its end");
  const StepId Taken = C.G[Loan].Step;
  for (const ValueId V : viewsOf(C, Loan))
    for (const StepId Reader : C.G[V].Readers) {
      const Instruction &I = C.E.instruction(Reader);
      if (isLentAround(C, Reader, At))
        Result.doubt("an argument may point into it", I.At);
      else if (I.isUse(UseKind::Lend) && I.may(Access::Identity))
        Result.doubt("code that was not analysed gets a pointer into it", I.At);
      // Once it is taken again, a loan is into the next tensor, unless a
      // variable from outside the loop still has the old one.
      const bool IsRenewed =
          C.M[C.G[V].Cell].Kind == Cell::Temporary ||
          none_of(C.E.loopsAround(Taken), [&](RegionId Loop) {
            return C.M.outlives(C.G[V].Cell, Loop);
          });
      if (C.findAfter(
              At, [&](StepId S) { return S == Reader; },
              [&](StepId S) { return LetsGo(S) || (IsRenewed && S == Taken); }))
        Result.doubt("a pointer into it may be read later", I.At);
    }
  return Result;
}

/// Whether the work that \p Start queues may still be running at \p At.
static bool mayStillRun(const Context &C, StepId Start, StepId At) {
  return bool(C.findAfter(
      Start, [&](StepId S) { return S == At; },
      [&](StepId S) {
        return C.E.instruction(S).isUse(UseKind::Synchronize);
      }));
}

Proof proveUnobserved(const Context &C, StepId At, CellId Holder,
                      StepPredicate LetsGo) {
  Proof Result;
  if (any_of(C.M.owned(Holder), [&](CellId Part) { return C.M[Part].Escaped; }))
    Result.doubt("code that was not analysed may see the emptied value");
  Result.add(proveNoHandlerSees(C, At, Holder));
  Result.add(unless(C, findDestructorSeeing(C, Holder),
                    "a destructor that was not analysed may see the emptied "
                    "value"));

  const Aliases Held(C, Holder);
  for (const ValueId Loan : Held.loans())
    Result.add(proveLoanHasEnded(C, Loan, At, LetsGo));
  Result.add(unless(C, Held.findAccess(Access::Identity),
                    "the program may notice when it is freed"));
  Result.add(proveOneStream(C));
  const StepId Queued = Held.findReader([&](StepId S) {
    const Instruction &I = C.E.instruction(S);
    return (I.isUse(UseKind::InFlight) || I.isUse(UseKind::Pass)) &&
           mayStillRun(C, S, At);
  });
  Result.add(unless(C, Queued, "work in flight may still read it"));
  return Result;
}

static Proof proveSpelling(const Context &C, StepId At, const Name &N,
                           CellId Holder) {
  Proof Result;
  if (!N.Hazard.empty())
    Result.doubt(N.Hazard);
  if (N.HidesDestructor)
    for (const StepId S : C.stepsUsing(UseKind::WatchLifetime))
      Result.doubt("the program may notice when a shared object is destroyed",
                   C.locationOf(S));
  Result.add(proveForOtherBuilds(
      C, C.E.function(At), Holder, [&](const Function &Other) {
        return any_of(Other.Names, [&](const Name &Same) {
          return Same.Release == N.Release && Same.Hazard.empty();
        });
      }));
  return Result;
}

/// Whether \p Holder outlasts an entry that is analysed for one call only.
static bool outlastsOnlyCall(const Context &C, CellId Holder) {
  if (C.E.runsMain() || C.E.Frames[FrameId(0)].F->Scopes.size() != 1)
    return false;
  Cells Globals;
  copy_if(C.M.ids(), std::back_inserter(Globals),
          [&](CellId Part) { return C.M[Part].Kind == Cell::Global; });
  return C.M.reachable(Globals).contains(Holder);
}

Proof proveRelease(const Context &C, StepId Boundary, const Name &N,
                   CellId Container) {
  Proof Result = proveSpelling(C, Boundary, N, Container);
  Result.add(proveUnobserved(C, Boundary, Container, [&](StepId S) {
    return C.E.instruction(S).Kind == Opcode::End &&
           any_of(C.mentions(S).Written,
                  [&](CellId Whole) { return C.M.isPartOf(Container, Whole); });
  }));
  const Aliases Held(C, Container);
  const StepId Escape = Held.findReader([&](StepId S) {
    return (C.E.instruction(S).isEscape() || C.E[S].Opaque) && !C.isInDriver(S);
  });
  Result.add(unless(C, Escape,
                    "code that was not analysed may keep a pointer into it"));
  if (outlastsOnlyCall(C, Container))
    Result.doubt("a later call may see the emptied value");
  if (isKeptByCallee(C, Container))
    Result.refute("a pointer to an entry is kept");
  return Result;
}

/// Whether the target is the same place before \p Window, the steps of its
/// statement, as after them.
static Proof proveSamePlace(const Context &C, StepId Assignment, CellId Target,
                            ArrayRef<StepId> Window) {
  constexpr StringLiteral Shifts =
      "the statement may change which place the name means";
  Proof Result;
  if (spellingOf(C, Assignment).MayShift)
    Result.doubt(Shifts);
  const Cells &Pointers = C.mentions(Assignment).Through;
  SmallDenseSet<CellId> Accessed;
  for (const StepId S : Window) {
    const Instruction &I = C.E.instruction(S);
    const Mentions &Named = C.mentions(S);
    const bool Redirects = any_of(Named.Written, [&](CellId To) {
      return C.M[To].Kind != Cell::Temporary &&
             (C.M.isPartOf(Target, To) ||
              any_of(Pointers, [&](CellId P) { return C.M.isPartOf(P, To); }) ||
              (I.Appends && C.M.isPartOf(Target, C.M.containerOf(To))));
    });
    // The name itself looks into each container on its way once.
    const bool LooksAgain =
        I.Kind == Opcode::Use && any_of(Named.Read, [&](CellId Read) {
          const CellId Entries = C.M.findPart(Read, Element);
          return Entries && C.M.isPartOf(Target, Entries) &&
                 !Accessed.insert(Read).second;
        });
    if (Redirects || LooksAgain)
      Result.doubt(Shifts, I.At);
  }
  return Result;
}

/// A read of \p Old on another stream than its own that may still be running.
static StepId findReadOnSideStream(const Context &C, const Aliases &Old,
                                   StepId At) {
  auto Waits = [&](StepId S) {
    return C.E.instruction(S).synchronizes() ||
           C.E.instruction(S).isUse(UseKind::Scalar);
  };
  auto Allocates = [&](StepId S) {
    return any_of(C.G.definedBy(S), [&](ValueId V) {
      return Old.sources().contains(V) && C.Bytes.allocates(V);
    });
  };
  const std::vector<StepId> OnSide =
      C.stepsAfter(C.stepsUsing(UseKind::SideStream), Allocates);
  return Old.findReader([&](StepId S) {
    return is_contained({Opcode::Compute, Opcode::Mutate},
                        C.E.instruction(S).Kind) &&
           is_contained(OnSide, S) &&
           C.findAfter(S, [&](StepId Next) { return Next == At; }, Waits);
  });
}

/// Unknown code that has seen the old value may have left a pointer to it where
/// the statement finds it.
static StepId findUnseenRead(const Context &C, const Aliases &Old,
                             ArrayRef<StepId> Window) {
  const StepId Escape = Old.findReader([&](StepId S) {
    return C.E[S].Opaque || (C.E.instruction(S).isEscape() &&
                             !C.E.instruction(S).isUse(UseKind::Pass));
  });
  const bool IsRaw = any_of(Old.sources(), [&](ValueId V) {
    return C.G.instruction(V).computes(Origin::DeviceMalloc);
  });
  const bool ReadsUnknown = any_of(Window, [&](StepId S) {
    return C.E[S].Opaque || C.E.instruction(S).isUse(UseKind::Unfollowed) ||
           any_of(C.mentions(S).Read,
                  [&](CellId Read) { return C.M[Read].Kind == Cell::Foreign; });
  });
  return IsRaw || ReadsUnknown ? Escape : StepId();
}

Proof proveReleaseBeforeAssignment(const Context &C, StepId Assignment) {
  constexpr StringLiteral ReadsOld = "the new value may read the old one";
  Proof Result;
  const StepId Boundary = C.boundaryOf(Assignment);
  auto Assigns = [&](StepId S) { return S == Assignment; };
  const std::vector<StepId> Window = C.stepsAfter(Boundary, [&](StepId S) {
    return Assigns(S) || !C.precedes(Boundary, S) || C.precedes(Assignment, S);
  });
  for (const CellId Target : C.mentions(Assignment).Written) {
    Result.add(proveSpelling(C, Assignment, spellingOf(C, Assignment), Target));
    Result.add(proveUnobserved(C, Boundary, Target, Assigns));
    Result.add(proveSamePlace(C, Assignment, Target, Window));

    // What stands for a layer's weight here is not what its forward() reads.
    if (C.M[Target].Kind == Cell::Temporary && any_of(Window, [&](StepId S) {
          return bool(C.E.instruction(S).Subject) &&
                 C.E.instruction(S).computes(Origin::Model);
        }))
      Result.refute(ReadsOld);
    const Aliases Old(C, Target);
    for (const ValueId V : Old.all())
      for (const StepId Reader : C.G[V].Readers) {
        if (!is_contained(Window, Reader) || is_contained(Window, C.G[V].Step))
          continue;
        if (C.Bytes.isBorrowed(V) && !Old.sources().contains(V))
          Result.refute(ReadsOld, C.locationOf(Reader));
        else if (C.M.isPartOf(C.G[V].Cell, Target))
          Result.doubt(ReadsOld, C.locationOf(Reader));
      }
    Result.add(unless(C, findUnseenRead(C, Old, Window),
                      "code that was not analysed may read the old value"));
    if (findReadOnSideStream(C, Old, Boundary))
      Result.refute("another stream may read the memory");
  }
  for (const Replacement &R : replacementsAt(C, Assignment))
    if (R.dependence() != Dependence::None)
      Result.doubt(ReadsOld);
  return Result;
}

} // namespace tensorlife
