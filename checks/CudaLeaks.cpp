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

#include "analysis/Identifiers.h"
#include "analysis/Ownership.h"
#include "checks/Checks.h"
#include "checks/Fixes.h"
#include "checks/NotAnalysed.h"
#include <set>

using namespace llvm;

namespace tensorlife {

/// The members whose block is freed, or given away, in some context.
static DenseSet<Selector> freedMembers(const Contexts &All) {
  DenseSet<Selector> Members;
  for (const Context &C : All)
    for (const StepId S : C.Order) {
      const Instruction &I = C.E.instruction(S);
      if (!I.isUse(UseKind::Free) && !I.isUse(UseKind::Adopt) &&
          !(I.isUse(UseKind::Escape) && C.E.function(S).Owner))
        continue;
      for (const ValueId V : C.G.upstream(
               C.G.readBy(S), [&](ValueId V) { return C.G.isCopy(V); }))
        if (const Selector Member = memberOf(C, C.G[V].Cell))
          Members.insert(Member);
    }
  return Members;
}

/// An object on the heap, or one that unknown code owns, never dies in our
/// sight. Its member leaks if nothing anywhere frees it.
static std::optional<Loss> findOrphan(const Context &C, ValueId Block,
                                      const Ownership &Owners,
                                      const DenseSet<Selector> &Freed) {
  const StepId Malloc = C.G[Block].Step;
  if (!Owners.frees().empty() || !C.E.function(Malloc).Owner ||
      C.E.loopsAround(Malloc).empty())
    return std::nullopt;
  CellId Holder;
  for (const ValueId V : C.Bytes.aliases(Block)) {
    const CellId Home = C.G[V].Cell;
    if (C.Bytes.isBorrowed(V))
      continue;
    if (C.M[Home].Escaped || C.M[Home].Kind == Cell::Global ||
        any_of(C.G[V].Readers, [&](StepId S) {
          return C.E.instruction(S).isUse(UseKind::Escape) || C.E[S].Opaque;
        }))
      return std::nullopt;
    if (const Selector Member = memberOf(C, Home)) {
      if (Freed.contains(Member))
        return std::nullopt;
      Holder = Home;
    }
  }
  return Holder ? std::optional(Loss{{}, Holder, false, {}}) : std::nullopt;
}

/// The statement that frees the block, if it can be repeated before the jump
/// that loses it: it names the last holder, and the jump does not.
static Edits freeBefore(const Context &C, const Ownership &Owners,
                        const Loss &L) {
  auto NamesHolder = [&](const Statement &S) {
    bool Found = false;
    forEachWord(C.E.P.text(S.Text),
                [&](StringRef Word) { Found |= Word == C.M.nameOf(L.Holder); });
    return Found;
  };
  const Statement *Jump = C.statementOf(L.Cause);
  if (!Jump || NamesHolder(*Jump))
    return {};
  for (const StepId Free : Owners.frees())
    if (const Statement *Frees = C.statementOf(Free);
        Frees && Frees->Editable && Frees->Kind == Statement::Expression &&
        C.E[Free].Frame == C.E[L.Cause].Frame &&
        C.E.instruction(Free).isUse(UseKind::Free) && NamesHolder(*Frees))
      return insertBefore(C.E.P, *Jump, C.E.P.text(Frees->Text));
  return {};
}

static Finding describe(const Context &C, ValueId Block,
                        const Ownership &Owners, const Loss &L) {
  const std::string Holder = quoted(C.M.nameOf(L.Holder), "its pointer");
  const bool Throws =
      L.Cause && C.E.instruction(L.Cause).Kind != Opcode::Boundary;
  const bool IsMember = bool(memberOf(C, L.Holder));
  const StepId Malloc = C.G[Block].Step;
  // A helper that returns the block is not at fault.
  const StepId Call =
      L.At && !IsMember ? C.E.liftTo(Malloc, C.M[L.Holder].Frame) : StepId();

  Finding F;
  F.At = C.locationOf(Call && C.locationOf(Call) ? Call : Malloc);
  F.Stores = {F.At};
  F.Allocations = {C.locationOf(Malloc)};
  F.Cure = Remedy::DropEntry;
  F.Message = C.Bytes.device(Block) == Device::Host ? "this pinned memory "
                                                    : "this device memory ";
  if (F.At != F.Allocations[0])
    F.note(F.Allocations[0], "it is allocated here");

  if (L.Overwritten && (IsMember || Owners.frees().empty() || !L.Cause)) {
    F.Message += "leaks when " + Holder + " is overwritten";
    F.Stores.push_back(C.locationOf(L.At));
    F.note(C.locationOf(L.At),
           "the last pointer to it is overwritten here; free it first");
  } else if (Owners.frees().empty()) {
    F.Message += "is never freed";
    if (IsMember)
      F.note(F.At, "free " + Holder + " in its class's destructor");
  } else if (Throws) {
    F.Message += "leaks when an exception skips its free";
    const StepId Thrower = C.E.liftTo(L.Cause, C.E[Call ? Call : Malloc].Frame);
    F.note(C.locationOf(Thrower ? Thrower : L.Cause),
           "this can throw; let a smart pointer own the memory");
  } else {
    F.Message += "is not freed on every path";
    if (L.Cause)
      F.repair(C.locationOf(L.Cause), "free it before this statement",
               freeBefore(C, Owners, L),
               "work that is in flight may still use it");
  }
  if (Owners.frees().empty() && Owners.borrower())
    F.note(C.locationOf(Owners.borrower()),
           "from_blob() only borrows it, unless it is given a deleter");
  if (!Owners.frees().empty())
    F.note(C.locationOf(Owners.frees().back()), "other paths free it here");
  return F;
}

/// Records what makes one leak worse than another.
static void weigh(const Context &C, ValueId Block, const Ownership &Owners,
                  ArrayRef<Loss> Paths, Finding &F) {
  const bool Repeats =
      any_of(C.E.loopsAround(C.G[Block].Step),
             [&](RegionId R) { return C.E.Regions[R].S->Kind == Scope::Loop; });
  F.Severity = Repeats + 2 * Owners.frees().empty();
  for (const Loss &L : Paths) {
    // One more call that may throw to the same handler is no new way out.
    const bool IsImplicit = L.Cause &&
                            C.E.instruction(L.Cause).Kind != Opcode::Boundary &&
                            !C.E.instruction(L.Cause).isUse(UseKind::Throw);
    const StepId Exit = L.Cause ? L.Cause : L.At;
    const Location At = Exit && !IsImplicit ? C.locationOf(Exit) : Location();
    if (!is_contained(F.Exits, At))
      F.Exits.push_back(At);
  }
}

static Finding describeGap(const Context &C, StepId Malloc) {
  Finding F;
  F.At = C.locationOf(Malloc);
  F.Message =
      (NotAnalysedPrefix + "whether this memory is freed, because '" +
       C.E.function(Malloc).Spelling + "' passes it along too many paths")
          .str();
  return F;
}

void findCudaLeaks(const Contexts &All, Findings &Found) {
  std::optional<DenseSet<Selector>> Freed;
  std::set<Location> Gaps;
  for (const Context &C : All.suspects())
    for (const ValueId Block : C.G.ids()) {
      if (!C.G.instruction(Block).computes(Origin::DeviceMalloc))
        continue;
      if (!Freed)
        Freed = freedMembers(All);
      const Ownership Owners(C, Block);
      Losses Lost = Owners.findLosses(
          [&](Selector Member) { return Freed->contains(Member); });
      if (Lost.Paths.empty())
        if (const auto Orphan = findOrphan(C, Block, Owners, *Freed))
          Lost.Paths = {*Orphan};

      const StepId Malloc = C.G[Block].Step;
      if (!Lost.Paths.empty()) {
        Found.push_back(describe(C, Block, Owners, Lost.Paths.front()));
        weigh(C, Block, Owners, Lost.Paths, Found.back());
      } else if (Lost.IsCutShort && Gaps.insert(C.locationOf(Malloc)).second) {
        Found.push_back(describeGap(C, Malloc));
      }
    }
}

} // namespace tensorlife
