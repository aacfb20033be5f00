//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds loops that leave each device copy in the host container that it came
/// from.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/ContainerLiveness.h"
#include "checks/Checks.h"
#include "checks/Tracing.h"
#include "repair/Conditions.h"
#include "repair/Speller.h"

using namespace llvm;

namespace tensorlife {
namespace {

struct Transfer {
  StepId Store;
  ValueId Copy; ///< The to() that makes the device copy.
  CellId Container;
  RegionId Loop;
};

} // namespace

/// The container that has \p Inner, or pointers to it, as its entries.
static CellId containerAround(const Context &Ctx, CellId Inner) {
  if (Ctx.Mem[Inner].Kind != Cell::Heap || Ctx.Mem[Inner].Parent ||
      Ctx.Mem[Inner].Singular)
    return Ctx.Mem.containerOf(Inner);
  for (const CellId Pointer : Ctx.Mem.ids())
    if (Ctx.Mem[Pointer].From == Element &&
        Ctx.Mem[Pointer].Kind != Cell::Temporary &&
        is_contained(Ctx.Mem[Pointer].Targets, Inner))
      return Ctx.Mem[Pointer].Parent;
  return {};
}

static std::optional<Transfer> asTransfer(const Context &Ctx, StepId S) {
  const CellList &Written = Ctx.mentions(S).Written;
  if (Ctx.Flow.instruction(S).Kind != Opcode::Copy || Written.size() != 1)
    return std::nullopt;
  Transfer T{S, {}, Ctx.Mem.containerOf(Written[0]), {}};
  if (!T.Container)
    return std::nullopt;
  // The loop that walks the outermost container which outlives it.
  for (const RegionId Loop : Ctx.Flow.loopsAround(S)) {
    if (!Ctx.Mem.outlives(T.Container, Loop) ||
        Ctx.Flow.Regions[Loop].S->Kind != Scope::Loop)
      break;
    T.Loop = Loop;
    const CellId Outer = containerAround(Ctx, T.Container);
    if (!Outer)
      break;
    T.Container = Outer;
  }
  if (!T.Loop)
    return std::nullopt;

  const CellSet Owned = Ctx.Mem.owned(T.Container);
  auto IsCopy = [&](ValueId V) {
    return Ctx.Values.isCopy(V) &&
           (Ctx.Values[V].Step == S || !Owned.contains(Ctx.Values[V].Cell));
  };
  auto IsHostEntry = [&](ValueId V) {
    return Owned.contains(Ctx.Values[V].Cell) && Ctx.Values[V].Step != S &&
           Ctx.Bytes.device(V) != Device::Accelerator &&
           Ctx.Bytes.size(V) != Size::Small;
  };
  auto KeepsEntry = [&](ValueId V) {
    return IsCopy(V) ||
           (Ctx.Values.instruction(V).Op.Shape == ResultShape::Pointwise &&
            Ctx.Flow.isWithin(Ctx.Values[V].Step, T.Loop));
  };
  for (const ValueId V :
       Ctx.Values.upstream(Ctx.Values.definedBy(S), KeepsEntry)) {
    const Instruction &I = Ctx.Values.instruction(V);
    if (I.computes(Origin::Operator) && I.Op.Alias == Aliasing::MayAlias &&
        Ctx.Bytes.movesToDevice(V) &&
        Ctx.Flow.isWithin(Ctx.Values[V].Step, T.Loop) &&
        any_of(Ctx.Values.upstream(Ctx.Values[V].Operands[0], KeepsEntry),
               IsHostEntry)) {
      T.Copy = V;
      return T;
    }
  }
  return std::nullopt;
}

/// Whether the loop looks at any entry but the current one.
static bool visitsOtherEntries(const Context &Ctx, const Transfer &T) {
  const Region &Loop = Ctx.Flow.Regions[T.Loop];
  return Ctx.contains(T.Loop, [&](StepId S) {
    const Instruction &I = Ctx.Flow.instruction(S);
    if (!is_contained(Ctx.mentions(S).Read, T.Container) ||
        I.Kind == Opcode::Bind || I.isUse(UseKind::Count))
      return false;
    return !I.isUse(UseKind::Keyed) ||
           !Ctx.Flow.sourceOfKey(Ctx.Flow[S].Frame, I.Key).Counts ||
           (Ctx.Flow[S].Frame == Loop.Frame && Loop.S->Counter &&
            I.Key != Loop.S->Counter);
  });
}

/// The work in the same iteration that the copy is made for.
static StepId userOf(const Context &Ctx, const Transfer &T) {
  for (const ValueId V : Ctx.Bytes.aliases(Ctx.Values.definedBy(T.Store)))
    for (const StepId Reader : Ctx.Values[V].Readers)
      if (Ctx.Flow.isWithin(Reader, T.Loop) && Ctx.precedes(T.Store, Reader) &&
          any_of(Ctx.Values.definedBy(Reader), [&](ValueId Result) {
            return !Ctx.Values[Result].Cell ||
                   (Ctx.Bytes.allocates(Result) &&
                    Ctx.Values.instruction(Result).Op.Alias == Aliasing::Copy);
          }))
        return Reader;
  return {};
}

/// The step that binds the one reference through which the loop reaches its
/// entry, if that could be a copy.
static StepId referenceTo(const Context &Ctx, const Transfer &T) {
  const FrameId Here = Ctx.Flow.Regions[T.Loop].Frame;
  const Function &F = *Ctx.Flow.Frames[Here].F;
  StepId Reference;
  unsigned Ways = 0;
  for (const StepId S : Ctx.stepsOver(T.Loop)) {
    const Instruction &I = Ctx.Flow.instruction(S);
    if (!Ctx.Flow.isWithin(S, T.Loop))
      continue;
    Ways += I.isUse(UseKind::Keyed) &&
            is_contained(Ctx.mentions(S).Read, T.Container);
    if (!Reference && Ctx.Flow[S].Frame == Here && I.Kind == Opcode::Bind &&
        F.Variables[I.Dest.Root].Ampersand &&
        any_of(Ctx.mentions(S).Read, [&](CellId Entry) {
          return Ctx.Mem.isPartOf(Ctx.mentions(T.Store).Written[0], Entry);
        }))
      Reference = S;
  }
  return Ways > 1 ? StepId() : Reference;
}

static Edits copyTheEntry(const Context &Ctx, StepId Reference) {
  const Location Ampersand =
      Ctx.Flow.function(Reference)
          .Variables[Ctx.Flow.instruction(Reference).Dest.Root]
          .Ampersand;
  const StringRef Around =
      Ctx.Flow.P.Files[Ampersand.File].Text.substr(Ampersand.Offset - 1, 3);
  return {{Ampersand, 1, Around.count(' ') ? "" : " "}};
}

/// Empties `entries[i]` at the end of its iteration.
static Edits releaseTheEntry(const Context &Ctx, const Transfer &T) {
  const Region &Loop = Ctx.Flow.Regions[T.Loop];
  const Instruction &I = Ctx.Flow.instruction(T.Store);
  if (!Loop.S->Counter || !Loop.S->Last ||
      Ctx.Flow[T.Store].Frame != Loop.Frame || !I.Target ||
      !is_contained(I.Dest.Path, Element) ||
      I.In != Ctx.Flow.function(T.Store).Statements[Loop.S->Last].In)
    return {};
  const Function &F = Ctx.Flow.function(T.Store);
  const Statement &Last = F.Statements[Loop.S->Last];
  // The rest of the body may declare another variable of that name.
  const Name &Spelled = F.Names[I.Target];
  if (!Spelled.isVisibleAt(Last.Text.end()) || count(Spelled.Text, '[') > 1)
    return {};
  if (Last.isJump() || Ctx.statementOf(T.Store)->Parent != Last.Parent ||
      !Spelled.Hazard.empty())
    return {};
  return insertAfter(Ctx.Flow.P, Last, Spelled.Release);
}

static Finding describe(const Context &Ctx, const Transfer &T, StepId User,
                        const Proof &Safety) {
  const FrameId Here = Ctx.Flow.Regions[T.Loop].Frame;
  const std::string Holder =
      quoted(Ctx.Mem.nameOf(T.Container), "the container");
  const StepId Call = Ctx.Flow.liftTo(T.Store, Here);
  Finding F;
  F.At = Ctx.locationOf(Call);
  F.Stores = {F.At, Ctx.Flow.Regions[T.Loop].S->At};
  F.Allocations = {Ctx.locationOf(T.Copy)};
  F.Cure = Remedy::DropEntry;
  traceLoop(F, Ctx, T.Copy, T.Store);
  F.Message = "each entry of " + Holder +
              " is replaced by its device copy and used only in its own "
              "iteration, so all of them end up on the device";
  if (Call != T.Store)
    F.note(Ctx.locationOf(T.Store), "the entry is replaced here");
  F.note(Ctx.locationOf(Ctx.Flow.liftTo(User, Here)), "the copy is used here");

  const StepId Reference = referenceTo(Ctx, T);
  const Edits Repair =
      Reference ? copyTheEntry(Ctx, Reference) : releaseTheEntry(Ctx, T);
  F.repair(Repair.empty() ? F.At : Repair[0].At,
           "keep the device copy for its own iteration only", Repair, Safety);
  return F;
}

/// None if each copy is used in its own iteration, and only there.
static Objection objectionTo(const Context &Ctx, const Transfer &T) {
  if (const Objection Why = whyEscaped(Ctx, T.Container))
    return Why;
  const ContainerLiveness H(Ctx, T.Container);
  if (H.hasUsesInFlight())
    return Objection::needed("may be read by work in flight");
  if (Ctx.contains(T.Loop,
                   [&](StepId S) { return H.isRelease(S) || H.isDrain(S); }))
    return Objection::needed("also loses entries within the loop");
  if (visitsOtherEntries(Ctx, T))
    return Objection::needed("has other entries than the current one read");

  const SmallVector<StepId> Exits = Ctx.exitsOf(T.Loop, T.Store);
  auto Reads = [&](StepId S) {
    return H.isUse(S) && !Ctx.Flow.instruction(S).isUse(UseKind::Count);
  };
  const auto *AtOnce = find_if(Exits, Reads);
  if (const StepId Read = AtOnce != Exits.end()
                              ? *AtOnce
                              : Ctx.findAfter(Exits, Reads, [&](StepId S) {
                                  return H.isRelease(S);
                                }))
    return Objection::needed("is read again after the loop", Read);
  if (any_of(Ctx.Bytes.aliases(Ctx.Values.definedBy(T.Store)), [&](ValueId V) {
        const CellId Other = Ctx.Mem.containerOf(Ctx.Values[V].Cell);
        return Other && !H.holds(V) && Ctx.Mem.outlives(Other, T.Loop);
      }))
    return Objection::needed("holds the same tensors as another container");
  return userOf(Ctx, T)
             ? Objection()
             : Objection::unshown(
                   "is moved as a whole, with no work on its entries");
}

static Proof prove(const Context &Ctx, const Transfer &T) {
  Proof Result =
      proveEntryIsDone(Ctx, T.Store, T.Container, T.Loop, referenceTo(Ctx, T));
  Result.add(proveForOtherBuilds(
      Ctx, *Ctx.Flow.Frames[Ctx.Flow.Regions[T.Loop].Frame].F, T.Container,
      [](const Function &Other) { return Other.Instantiations == 1; }));
  return Result;
}

/// The edit changes the loop for all of its callers, whatever they give it.
static Proof proveEverywhere(const Contexts &All, const Context &Here,
                             const Transfer &T) {
  Proof Result = prove(Here, T);
  const Location Loop = Here.Flow.Regions[T.Loop].S->At;
  for (const auto &[Ctx, S] : All.storesAt(Here.locationOf(T.Store))) {
    const SmallVector<RegionId, 4> Loops = Ctx->Flow.loopsAround(S);
    const auto *Same = find_if(
        Loops, [&](RegionId R) { return Ctx->Flow.Regions[R].S->At == Loop; });
    if (Same == Loops.end() || (Ctx == &Here && S == T.Store))
      continue;
    const std::optional<Transfer> Other = asTransfer(*Ctx, S);
    if (Other && Other->Loop == *Same && !objectionTo(*Ctx, *Other))
      Result.addAsDoubt(prove(*Ctx, *Other));
    else
      Result.doubt("another caller may use the entries again");
  }
  return Result;
}

void findInPlaceTransfers(const Contexts &All, Findings &Found,
                          Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const StepId S : Ctx.Order) {
      const std::optional<Transfer> T = asTransfer(Ctx, S);
      if (!T || Silent.add(Ctx, S, T->Container, objectionTo(Ctx, *T)))
        continue;
      const Proof Safety = proveEverywhere(All, Ctx, *T);
      if (!Silent.addIfRefuted(Ctx, S, T->Container, Safety))
        Found.push_back(describe(Ctx, *T, userOf(Ctx, *T), Safety));
    }
}

} // namespace tensorlife
