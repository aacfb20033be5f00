//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds variables that hold a large tensor, past its last use, through work
/// that allocates more.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/LargeValues.h"
#include "analysis/lifetimes/Weights.h"
#include "checks/Checks.h"
#include "repair/Conditions.h"
#include "repair/Speller.h"
#include <map>
#include <set>

using namespace llvm;

namespace tensorlife {

namespace {

/// A variable of one frame that shares the large tensor's storage.
struct Holder {
  const Name *Spelled;
  CellId Cell;
};

/// Where the findings so far release each name of each function.
using Releases = std::map<std::pair<Location, StringRef>, std::set<Location>>;

class DeadLocals {
public:
  DeadLocals(const Contexts &All, const Context &Ctx, ValueId Owner,
             Releases &Released)
      : All(All), Ctx(Ctx), Owner(Owner), Handles(handlesOf(Ctx, Owner)),
        Released(Released) {}

  Objection whyKeptAnyway() const;
  /// Looks at the frame of the variable that \p Held is in.
  Objection examine(ValueId Held, Findings &Found) const;
  ArrayRef<ValueId> handles() const { return Handles.getArrayRef(); }

private:
  std::optional<SmallVector<Holder, 2>> holdersThrough(StepId Boundary,
                                                       StepId Work) const;
  StepId findWork(StepId Boundary, CellId Variable) const;
  Finding describe(ValueId Held, StepId Boundary, ArrayRef<Holder> Holders,
                   StepId Work) const;

  const Contexts &All;
  const Context &Ctx;
  const ValueId Owner;
  const ValueSet Handles;
  Releases &Released;
};

} // namespace

static const Name *nameOf(const Context &Ctx, FrameId Frame, CellId Variable) {
  const Function &F = *Ctx.Flow.Frames[Frame].F;
  for (const NameId Id : F.Locals)
    if (Ctx.Mem.find(Frame, F.Names[Id].Where) == CellList{Variable})
      return &F.Names[Id];
  return nullptr;
}

static bool replaces(const Context &Ctx, StepId S, CellId Variable) {
  return Ctx.Flow.instruction(S).Kind != Opcode::Call &&
         is_contained(Ctx.mentions(S).Written, Variable);
}

/// An exception that skips a release is not worth a second one.
static bool endsSearch(const Context &Ctx, StepId S, CellId Variable) {
  return replaces(Ctx, S, Variable) || Ctx.isReentry(S) ||
         Ctx.Flow.instruction(S).Kind == Opcode::Catch;
}

/// Whether \p S allocates the next value of \p Variable, which is
/// tensor-allocate-before-free's to report.
static bool allocatesSuccessor(const Context &Ctx, StepId S, CellId Variable) {
  return any_of(Ctx.Values.storedIn(Variable), [&](ValueId V) {
    return any_of(Ctx.Bytes.owners(V),
                  [&](ValueId Owner) { return Ctx.Values[Owner].Step == S; });
  });
}

/// Whether \p S computes with a large tensor, in a loop that starts after \p
/// Since.
static bool repeatsLargeWork(const Context &Ctx, StepId S, StepId Since) {
  const Instruction &I = Ctx.Flow.instruction(S);
  if (!I.computes(Origin::Operator) || I.Op.Shape == ResultShape::Reduction)
    return false;
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(S);
  return !Loops.empty() && !Ctx.Flow.isWithin(Since, Loops[0]) &&
         any_of(Ctx.Values.definedBy(S),
                [&](ValueId V) {
                  return Ctx.Bytes.allocates(V) &&
                         Ctx.Bytes.size(V) != Size::Small &&
                         Ctx.Bytes.device(V) == Device::Accelerator;
                }) &&
         any_of(Ctx.Values.readBy(S),
                [&](ValueId V) { return Ctx.Bytes.size(V) == Size::Large; });
}

/// Whether a pointer that lasts may lead to \p Variable.
static bool isPointedTo(const Context &Ctx, CellId Variable) {
  return any_of(Ctx.Mem.ids(), [&](CellId Pointer) {
    const Cell &P = Ctx.Mem[Pointer];
    return P.Kind != Cell::Temporary &&
           (P.Kind != Cell::Named || P.Frame == Ctx.Mem[Variable].Frame ||
            !Ctx.Flow.liftTo(Ctx.Flow.Frames[P.Frame].Caller,
                             Ctx.Mem[Variable].Frame)) &&
           any_of(P.Targets,
                  [&](CellId To) { return Ctx.Mem.isPartOf(To, Variable); });
  });
}

/// The next step that names \p Variable, before it has another value.
static StepId findNextRead(const Context &Ctx, StepId From, CellId Variable) {
  auto IsPart = [&](CellId C) { return Ctx.Mem.isPartOf(C, Variable); };
  return Ctx.findAfter(
      From,
      [&](StepId S) {
        const Mentions &Named = Ctx.mentions(S);
        const Instruction &I = Ctx.Flow.instruction(S);
        // A `del` needs the name too, where the end of a scope does not.
        return any_of(Named.Read, IsPart) || any_of(Named.Through, IsPart) ||
               (any_of(Named.Written, IsPart) &&
                (!replaces(Ctx, S, Variable) || I.Assumed));
      },
      [&](StepId S) { return replaces(Ctx, S, Variable); });
}

/// Whether each path to \p Boundary binds \p Variable, and each path from it
/// leaves the name alone until it is bound again.
static bool mayUnbind(const Context &Ctx, StepId Boundary, CellId Variable) {
  const FrameId Here = Ctx.Flow[Boundary].Frame;
  auto Unbinds = [&](StepId S) {
    return Ctx.Flow.instruction(S).Kind == Opcode::End &&
           replaces(Ctx, S, Variable) && Ctx.locationOf(S);
  };
  auto Binds = [&](StepId S) {
    return replaces(Ctx, S, Variable) && !Ctx.Flow.instruction(S).Assumed;
  };
  return !Ctx.findAfter(
             Boundary,
             [&](StepId S) {
               return S == Boundary || Unbinds(S) ||
                      S.index() == Ctx.Flow.Frames[Here].FirstStep;
             },
             Binds, Direction::Backward) &&
         !Ctx.findAfter(Boundary, Unbinds, Binds);
}

Objection DeadLocals::whyKeptAnyway() const {
  const Instruction &Made = Ctx.Values.instruction(Owner);
  if (Ctx.Grad.carriesGraph(Owner) && Made.Op.Shape == ResultShape::Pointwise &&
      !Made.Op.SparesOperands)
    return Objection::needed("is saved by its own graph",
                             Ctx.Values[Owner].Step);
  for (const ValueId V : Handles) {
    if (Ctx.Bytes.isBorrowed(V))
      return Objection::needed("lends its address", Ctx.Values[V].Step);
    for (const StepId Reader : Ctx.Values[V].Readers)
      if (Ctx.Flow.letsEscape(Reader) ||
          Ctx.Flow.instruction(Reader).isUse(UseKind::InFlight))
        return Objection::needed("may be kept elsewhere", Reader);
    for (const ValueId User : Ctx.Values[V].Users) {
      const Instruction &I = Ctx.Values.instruction(User);
      if (Ctx.Grad.carriesGraph(User) && !Ctx.Values.sharesGraph(User) &&
          !I.Op.SparesOperands)
        return Objection::needed("is saved by a graph", Ctx.Values[User].Step);
      if (I.computes(Origin::Model) && Made.Args.empty() &&
          !Ctx.Flow.loopsAround(Ctx.Values[Owner].Step).empty())
        return Objection::unshown("is a batch that each step rebinds");
    }
  }
  return {};
}

/// None unless all that hold the tensor are dead variables of this frame. Those
/// that let go by themselves before \p Work are left out.
std::optional<SmallVector<Holder, 2>>
DeadLocals::holdersThrough(StepId Boundary, StepId Work) const {
  SmallVector<Holder, 2> Found;
  for (const ValueId V : Ctx.aliveBefore(Boundary)) {
    if (!Handles.contains(V))
      continue;
    const CellId Variable = Ctx.Mem[Ctx.Values[V].Cell].Root;
    if (any_of(Found, [&](const Holder &H) { return H.Cell == Variable; }))
      continue;
    const Name *Spelled = nameOf(Ctx, Ctx.Flow[Boundary].Frame, Variable);
    if (!Spelled || !Spelled->isVisibleAt(Ctx.locationOf(Boundary)) ||
        Ctx.Mem[Variable].Escaped || isPointedTo(Ctx, Variable) ||
        findNextRead(Ctx, Boundary, Variable))
      return std::nullopt;
    if (Ctx.findAfter(
            Boundary, [&](StepId S) { return S == Work; },
            [&](StepId S) { return endsSearch(Ctx, S, Variable); }))
      Found.push_back({Spelled, Variable});
  }
  return Found;
}

StepId DeadLocals::findWork(StepId Boundary, CellId Variable) const {
  return Ctx.findAfter(
      Boundary,
      [&](StepId S) {
        const Instruction &I = Ctx.Flow.instruction(S);
        return I.isBackward() || I.computes(Origin::Model) ||
               repeatsLargeWork(Ctx, S, Boundary) ||
               any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
                 return Ctx.Bytes.allocates(V) && I.Args.empty() &&
                        Ctx.Bytes.size(V) == Size::Large &&
                        Ctx.Bytes.device(V) != Device::Host &&
                        !allocatesSuccessor(Ctx, S, Variable);
               });
      },
      [&](StepId S) { return endsSearch(Ctx, S, Variable); });
}

Finding DeadLocals::describe(ValueId Held, StepId Boundary,
                             ArrayRef<Holder> Holders, StepId Work) const {
  const FrameId Here = Ctx.Flow[Boundary].Frame;
  const Function &In = Ctx.Flow.function(Boundary);
  const Location Before = Ctx.locationOf(Boundary),
                 Next = Ctx.locationOf(Ctx.Flow.liftTo(Work, Here));
  const bool IsModel = Ctx.Values.instruction(Owner).makesWeights();
  Finding F;
  F.At = Ctx.locationOf(Held);
  F.Message =
      quoted(Ctx.Mem.nameOf(Ctx.Values[Held].Cell), "a variable") +
      (IsModel ? " holds a model on the device" : " holds a large tensor") +
      " through later work, although nothing reads it any more";
  F.Allocations = {Ctx.locationOf(Owner)};
  F.Stores = {F.At, Before};
  if (Ctx.Values.instruction(Owner).Op.Loads)
    F.Stores.push_back(F.Allocations[0]);
  F.Bytes = Ctx.Bytes.bytes(Owner);
  F.Cure = Remedy::Release;
  F.Work.push_back({Before < Next ? Before : Next, Next.Offset});
  if (Ctx.Flow[Ctx.Values[Owner].Step].Frame != Here)
    F.note(F.Allocations[0],
           IsModel ? "the model is made here" : "the tensor is allocated here");
  F.note(Next, "this allocates while it is still held");

  for (const Holder &H : Holders) {
    // The edit runs for every caller, and with every kind of value.
    Proof Safety;
    bool Unbinds = true;
    for (const auto &[Other, Frame] : All.activationsOf(In)) {
      const Function &Same = *Other->Flow.Frames[Frame].F;
      const StepId S = Other->boundaryAt(Frame, Before);
      if (!S)
        continue;
      bool IsKnown = false;
      for (const NameId Id : Same.Locals)
        for (const CellId Variable :
             Same.Names[Id].Text == H.Spelled->Text
                 ? Other->Mem.find(Frame, Same.Names[Id].Where)
                 : CellList()) {
          IsKnown = true;
          Unbinds &= mayUnbind(*Other, S, Variable);
          Safety.add(unless(*Other, findNextRead(*Other, S, Variable),
                            "the variable may be read again"));
          Safety.addAsDoubt(proveRelease(*Other, S, Same.Names[Id], Variable));
        }
      if (!IsKnown)
        Safety.doubt("another caller gives it a value that is not followed");
    }
    // A second edit that unbinds the name could find it unbound.
    std::set<Location> &Others = Released[{In.Text.Begin, H.Spelled->Text}];
    Unbinds &= Others.empty();
    Others.insert(Before);
    F.repair(Before, "release '" + H.Spelled->Text + "' before this statement",
             insertBefore(
                 Ctx.Flow.P, *Ctx.statementOf(Boundary),
                 Unbinds ? H.Spelled->Release
                         : Speller::of(Ctx.Flow.P).releaseAnyway(*H.Spelled)),
             Safety);
  }
  return F;
}

Objection DeadLocals::examine(ValueId Held, Findings &Found) const {
  const StepId Store = Ctx.Values[Held].Step;
  const CellId Variable = Ctx.Mem[Ctx.Values[Held].Cell].Root;
  const FrameId Here = Ctx.Flow[Store].Frame;
  if (!nameOf(Ctx, Here, Variable))
    return {};
  Objection Why = Objection::needed(
      "is read, or has another holder, for as long as it is bound");
  Ctx.findAfter(
      Store,
      [&](StepId S) {
        if (Ctx.Flow[S].Frame != Here ||
            Ctx.Flow.instruction(S).Kind != Opcode::Boundary ||
            findNextRead(Ctx, S, Variable))
          return false;
        // A loop comes back to a set-up only on paper.
        if (Ctx.precedes(S, Store) && Ctx.runsOnlyAtFirst(S))
          return false;
        const StepId Work = findWork(S, Variable);
        const auto Holders = Work ? holdersThrough(S, Work) : std::nullopt;
        if (!Work)
          Why = Objection::unshown(
              "is dead only while nothing large is allocated");
        if (!Holders || Holders->empty())
          return false;
        if (any_of(*Holders, [&](const Holder &H) {
              return !Released[{Ctx.Flow.function(S).Text.Begin,
                                H.Spelled->Text}]
                          .count(Ctx.locationOf(S));
            }))
          Found.push_back(describe(Held, S, *Holders, Work));
        Why = {};
        return true;
      },
      [&](StepId S) { return endsSearch(Ctx, S, Variable); });
  return Why;
}

void findDeadLocals(const Contexts &All, Findings &Found, Silences &Silent) {
  Releases Released;
  for (const Context &Ctx : All.suspects())
    for (const ValueId Owner :
         concat<ValueId>(findLargeValues(Ctx), findResidentModels(Ctx))) {
      const DeadLocals Finder(All, Ctx, Owner, Released);
      const Objection Kept = Finder.whyKeptAnyway();
      for (const ValueId Held : Finder.handles())
        if (const CellId Home = Ctx.Values[Held].Cell;
            Ctx.Mem[Home].Kind == Cell::Named && Ctx.Values.isCopy(Held))
          Silent.add(Ctx, Ctx.Values[Held].Step, Home,
                     Kept ? Kept : Finder.examine(Held, Found));
    }
}

} // namespace tensorlife
