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

static Proof proveNoHandlerSees(const Context &Ctx, StepId S, CellId Holder) {
  auto ReadsWhileUnwinding = [&](StepId Other) {
    return Ctx.Flow.function(Other).IsDestructor &&
           !Ctx.Flow.instruction(Other).isUse(UseKind::Free) &&
           any_of(Ctx.mentions(Other).Read,
                  [&](CellId Read) { return Ctx.Mem.isPartOf(Read, Holder); });
  };
  Proof Result;
  for (RegionId R = Ctx.Flow[S].Region; R; R = Ctx.Flow.Regions[R].Parent) {
    const Scope::KindType Kind = Ctx.Flow.Regions[R].S->Kind;
    if (Kind == Scope::Reentry && Ctx.Mem.outlives(Holder, R))
      Result.doubt("a caller in another file may catch an exception and see "
                   "the emptied value");
    if (Kind == Scope::Try &&
        (Ctx.Mem.outlives(Holder, R) || Ctx.contains(R, ReadsWhileUnwinding)))
      Result.doubt("an exception handler may see the emptied value");
    if (Kind == Scope::Parallel &&
        (Ctx.Mem.outlives(Holder, R) || Ctx.contains(R, [&](StepId Other) {
          return Ctx.Flow[Other].Region != R &&
                 Ctx.Flow.Regions[Ctx.Flow[Other].Region].S->Kind == Kind;
        })))
      Result.doubt("another thread may see the emptied value");
  }
  return Result;
}

/// The destructor of an object that leads to \p Holder, if it is not followed.
static StepId findDestructorSeeing(const Context &Ctx, CellId Holder) {
  const CellSet Owned = Ctx.Mem.owned(Holder);
  for (const StepId S : Ctx.stepsUsing(UseKind::Unfollowed))
    if (any_of(Ctx.Mem.reachable(Ctx.mentions(S).Read),
               [&](CellId Seen) { return Owned.contains(Seen); }))
      return S;
  return {};
}

/// Whether \p Use says that a call which is running at \p S was lent something.
static bool isLentAround(const Context &Ctx, StepId Use, StepId S) {
  const StepId Call = Ctx.Flow.liftTo(S, Ctx.Flow[Use].Frame);
  return Ctx.Flow.instruction(Use).isUse(UseKind::Lend) && Call && Call != S &&
         Ctx.locationOf(Call) == Ctx.locationOf(Use);
}

static Proof proveLoanHasEnded(const Context &Ctx, ValueId Loan, StepId At,
                               StepPredicate LetsGo) {
  Proof Result = unless(Ctx, findLossOf(Ctx, Loan),
                        "a pointer into it is not followed to its end");
  const StepId Taken = Ctx.Values[Loan].Step;
  for (const ValueId V : viewsOf(Ctx, Loan))
    for (const StepId Reader : Ctx.Values[V].Readers) {
      const Instruction &I = Ctx.Flow.instruction(Reader);
      if (isLentAround(Ctx, Reader, At))
        Result.doubt("an argument may point into it", I.At);
      else if (I.isUse(UseKind::Lend) && I.may(Access::Identity))
        Result.doubt("code that was not analysed gets a pointer into it", I.At);
      // Once it is taken again, a loan is into the next tensor, unless a
      // variable from outside the loop still has the old one.
      const bool IsRenewed =
          Ctx.Mem[Ctx.Values[V].Cell].Kind == Cell::Temporary ||
          none_of(Ctx.Flow.loopsAround(Taken), [&](RegionId Loop) {
            return Ctx.Mem.outlives(Ctx.Values[V].Cell, Loop);
          });
      if (Ctx.findAfter(
              At, [&](StepId S) { return S == Reader; },
              [&](StepId S) { return LetsGo(S) || (IsRenewed && S == Taken); }))
        Result.doubt("a pointer into it may be read later", I.At);
    }
  return Result;
}

/// Whether the work that \p Start queues may still be running at \p At.
static bool mayStillRun(const Context &Ctx, StepId Start, StepId At) {
  return bool(Ctx.findAfter(
      Start, [&](StepId S) { return S == At; },
      [&](StepId S) {
        return Ctx.Flow.instruction(S).isUse(UseKind::Synchronize);
      }));
}

/// The containers that have handed all of their entries over to \p Holder. A
/// move or a swap leaves the entries where they are, with the pointers to them.
static CellSet formerHomesOf(const Context &Ctx, CellId Holder) {
  ValueList Entries;
  for (const CellId Part : Ctx.Mem.owned(Holder))
    if (Ctx.Mem.containerOf(Part))
      append_range(Entries, Ctx.Values.storedIn(Part));
  auto CopiesWhole = [&](ValueId V) {
    const CellId Container = Ctx.Mem.containerOf(Ctx.Values[V].Cell);
    return Container && Ctx.Values.isCopy(V) &&
           any_of(Ctx.mentions(Ctx.Values[V].Step).Written,
                  [&](CellId To) { return Ctx.Mem.isPartOf(Container, To); });
  };
  CellSet Homes;
  for (const ValueId V : Ctx.Values.upstream(Entries, CopiesWhole))
    if (const CellId Home = Ctx.Mem.containerOf(Ctx.Values[V].Cell);
        Home && Ctx.Mem[Home].Kind != Cell::Temporary &&
        !Ctx.Mem.isPartOf(Home, Holder) && !Ctx.Mem.isPartOf(Holder, Home))
      Homes.insert(Home);
  return Homes;
}

/// The temporaries that stand for a part of \p Holder while its constructor
/// runs. In the program it is made in place, as by emplace(), and `this` lasts.
static CellSet birthplacesOf(const Context &Ctx, CellId Holder) {
  ValueList Held;
  for (const CellId Part : Ctx.Mem.owned(Holder))
    append_range(Held, Ctx.Values.storedIn(Part));
  CellSet Places;
  for (const ValueId V : Ctx.Values.upstream(
           Held, [&](ValueId Copy) { return Ctx.Values.isCopy(Copy); })) {
    const Value &Stored = Ctx.Values[V];
    const Cell &Home = Ctx.Mem[Stored.Cell];
    if (Home.Kind == Cell::Temporary && Stored.Step &&
        Ctx.Flow.function(Stored.Step).IsConstructor &&
        Home.Frame < Ctx.Flow[Stored.Step].Frame && Home.Parent)
      Places.insert(Home.Root);
  }
  return Places;
}

/// A step after \p At that follows an older pointer into \p Container.
static StepId findOldPointerUse(const Context &Ctx, StepId At,
                                CellId Container) {
  for (const CellId Pointer : Ctx.Mem.ids()) {
    if (none_of(Ctx.Mem[Pointer].Targets,
                [&](CellId To) { return Ctx.Mem.isPartOf(To, Container); }))
      continue;
    if (const StepId Use = Ctx.findAfter(
            At,
            [&](StepId S) {
              return is_contained(Ctx.mentions(S).Through, Pointer) ||
                     is_contained(Ctx.mentions(S).Read, Pointer);
            },
            [&](StepId S) {
              const Instruction &I = Ctx.Flow.instruction(S);
              const FrameId Own = Ctx.Mem[Pointer].Frame;
              // A parameter gets its value at the call.
              if (Own && S.index() == Ctx.Flow.Frames[Own].FirstStep)
                return true;
              return I.Kind != Opcode::Use && Ctx.Mem[Pointer].Singular &&
                     any_of(Ctx.mentions(S).Written, [&](CellId Whole) {
                       return Ctx.Mem.isPartOf(Pointer, Whole);
                     });
            }))
      return Use;
  }
  return {};
}

Proof proveUnobserved(const Context &Ctx, StepId At, CellId Holder,
                      StepPredicate LetsGo) {
  Proof Result;
  if (any_of(Ctx.Mem.owned(Holder),
             [&](CellId Part) { return Ctx.Mem[Part].Escaped; }))
    Result.doubt("code that was not analysed may see the emptied value");
  Result.add(unless(Ctx, Ctx.Mem[Holder].GlimpsedAt,
                    "code that was not analysed may see the emptied value"));
  Result.add(proveNoHandlerSees(Ctx, At, Holder));
  Result.add(unless(Ctx, findDestructorSeeing(Ctx, Holder),
                    "a destructor that was not analysed may see the emptied "
                    "value"));

  const Aliases Held(Ctx, Holder);
  for (const ValueId Loan : Held.loans())
    Result.add(proveLoanHasEnded(Ctx, Loan, At, LetsGo));
  CellSet Homes = birthplacesOf(Ctx, Holder);
  for (const CellId Born : Homes)
    if (Ctx.Mem[Born].Escaped)
      Result.doubt("a constructor may have handed out its object");
  Homes.set_union(formerHomesOf(Ctx, Holder));
  for (const CellId Former : Homes) {
    Result.add(unless(Ctx, findOldPointerUse(Ctx, At, Former),
                      "an older pointer may lead into an entry"));
    for (const ValueId Loan : Aliases(Ctx, Former).loans())
      Result.add(proveLoanHasEnded(Ctx, Loan, At, LetsGo));
  }
  const StepId Watcher = Held.findReader([&](StepId S) {
    return Ctx.Flow.instruction(S).may(Access::Identity) &&
           !Ctx.Flow.instruction(S).Op.IsPart;
  });
  Result.add(unless(Ctx, Watcher, "the program may notice when it is freed"));
  Result.add(proveOneStream(Ctx));
  const StepId Queued = Held.findReader([&](StepId S) {
    const Instruction &I = Ctx.Flow.instruction(S);
    return (I.isUse(UseKind::InFlight) || I.isUse(UseKind::Pass)) &&
           mayStillRun(Ctx, S, At);
  });
  Result.add(unless(Ctx, Queued, "work in flight may still read it"));
  return Result;
}

static Proof proveSpelling(const Context &Ctx, StepId At, const Name &N,
                           CellId Holder) {
  Proof Result;
  if (!N.Hazard.empty())
    Result.doubt(N.Hazard);
  if (N.HidesDestructor)
    for (const StepId S : Ctx.stepsUsing(UseKind::WatchLifetime))
      Result.doubt("the program may notice when a shared object is destroyed",
                   Ctx.locationOf(S));
  Result.add(proveForOtherBuilds(
      Ctx, Ctx.Flow.function(At), Holder, [&](const Function &Other) {
        return any_of(Other.Names, [&](const Name &Same) {
          return Same.Release == N.Release && Same.Hazard.empty();
        });
      }));
  return Result;
}

/// Whether \p Holder outlasts an entry that is analysed for one call only.
static bool outlastsOnlyCall(const Context &Ctx, CellId Holder) {
  if (Ctx.Flow.runsMain() || Ctx.Flow.Frames[FrameId(0)].F->Scopes.size() != 1)
    return false;
  CellList Globals;
  copy_if(Ctx.Mem.ids(), std::back_inserter(Globals),
          [&](CellId Part) { return Ctx.Mem[Part].Kind == Cell::Global; });
  return Ctx.Mem.reachable(Globals).contains(Holder);
}

Proof proveRelease(const Context &Ctx, StepId Boundary, const Name &N,
                   CellId Container) {
  Proof Result = proveSpelling(Ctx, Boundary, N, Container);
  Result.add(proveUnobserved(Ctx, Boundary, Container, [&](StepId S) {
    return Ctx.Flow.instruction(S).Kind == Opcode::End &&
           any_of(Ctx.mentions(S).Written, [&](CellId Whole) {
             return Ctx.Mem.isPartOf(Container, Whole);
           });
  }));
  const Aliases Held(Ctx, Container);
  const StepId Escape = Held.findReader(
      [&](StepId S) { return Ctx.Flow.letsEscape(S) && !Ctx.isInDriver(S); });
  Result.add(unless(Ctx, Escape,
                    "code that was not analysed may keep a pointer into it"));
  if (outlastsOnlyCall(Ctx, Container))
    Result.doubt("a later call may see the emptied value");
  if (isKeptByCallee(Ctx, Container))
    Result.refute("a pointer to an entry is kept");
  return Result;
}

/// Whether the target is the same place before \p Window, the steps of its
/// statement, as after them.
static Proof proveSamePlace(const Context &Ctx, StepId Assignment,
                            CellId Target, ArrayRef<StepId> Window) {
  constexpr StringLiteral Shifts =
      "the statement may change which place the name means";
  Proof Result;
  if (spellingOf(Ctx, Assignment).MayShift)
    Result.doubt(Shifts);
  const CellList &Pointers = Ctx.mentions(Assignment).Through;
  SmallDenseSet<CellId> Accessed;
  for (const StepId S : Window) {
    const Instruction &I = Ctx.Flow.instruction(S);
    const Mentions &Named = Ctx.mentions(S);
    const bool Redirects = any_of(Named.Written, [&](CellId To) {
      return Ctx.Mem[To].Kind != Cell::Temporary &&
             (Ctx.Mem.isPartOf(Target, To) ||
              any_of(Pointers,
                     [&](CellId P) { return Ctx.Mem.isPartOf(P, To); }) ||
              (I.Appends && Ctx.Mem.isPartOf(Target, Ctx.Mem.containerOf(To))));
    });
    // The name itself looks into each container on its way once.
    const bool LooksAgain =
        I.Kind == Opcode::Use && any_of(Named.Read, [&](CellId Read) {
          const CellId Entries = Ctx.Mem.findPart(Read, Element);
          return Entries && Ctx.Mem.isPartOf(Target, Entries) &&
                 !Accessed.insert(Read).second;
        });
    if (Redirects || LooksAgain)
      Result.doubt(Shifts, I.At);
  }
  return Result;
}

/// A read of \p Old on another stream than its own that may still be running.
static StepId findReadOnSideStream(const Context &Ctx, const Aliases &Old,
                                   StepId At) {
  auto Waits = [&](StepId S) {
    return Ctx.Flow.instruction(S).synchronizes() ||
           Ctx.Flow.instruction(S).isUse(UseKind::Scalar);
  };
  auto Allocates = [&](StepId S) {
    return any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
      return Old.sources().contains(V) && Ctx.Bytes.allocates(V);
    });
  };
  const std::vector<StepId> OnSide =
      Ctx.stepsAfter(Ctx.stepsUsing(UseKind::SideStream), Allocates);
  return Old.findReader([&](StepId S) {
    return is_contained({Opcode::Compute, Opcode::Mutate},
                        Ctx.Flow.instruction(S).Kind) &&
           is_contained(OnSide, S) &&
           Ctx.findAfter(S, [&](StepId Next) { return Next == At; }, Waits);
  });
}

/// Unknown code that has seen the old value may have left a pointer to it where
/// the statement finds it.
static StepId findUnseenRead(const Context &Ctx, const Aliases &Old,
                             ArrayRef<StepId> Window) {
  const StepId Escape = Old.findReader([&](StepId S) {
    return Ctx.Flow[S].Opaque ||
           (Ctx.Flow.instruction(S).isEscape() &&
            !Ctx.Flow.instruction(S).isUse(UseKind::Pass));
  });
  const bool IsRaw = any_of(Old.sources(), [&](ValueId V) {
    return Ctx.Values.instruction(V).computes(Origin::DeviceMalloc);
  });
  const bool ReadsUnknown = any_of(Window, [&](StepId S) {
    return Ctx.Flow[S].Opaque ||
           Ctx.Flow.instruction(S).isUse(UseKind::Unfollowed) ||
           any_of(Ctx.mentions(S).Read, [&](CellId Read) {
             return Ctx.Mem[Read].Kind == Cell::Foreign;
           });
  });
  return IsRaw || ReadsUnknown ? Escape : StepId();
}

/// A step of \p Window that may read the gradient \p Target through another
/// handle of its tensor, such as the result of a to() that had nothing to do.
static StepId findTwinGradient(const Context &Ctx, CellId Target,
                               ArrayRef<StepId> Window) {
  if (Ctx.Mem[Target].From != Gradient)
    return {};
  auto TensorOf = [&](CellId Slot) {
    return Aliases(Ctx, Ctx.Values.storedIn(Ctx.Mem[Slot].Parent));
  };
  // Each mention of a weight, or of what callers pass, is a value of its own.
  auto IsGiven = [&](const Aliases &Tensor) {
    return any_of(Tensor.sources(), [&](ValueId V) {
      const Instruction &I = Ctx.Values.instruction(V);
      return I.Kind == Opcode::Compute && !I.computes(Origin::Operator);
    });
  };
  const Aliases Own = TensorOf(Target);
  for (const StepId S : Window)
    for (const CellId Read : Ctx.mentions(S).Read) {
      if (Ctx.Flow.instruction(S).Kind == Opcode::Bind ||
          Ctx.Mem[Read].From != Gradient)
        continue;
      const Aliases Other = TensorOf(Read);
      if ((IsGiven(Own) && IsGiven(Other)) ||
          any_of(Other.sources(),
                 [&](ValueId V) { return Own.all().contains(V); }))
        return S;
    }
  return {};
}

Proof proveReleaseBeforeAssignment(const Context &Ctx, StepId Assignment) {
  constexpr StringLiteral ReadsOld = "the new value may read the old one";
  Proof Result;
  const StepId Boundary = Ctx.boundaryOf(Assignment);
  auto Assigns = [&](StepId S) { return S == Assignment; };
  const std::vector<StepId> Window = Ctx.stepsAfter(Boundary, [&](StepId S) {
    return Assigns(S) || !Ctx.precedes(Boundary, S) ||
           Ctx.precedes(Assignment, S);
  });
  for (const CellId Target : Ctx.mentions(Assignment).Written) {
    Result.add(
        proveSpelling(Ctx, Assignment, spellingOf(Ctx, Assignment), Target));
    Result.add(proveUnobserved(Ctx, Boundary, Target, Assigns));
    Result.add(proveSamePlace(Ctx, Assignment, Target, Window));

    // What stands for a layer's weight here is not what its forward() reads.
    if (Ctx.Mem[Target].Kind == Cell::Temporary &&
        any_of(Window, [&](StepId S) {
          return bool(Ctx.Flow.instruction(S).Subject) &&
                 Ctx.Flow.instruction(S).computes(Origin::Model);
        }))
      Result.refute(ReadsOld);
    const Aliases Old(Ctx, Target);
    for (const ValueId V : Old.all())
      for (const StepId Reader : Ctx.Values[V].Readers) {
        if (!is_contained(Window, Reader) ||
            is_contained(Window, Ctx.Values[V].Step))
          continue;
        if (Ctx.Bytes.isBorrowed(V) && !Old.sources().contains(V))
          Result.refute(ReadsOld, Ctx.locationOf(Reader));
        else if (Ctx.Mem.isPartOf(Ctx.Values[V].Cell, Target))
          Result.doubt(ReadsOld, Ctx.locationOf(Reader));
      }
    Result.add(unless(Ctx, findTwinGradient(Ctx, Target, Window), ReadsOld));
    Result.add(unless(Ctx, findUnseenRead(Ctx, Old, Window),
                      "code that was not analysed may read the old value"));
    if (findReadOnSideStream(Ctx, Old, Boundary))
      Result.refute("another stream may read the memory");
  }
  for (const Replacement &R : replacementsAt(Ctx, Assignment))
    if (R.dependence() != Dependence::None)
      Result.doubt(ReadsOld);
  return Result;
}

} // namespace tensorlife
