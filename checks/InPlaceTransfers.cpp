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
#include "checks/Hazards.h"
#include "checks/Tracing.h"
#include <set>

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

/// Turns the reference through which the loop reaches its entry into a copy.
static Edits copyTheEntry(const Context &C, const Transfer &T) {
  const FrameId Here = C.E.Regions[T.Loop].Frame;
  const Function &F = *C.E.Frames[Here].F;
  Location Ampersand;
  unsigned Ways = 0;
  for (const StepId S : C.stepsOver(T.Loop)) {
    const Instruction &I = C.E.instruction(S);
    if (C.E[S].Frame != Here || !C.E.isWithin(S, T.Loop))
      continue;
    Ways += I.isUse(UseKind::Keyed) &&
            is_contained(C.mentions(S).Read, T.Container);
    if (I.Kind == Opcode::Bind && F.Variables[I.Dest.Root].Ampersand &&
        any_of(C.mentions(S).Read,
               [&](CellId Entry) {
                 return C.M.isPartOf(C.mentions(T.Store).Written[0], Entry);
               }) &&
        !Ampersand)
      Ampersand = F.Variables[I.Dest.Root].Ampersand;
  }
  if (!Ampersand || Ways > 1)
    return {};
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

static Finding describe(const Context &C, const Transfer &T, StepId User) {
  const FrameId Here = C.E.Regions[T.Loop].Frame;
  const std::string Holder = quoted(C.M.nameOf(T.Container), "the container");
  const StepId Call = C.E.liftTo(T.Store, Here);
  Finding F;
  F.At = C.locationOf(Call);
  F.Stores = {F.At};
  F.Allocations = {C.locationOf(T.Copy)};
  F.Cure = Remedy::DropEntry;
  traceLoop(F, C, T.Copy, T.Store);
  F.Message = "each entry of " + Holder +
              " is replaced by its device copy and used only in its own "
              "iteration, so all of them end up on the device";
  if (Call != T.Store)
    F.note(C.locationOf(T.Store), "the entry is replaced here");
  F.note(C.locationOf(C.E.liftTo(User, Here)), "the copy is used here");

  Edits Repair = copyTheEntry(C, T);
  if (Repair.empty())
    Repair = releaseTheEntry(C, T);
  StringRef Hazard = hazardOfRelease(C, Call, {}, T.Container);
  if (C.E.Frames[Here].F->IsTemplate && C.E.Frames[Here].F->Instantiations > 1)
    Hazard = "it may not suit every instantiation of this template";
  F.repair(Repair.empty() ? F.At : Repair[0].At,
           "keep the device copy for its own iteration only", Repair, Hazard);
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

void findInPlaceTransfers(const Contexts &All, Findings &Found) {
  const size_t First = Found.size();
  // The fix changes the loop for all of its callers.
  std::set<Location> Preloads;
  for (const Context &C : All.suspects())
    for (const StepId S : C.Order) {
      const std::optional<Transfer> T = asTransfer(C, S);
      if (const StepId User = T ? wastedUse(C, *T) : StepId()) {
        Found.push_back(describe(C, *T, User));
        Found.back().Stores.push_back(C.E.Regions[T->Loop].S->At);
      } else if (C.E.instruction(S).Target &&
                 any_of(C.mentions(S).Written,
                        [&](CellId To) { return bool(C.M.containerOf(To)); })) {
        for (const RegionId Loop : C.E.loopsAround(S))
          if (T ? Loop == T->Loop
                : any_of(C.mentions(S).Written,
                         [&](CellId To) { return C.M[To].Escaped; }))
            Preloads.insert(C.E.Regions[Loop].S->At);
      }
    }
  for (Finding &F : drop_begin(Found, First))
    if (Preloads.count(F.Stores.back()))
      F.withholdFix("another caller may use the entries again");
}

} // namespace tensorlife
