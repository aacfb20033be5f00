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

#include "analysis/lifetimes/Ownership.h"
#include "checks/Checks.h"
#include "repair/CxxEdits.h"
#include "support/Identifiers.h"
#include <set>

using namespace llvm;

namespace tensorlife {

/// The members whose block is freed, or given away, in some context.
static DenseSet<Selector> freedMembers(const Contexts &All) {
  DenseSet<Selector> Members;
  for (const Context &Ctx : All)
    for (const StepId S : Ctx.Order) {
      const Instruction &I = Ctx.Flow.instruction(S);
      if (!I.isUse(UseKind::Free) && !I.isUse(UseKind::Adopt) &&
          !(I.isUse(UseKind::Escape) && Ctx.Flow.function(S).Owner))
        continue;
      for (const ValueId V :
           Ctx.Values.upstream(Ctx.Values.readBy(S),
                               [&](ValueId V) { return Ctx.Values.isCopy(V); }))
        if (const Selector Member = memberOf(Ctx, Ctx.Values[V].Cell))
          Members.insert(Member);
    }
  return Members;
}

/// An object on the heap, or one that unknown code owns, never dies in our
/// sight. Its member leaks if nothing anywhere frees it.
static std::optional<Loss> findOrphan(const Context &Ctx, ValueId Block,
                                      const Ownership &Owners,
                                      const DenseSet<Selector> &Freed) {
  const StepId Malloc = Ctx.Values[Block].Step;
  if (!Owners.frees().empty() || !Ctx.Flow.function(Malloc).Owner ||
      Ctx.Flow.loopsAround(Malloc).empty())
    return std::nullopt;
  CellId Holder;
  for (const ValueId V : Ctx.Bytes.aliases(Block)) {
    const CellId Home = Ctx.Values[V].Cell;
    if (Ctx.Bytes.isBorrowed(V))
      continue;
    if (Ctx.Mem[Home].Escaped || Ctx.Mem[Home].Kind == Cell::Global ||
        any_of(Ctx.Values[V].Readers, [&](StepId S) {
          return Ctx.Flow.instruction(S).isUse(UseKind::Escape) ||
                 Ctx.Flow[S].Opaque;
        }))
      return std::nullopt;
    if (const Selector Member = memberOf(Ctx, Home)) {
      if (Freed.contains(Member))
        return std::nullopt;
      Holder = Home;
    }
  }
  return Holder ? std::optional(Loss{{}, Holder, false, {}}) : std::nullopt;
}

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

static Finding describe(const Context &Ctx, ValueId Block,
                        const Ownership &Owners, const Loss &L) {
  const std::string Holder = quoted(Ctx.Mem.nameOf(L.Holder), "its pointer");
  const bool Throws =
      L.Cause && Ctx.Flow.instruction(L.Cause).Kind != Opcode::Boundary;
  const bool IsMember = bool(memberOf(Ctx, L.Holder));
  const StepId Malloc = Ctx.Values[Block].Step;
  // A helper that returns the block is not at fault.
  const StepId Call = L.At && !IsMember
                          ? Ctx.Flow.liftTo(Malloc, Ctx.Mem[L.Holder].Frame)
                          : StepId();

  Finding F;
  F.At = Ctx.locationOf(Call && Ctx.locationOf(Call) ? Call : Malloc);
  F.Stores = {F.At};
  F.Allocations = {Ctx.locationOf(Malloc)};
  F.Cure = Remedy::DropEntry;
  F.Message = Ctx.Bytes.device(Block) == Device::Host ? "this pinned memory "
                                                      : "this device memory ";
  if (F.At != F.Allocations[0])
    F.note(F.Allocations[0], "it is allocated here");

  if (L.Overwritten && (IsMember || Owners.frees().empty() || !L.Cause)) {
    F.Message += "leaks when " + Holder + " is overwritten";
    F.Stores.push_back(Ctx.locationOf(L.At));
    F.note(Ctx.locationOf(L.At),
           "the last pointer to it is overwritten here; free it first");
  } else if (Owners.frees().empty()) {
    F.Message += "is never freed";
    if (IsMember)
      F.note(F.At, "free " + Holder + " in its class's destructor");
  } else if (Throws) {
    F.Message += "leaks when an exception skips its free";
    const StepId Thrower =
        Ctx.Flow.liftTo(L.Cause, Ctx.Flow[Call ? Call : Malloc].Frame);
    F.note(Ctx.locationOf(Thrower ? Thrower : L.Cause),
           "this can throw; let a smart pointer own the memory");
  } else {
    F.Message += "is not freed on every path";
    if (L.Cause)
      F.repair(Ctx.locationOf(L.Cause), "free it before this statement",
               freeBefore(Ctx, Owners, L),
               "work that is in flight may still use it");
  }
  if (Owners.frees().empty() && Owners.borrower())
    F.note(Ctx.locationOf(Owners.borrower()),
           "from_blob() only borrows it, unless it is given a deleter");
  if (!Owners.frees().empty())
    F.note(Ctx.locationOf(Owners.frees().back()), "other paths free it here");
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
                            const Ownership &Owners) {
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
  return Objection::unshown(
      "is not shown to be lost while the program goes on");
}

void findCudaLeaks(const Contexts &All, Findings &Found, Silences &Silent) {
  std::optional<DenseSet<Selector>> Freed;
  std::set<Location> Gaps;
  for (const Context &Ctx : All.suspects())
    for (const ValueId Block : Ctx.Values.ids()) {
      if (!Ctx.Values.instruction(Block).computes(Origin::DeviceMalloc))
        continue;
      if (!Freed)
        Freed = freedMembers(All);
      const Ownership Owners(Ctx, Block);
      Losses Lost = Owners.findLosses(
          [&](Selector Member) { return Freed->contains(Member); });
      if (Lost.Paths.empty())
        if (const auto Orphan = findOrphan(Ctx, Block, Owners, *Freed))
          Lost.Paths = {*Orphan};

      const StepId Malloc = Ctx.Values[Block].Step;
      if (!Lost.Paths.empty()) {
        Found.push_back(describe(Ctx, Block, Owners, Lost.Paths.front()));
        weigh(Ctx, Block, Owners, Lost.Paths, Found.back());
      } else if (Lost.IsCutShort &&
                 Gaps.insert(Ctx.locationOf(Malloc)).second) {
        Found.push_back(describeGap(Ctx, Malloc));
      } else if (Silent.wants(Ctx, Malloc)) {
        Silent.add(Ctx, Malloc, Ctx.Values[Block].Cell,
                   whyNotLost(Ctx, Block, Owners));
      }
    }
}

} // namespace tensorlife
