//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds device or pinned memory that some path never frees.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/Orphans.h"
#include "checks/Checks.h"
#include "repair/Speller.h"
#include "support/Identifiers.h"
#include <set>

using namespace llvm;

namespace tensorlife {

/// The statement that frees the block, if it can be repeated before the jump
/// that loses it: it names the last holder, and the jump does not.
static Edits freeBefore(const Context &Ctx, const Ownership &Owners,
                        const Loss &L) {
  auto NamesHolder = [&](const Statement &S) {
    bool Found = false;
    forEachWord(Ctx.Flow.P.text(S.Text), [&](StringRef Word) {
      Found |= Word == Ctx.Mem.nameOf(L.Holder);
    });
    return Found;
  };
  const Statement *Jump = Ctx.statementOf(L.Cause);
  if (!Jump || NamesHolder(*Jump))
    return {};
  for (const StepId Free : Owners.frees())
    if (const Statement *Frees = Ctx.statementOf(Free);
        Frees && Frees->Editable && Frees->Kind == Statement::Expression &&
        Ctx.Flow[Free].Frame == Ctx.Flow[L.Cause].Frame &&
        Ctx.Flow.instruction(Free).isUse(UseKind::Free) && NamesHolder(*Frees))
      return insertBefore(Ctx.Flow.P, *Jump, Ctx.Flow.P.text(Frees->Text));
  return {};
}

static bool namesMember(const Context &Ctx, const Function &F,
                        Selector Member) {
  auto Names = [&](const Place &P) {
    return memberIn(Ctx.Flow.P, P) == Member;
  };
  return any_of(F.Blocks, [&](const Block &B) {
    return any_of(B.Instructions, [&](const Instruction &I) {
      return Names(I.Dest) || any_of(I.Args, Names);
    });
  });
}

/// The allocation as the code that names \p Holder sees it. A helper that
/// returns the block, or fills a pointer with it, is not at fault.
static StepId allocationFor(const Context &Ctx, StepId Malloc, CellId Holder) {
  StepId S = Malloc;
  if (const Selector Member = memberOf(Ctx, Holder))
    while (S && !namesMember(Ctx, Ctx.Flow.function(S), Member))
      S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller;
  else
    S = Ctx.Flow.liftTo(Malloc, Ctx.Mem[Holder].Frame);
  return S && Ctx.locationOf(S) ? S : Malloc;
}

static Finding startFinding(const Context &Ctx, ValueId Block, StepId At) {
  Finding F;
  F.At = Ctx.locationOf(At);
  F.Stores = {F.At};
  F.Allocations = {Ctx.locationOf(Block)};
  F.Cure = Remedy::DropEntry;
  F.Message = Ctx.Values.instruction(Block).Kind == Opcode::New
                  ? "this owner of raw memory "
              : Ctx.Bytes.device(Block) == Device::Host ? "this pinned memory "
                                                        : "this device memory ";
  if (F.At != F.Allocations[0])
    F.note(F.Allocations[0], "it is allocated here");
  return F;
}

/// All the members that a class forgets want one destructor, so they are one
/// finding.
static void askForDestructor(const Context &Ctx, StepId Allocation,
                             StringRef Holder, Finding &F) {
  F.note(F.At, "free " + Holder + " in its class's destructor");
  if (const ClassId Owner = Ctx.Flow.function(Allocation).Owner)
    if (const Location Class = Ctx.Flow.P.Classes[Owner].Link.Defined)
      F.Stores.push_back(Class);
}

static Finding describe(const Context &Ctx, ValueId Block, const Orphan &Left) {
  const std::string Holder =
      quoted(Ctx.Flow.P.spelling(memberOf(Ctx, Left.Holder)), "its pointer");
  const StepId Call = allocationFor(Ctx, Ctx.Values[Block].Step, Left.Holder);
  Finding F = startFinding(Ctx, Block, Call);
  if (Left.Slicing) {
    F.Message += "leaks because its object is deleted through a base class "
                 "with no virtual destructor";
    F.note(Ctx.locationOf(Left.Slicing),
           "this skips the destructor that frees " + Holder +
               "; make the base's destructor virtual");
    return F;
  }
  F.Message += Left.IsReplaced
                   ? "is freed only when it is replaced, so the last one leaks"
                   : "is never freed";
  if (!Left.Teardown) {
    askForDestructor(Ctx, Call, Holder, F);
    return F;
  }
  const Function &Teardown = Ctx.Flow.P.Functions[Left.Teardown];
  F.note(Teardown.Link.Defined,
         "'" + Teardown.Spelling + "' frees other members, but not " + Holder);
  return F;
}

static Finding describe(const Context &Ctx, ValueId Block,
                        const Ownership &Owners, const Loss &L) {
  const std::string Holder = quoted(Ctx.Mem.nameOf(L.Holder), "its pointer");
  const bool Throws =
      L.Cause && Ctx.Flow.instruction(L.Cause).Kind != Opcode::Boundary;
  const bool IsMember = bool(memberOf(Ctx, L.Holder));
  const StepId Call = allocationFor(Ctx, Ctx.Values[Block].Step, L.Holder);
  // The pointer is overwritten later, but only because the free was skipped.
  const bool SkipsFree =
      L.Cause && any_of(Owners.frees(), [&](StepId Free) {
        return Throws || !IsMember ||
               Ctx.Flow.liftTo(Free, Ctx.Flow[L.Cause].Frame);
      });
  Finding F = startFinding(Ctx, Block, Call);
  auto NoteThrower = [&](const Twine &Text) {
    const StepId Thrower = Ctx.Flow.liftTo(L.Cause, Ctx.Flow[Call].Frame);
    const Location At = Ctx.locationOf(Thrower ? Thrower : L.Cause);
    F.note(At, Text);
    // All the blocks that one exception loses are one finding.
    F.Stores.push_back(At);
  };

  if (L.InConstructor) {
    F.Message += "leaks when the constructor throws, since no destructor runs";
    NoteThrower("this can throw; check it before allocating, or let a smart "
                "pointer own the memory");
  } else if (L.Overwritten && !SkipsFree) {
    F.Message += "leaks when " + Holder + " is overwritten";
    const StepId Store =
        Ctx.Flow.instruction(L.At).computes(Origin::DeviceMalloc)
            ? allocationFor(Ctx, L.At, L.Holder)
            : L.At;
    F.Stores.push_back(Ctx.locationOf(Store));
    F.note(Ctx.locationOf(Store),
           "the last pointer to it is overwritten here; free it first");
  } else if (Owners.frees().empty()) {
    F.Message += "is never freed";
    if (IsMember)
      askForDestructor(Ctx, Call, Holder, F);
  } else if (Throws) {
    F.Message += "leaks when an exception skips its free";
    NoteThrower("this can throw; let a smart pointer own the memory");
  } else {
    F.Message += "is not freed on every path";
    if (L.Cause)
      F.repair(Ctx.locationOf(L.Cause), "free it before this statement",
               freeBefore(Ctx, Owners, L),
               "work that is in flight may still use it");
  }
  if (!Owners.frees().empty() && !L.InConstructor) {
    const StepId Free = Owners.frees().back();
    const StepId Own = Ctx.Flow.liftTo(Free, Ctx.Flow[Call].Frame);
    F.note(Ctx.locationOf(Own ? Own : Free),
           Ctx.Flow.instruction(Free).isUse(UseKind::Adopt)
               ? "a deleter frees it only while it owns it, from here on"
               : "other paths free it here");
  }
  return F;
}

/// Records what makes one leak worse than another.
static void weigh(const Context &Ctx, ValueId Block, const Ownership &Owners,
                  ArrayRef<Loss> Paths, Finding &F) {
  const bool Repeats =
      any_of(Ctx.Flow.loopsAround(Ctx.Values[Block].Step), [&](RegionId R) {
        return Ctx.Flow.Regions[R].S->Kind == Scope::Loop;
      });
  F.Severity = Repeats + 2 * Owners.frees().empty();
  F.Bytes = Ctx.Bytes.bytes(Block);
  if (Repeats)
    F.Weighs = Weight::Unbounded;
  else if (Ctx.Flow.runsMain() && Ctx.Bytes.size(Block) == Size::Small)
    F.Weighs = Weight::Minor;
  for (const Loss &L : Paths) {
    // One more call that may throw to the same handler is no new way out.
    const bool IsImplicit =
        L.Cause && Ctx.Flow.instruction(L.Cause).Kind != Opcode::Boundary &&
        !Ctx.Flow.instruction(L.Cause).isUse(UseKind::Throw);
    const StepId Exit = L.Cause ? L.Cause : L.At;
    const Location At = Exit && !IsImplicit ? Ctx.locationOf(Exit) : Location();
    if (!is_contained(F.Exits, At))
      F.Exits.push_back(At);
  }
}

static Finding describeGap(const Context &Ctx, StepId Malloc) {
  return Finding::gap(Gap::Limit, Ctx.locationOf(Malloc),
                      "whether this memory is freed, because '" +
                          Ctx.Flow.function(Malloc).Spelling +
                          "' passes it along too many paths");
}

/// For a block that no path loses.
static Objection whyNotLost(const Context &Ctx, ValueId Block,
                            const Ownership &Owners, Objection NoOrphan) {
  for (const ValueId V : Ctx.Bytes.aliases(Block)) {
    const CellId Home = Ctx.Values[V].Cell;
    if (Ctx.Bytes.isBorrowed(V))
      continue;
    if (Ctx.Mem[Home].Escaped && Ctx.Mem[Home].Kind != Cell::Temporary)
      return whyEscaped(Ctx, Home);
    for (const StepId Reader : Ctx.Values[V].Readers)
      if (Owners.mayHandOver(Reader))
        return Objection::needed("may be taken over", Reader);
  }
  if (!Owners.frees().empty())
    return Objection::needed("is freed on each path that is followed",
                             Owners.frees().back());
  if (NoOrphan)
    return NoOrphan;
  return Objection::unshown(
      "is not shown to be lost while the program goes on");
}

/// The blocks in the object behind \p Pointer, if a plain `new` makes that.
static ValueList blocksBehind(const Context &Ctx, ValueId Pointer) {
  const Instruction &I = Ctx.Values.instruction(Pointer);
  if (I.Kind != Opcode::New || !I.may(Access::Identity))
    return {};
  auto IsBlock = [&](ValueId V) {
    return Ctx.Values.instruction(V).computes(Origin::DeviceMalloc);
  };
  ValueList Held;
  for (const ValueId V : Ctx.withPointees(Pointer))
    if (any_of(Ctx.Bytes.owners(V), IsBlock))
      Held.push_back(V);
  return Held;
}

void findCudaLeaks(const Contexts &All, Findings &Found, Silences &Silent) {
  std::optional<MemberFates> Members;
  std::set<Location> Gaps;
  for (const Context &Ctx : All.suspects())
    for (const ValueId Block : Ctx.Values.ids()) {
      const ValueList Held = blocksBehind(Ctx, Block);
      if (Held.empty() &&
          !Ctx.Values.instruction(Block).computes(Origin::DeviceMalloc))
        continue;
      if (!Members)
        Members.emplace(Ctx.Flow.P);
      const Ownership Owners(Ctx, Block, *Members);
      // An object is like a block, if deleting it is what frees one.
      auto DiesWithIt = [&](ValueId V) {
        const Selector Member = memberOf(Ctx, Ctx.Values[V].Cell);
        return Member && !Members->destroyersOf(Member).empty();
      };
      if (!Held.empty() &&
          (none_of(Held, DiesWithIt) || !Owners.isOnlyHandle()))
        continue;
      Objection NoOrphan;
      const std::optional<Orphan> Left =
          findOrphan(Ctx, Block, Owners, *Members, NoOrphan);
      const Losses Lost = Left ? Losses() : Owners.findLosses();

      const StepId Malloc = Ctx.Values[Block].Step;
      if (Left || !Lost.Paths.empty()) {
        Finding &F = Found.emplace_back(
            Left ? describe(Ctx, Block, *Left)
                 : describe(Ctx, Block, Owners, Lost.Paths.front()));
        if (Owners.frees().empty() && Owners.borrower())
          F.note(Ctx.locationOf(Owners.borrower()),
                 "from_blob() only borrows it, unless it is given a deleter");
        weigh(Ctx, Block, Owners, Lost.Paths, F);
      } else if (Lost.IsCutShort &&
                 Gaps.insert(Ctx.locationOf(Malloc)).second) {
        Found.push_back(describeGap(Ctx, Malloc));
      } else if (Silent.wants(Ctx, Malloc)) {
        Silent.add(Ctx, Malloc, Ctx.Values[Block].Cell,
                   whyNotLost(Ctx, Block, Owners, NoOrphan));
      }
    }
}

} // namespace tensorlife
