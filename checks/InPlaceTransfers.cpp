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

#include "analysis/Holding.h"
#include "checks/Checks.h"
#include "checks/Fixes.h"
#include "checks/Tracing.h"
#include "repair/Conditions.h"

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

static std::optional<Transfer> asTransfer(const Context &C, StepId S) {
  const Cells &Written = C.mentions(S).Written;
  if (C.E.instruction(S).Kind != Opcode::Copy || Written.size() != 1)
    return std::nullopt;
  Transfer T{S, {}, C.M.containerOf(Written[0]), {}};
  if (!T.Container)
    return std::nullopt;
  // The loop that walks the outermost container which outlives it.
  for (const RegionId Loop : C.E.loopsAround(S)) {
    if (!C.M.outlives(T.Container, Loop) ||
        C.E.Regions[Loop].S->Kind != Scope::Loop)
      break;
    T.Loop = Loop;
    if (!C.M.containerOf(T.Container))
      break;
    T.Container = C.M.containerOf(T.Container);
  }
  if (!T.Loop)
    return std::nullopt;

  auto IsCopy = [&](ValueId V) {
    return C.G.isCopy(V) &&
           (C.G[V].Step == S || !C.M.isPartOf(C.G[V].Cell, T.Container));
  };
  auto IsHostEntry = [&](ValueId V) {
    return C.M.isPartOf(C.G[V].Cell, T.Container) && C.G[V].Step != S &&
           C.Bytes.device(V) != Device::Accelerator &&
           C.Bytes.size(V) != Size::Small;
  };
  auto KeepsEntry = [&](ValueId V) {
    return IsCopy(V) ||
           (C.G.instruction(V).Op.Shape == ResultShape::Pointwise &&
            C.E.isWithin(C.G[V].Step, T.Loop));
  };
  for (const ValueId V : C.G.upstream(C.G.definedBy(S), KeepsEntry)) {
    const Instruction &I = C.G.instruction(V);
    if (I.computes(Origin::Operator) && I.Op.Alias == Aliasing::MayAlias &&
        C.Bytes.movesToDevice(V) && C.E.isWithin(C.G[V].Step, T.Loop) &&
        any_of(C.G.upstream(C.G[V].Operands[0], KeepsEntry), IsHostEntry)) {
      T.Copy = V;
      return T;
    }
  }
  return std::nullopt;
}

/// Whether the loop looks at any entry but the current one.
static bool visitsOtherEntries(const Context &C, const Transfer &T) {
  const Region &Loop = C.E.Regions[T.Loop];
  return C.contains(T.Loop, [&](StepId S) {
    const Instruction &I = C.E.instruction(S);
    if (!is_contained(C.mentions(S).Read, T.Container) ||
        I.Kind == Opcode::Bind || I.isUse(UseKind::Count))
      return false;
    return !I.isUse(UseKind::Keyed) ||
           !C.E.sourceOfKey(C.E[S].Frame, I.Key).Counts ||
           (C.E[S].Frame == Loop.Frame && Loop.S->Counter &&
            I.Key != Loop.S->Counter);
  });
}

/// The work in the same iteration that the copy is made for.
static StepId userOf(const Context &C, const Transfer &T) {
  for (const ValueId V : C.Bytes.aliases(C.G.definedBy(T.Store)))
    for (const StepId Reader : C.G[V].Readers)
      if (C.E.isWithin(Reader, T.Loop) && C.precedes(T.Store, Reader) &&
          any_of(C.G.definedBy(Reader), [&](ValueId Result) {
            return !C.G[Result].Cell ||
                   (C.Bytes.allocates(Result) &&
                    C.G.instruction(Result).Op.Alias == Aliasing::Copy);
          }))
        return Reader;
  return {};
}

/// The step that binds the one reference through which the loop reaches its
/// entry, if that could be a copy.
static StepId referenceTo(const Context &C, const Transfer &T) {
  const FrameId Here = C.E.Regions[T.Loop].Frame;
  const Function &F = *C.E.Frames[Here].F;
  StepId Reference;
  unsigned Ways = 0;
  for (const StepId S : C.stepsOver(T.Loop)) {
    const Instruction &I = C.E.instruction(S);
    if (!C.E.isWithin(S, T.Loop))
      continue;
    Ways += I.isUse(UseKind::Keyed) &&
            is_contained(C.mentions(S).Read, T.Container);
    if (!Reference && C.E[S].Frame == Here && I.Kind == Opcode::Bind &&
        F.Variables[I.Dest.Root].Ampersand &&
        any_of(C.mentions(S).Read, [&](CellId Entry) {
          return C.M.isPartOf(C.mentions(T.Store).Written[0], Entry);
        }))
      Reference = S;
  }
  return Ways > 1 ? StepId() : Reference;
}

static Edits copyTheEntry(const Context &C, StepId Reference) {
  const Location Ampersand =
      C.E.function(Reference)
          .Variables[C.E.instruction(Reference).Dest.Root]
          .Ampersand;
  const StringRef Around =
      C.E.P.Files[Ampersand.File].Text.substr(Ampersand.Offset - 1, 3);
  return {{Ampersand, 1, Around.count(' ') ? "" : " "}};
}

/// Empties `entries[i]` at the end of its iteration.
static Edits releaseTheEntry(const Context &C, const Transfer &T) {
  const Region &Loop = C.E.Regions[T.Loop];
  const Instruction &I = C.E.instruction(T.Store);
  if (!Loop.S->Counter || !Loop.S->Last || C.E[T.Store].Frame != Loop.Frame ||
      !I.Target || !is_contained(I.Dest.Path, Element) ||
      I.In != C.E.function(T.Store).Statements[Loop.S->Last].In)
    return {};
  const Function &F = C.E.function(T.Store);
  const Statement &Last = F.Statements[Loop.S->Last];
  if (Last.isJump() || C.statementOf(T.Store)->Parent != Last.Parent ||
      !F.Names[I.Target].Hazard.empty())
    return {};
  return insertAfter(C.E.P, Last, F.Names[I.Target].Release);
}

static Finding describe(const Context &C, const Transfer &T, StepId User,
                        const Proof &Safety) {
  const FrameId Here = C.E.Regions[T.Loop].Frame;
  const std::string Holder = quoted(C.M.nameOf(T.Container), "the container");
  const StepId Call = C.E.liftTo(T.Store, Here);
  Finding F;
  F.At = C.locationOf(Call);
  F.Stores = {F.At, C.E.Regions[T.Loop].S->At};
  F.Allocations = {C.locationOf(T.Copy)};
  F.Cure = Remedy::DropEntry;
  traceLoop(F, C, T.Copy, T.Store);
  F.Message = "each entry of " + Holder +
              " is replaced by its device copy and used only in its own "
              "iteration, so all of them end up on the device";
  if (Call != T.Store)
    F.note(C.locationOf(T.Store), "the entry is replaced here");
  F.note(C.locationOf(C.E.liftTo(User, Here)), "the copy is used here");

  const StepId Reference = referenceTo(C, T);
  const Edits Repair =
      Reference ? copyTheEntry(C, Reference) : releaseTheEntry(C, T);
  F.repair(Repair.empty() ? F.At : Repair[0].At,
           "keep the device copy for its own iteration only", Repair, Safety);
  return F;
}

static StepId wastedUse(const Context &C, const Transfer &T) {
  const Holding H(C, T.Container);
  auto Frees = [&](StepId S) { return H.isRelease(S) || H.isDrain(S); };
  if (C.M[T.Container].Escaped || H.hasUsesInFlight() ||
      C.contains(T.Loop, Frees) || visitsOtherEntries(C, T))
    return {};
  const SmallVector<StepId> Exits = C.exitsOf(T.Loop, T.Store);
  auto Reads = [&](StepId S) {
    return H.isUse(S) && !C.E.instruction(S).isUse(UseKind::Count);
  };
  if (any_of(Exits, Reads) ||
      C.findAfter(Exits, Reads, [&](StepId S) { return H.isRelease(S); }) ||
      any_of(C.Bytes.aliases(C.G.definedBy(T.Store)), [&](ValueId V) {
        const CellId Other = C.M.containerOf(C.G[V].Cell);
        return Other && !H.holds(V) && C.M.outlives(Other, T.Loop);
      }))
    return {};
  return userOf(C, T);
}

static Proof prove(const Context &C, const Transfer &T) {
  Proof Result =
      proveEntryIsDone(C, T.Store, T.Container, T.Loop, referenceTo(C, T));
  Result.add(proveForOtherBuilds(
      C, *C.E.Frames[C.E.Regions[T.Loop].Frame].F, T.Container,
      [](const Function &Other) { return Other.Instantiations == 1; }));
  return Result;
}

/// The edit changes the loop for all of its callers, whatever they give it.
static Proof proveEverywhere(const Contexts &All, const Context &Here,
                             const Transfer &T) {
  Proof Result = prove(Here, T);
  const Location Loop = Here.E.Regions[T.Loop].S->At;
  for (const auto &[C, S] : All.storesAt(Here.locationOf(T.Store))) {
    const SmallVector<RegionId, 4> Loops = C->E.loopsAround(S);
    const auto *Same = find_if(
        Loops, [&](RegionId R) { return C->E.Regions[R].S->At == Loop; });
    if (Same == Loops.end() || (C == &Here && S == T.Store))
      continue;
    const std::optional<Transfer> Other = asTransfer(*C, S);
    if (Other && Other->Loop == *Same && wastedUse(*C, *Other))
      Result.addAsDoubt(prove(*C, *Other));
    else
      Result.doubt("another caller may use the entries again");
  }
  return Result;
}

void findInPlaceTransfers(const Contexts &All, Findings &Found) {
  for (const Context &C : All.suspects())
    for (const StepId S : C.Order) {
      const std::optional<Transfer> T = asTransfer(C, S);
      const StepId User = T ? wastedUse(C, *T) : StepId();
      if (!User)
        continue;
      if (const Proof Safety = proveEverywhere(All, C, *T); !Safety.isRefuted())
        Found.push_back(describe(C, *T, User, Safety));
    }
}

} // namespace tensorlife
