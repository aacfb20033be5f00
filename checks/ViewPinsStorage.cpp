//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds small views that keep a large, otherwise dead tensor alive.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/LargeValues.h"
#include "checks/Checks.h"
#include "checks/Tracing.h"
#include "repair/Conditions.h"
#include "repair/Speller.h"

using namespace llvm;

namespace tensorlife {
namespace {

/// One view, the one tensor that it is taken from, and the handles of each.
class Pinning {
public:
  Pinning(const Context &Ctx, ValueId View, ValueId Base)
      : Ctx(Ctx), View(View), Base(Base), OfView(Ctx.Bytes.aliases(View)),
        OfBase(Ctx.Bytes.aliases(Base)) {}

  /// A graph, a pointer or unknown code may keep the base anyway.
  Objection whyNeededWhole() const;
  /// The store that keeps the view after all else has let go of the base.
  ValueId findKeep() const;
  Proof prove(const Contexts &All, ValueId Kept) const;
  Finding describe(ValueId Kept, const Proof &Safety) const;

private:
  bool pilesUp(ValueId Kept) const;
  bool outlastsLargeBase(ValueId Kept) const;
  bool outlastsForwardPass(ValueId Kept) const;
  bool isOtherHandle(ValueId V) const {
    return OfBase.contains(V) && !OfView.contains(V) &&
           !Ctx.Bytes.isBorrowed(V);
  }

  const Context &Ctx;
  const ValueId View, Base;
  const ValueSet OfView, OfBase;
};

} // namespace

/// Whether \p V comes from a layer, or goes into one.
static bool isActivation(const Context &Ctx, ValueId V) {
  auto IsOfLayer = [&](ValueId Other) {
    return Ctx.Values.instruction(Other).computes(Origin::Model);
  };
  auto IsCopy = [&](ValueId Other) { return Ctx.Values.isCopy(Other); };
  return IsOfLayer(V) ||
         any_of(Ctx.Values.downstream(V, IsCopy), [&](ValueId Copy) {
           return any_of(Ctx.Values[Copy].Users, IsOfLayer);
         });
}

Objection Pinning::whyNeededWhole() const {
  if (Ctx.Grad.carriesGraph(View) && Ctx.Grad.isNeeded(View))
    return Objection::needed("may need its graph", Ctx.Grad.needOf(View));
  constexpr StringLiteral Kept =
      "is a view of a tensor that may be kept anyway";
  for (const ValueId V : OfBase) {
    if (!isOtherHandle(V))
      continue;
    const Cell &Home = Ctx.Mem[Ctx.Values[V].Cell];
    if (Home.Escaped && Home.Kind != Cell::Temporary)
      return Objection::needed(Kept, Home.EscapedAt);
    for (const StepId S : Ctx.Values[V].Readers)
      if (Ctx.Flow.letsEscape(S) ||
          Ctx.Flow.instruction(S).isUse(UseKind::InFlight))
        return Objection::needed(Kept, S);
  }
  return {};
}

/// Whether each iteration makes a base and adds its view to a container.
bool Pinning::pilesUp(ValueId Kept) const {
  const StepId Store = Ctx.Values[Kept].Step;
  const CellId Container = Ctx.Mem.containerOf(Ctx.Values[Kept].Cell);
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Store);
  if (!Container || Loops.empty() || !Ctx.Mem.outlives(Container, Loops[0]) ||
      !Ctx.Flow.isWithin(Ctx.Values[Base].Step, Loops[0]))
    return false;
  auto IsKeptToo = [&](ValueId V) {
    const CellId Other = Ctx.Mem.containerOf(Ctx.Values[V].Cell);
    return isOtherHandle(V) && Other && Ctx.Mem.outlives(Other, Loops[0]);
  };
  return none_of(OfBase, IsKeptToo) &&
         Ctx.Values.isHeldBefore(Ctx.Values[Base].Step, Kept);
}

/// Whether a model runs while nothing but the view holds a large base.
bool Pinning::outlastsLargeBase(ValueId Kept) const {
  if (Ctx.Bytes.size(Base) != Size::Large)
    return false;
  const CellId Holder = Ctx.Values[Kept].Cell;
  const StepId Work = Ctx.findAfter(
      Ctx.Values[Kept].Step,
      [&](StepId S) {
        if (!Ctx.Flow.instruction(S).computes(Origin::Model) &&
            none_of(Ctx.Values.definedBy(S), [&](ValueId V) {
              return Ctx.Bytes.allocates(V) &&
                     Ctx.Bytes.size(V) >= Size::Moderate;
            }))
          return false;
        const ValueList Held = Ctx.aliveBefore(S);
        return is_contained(Held, Kept) &&
               none_of(Held, [&](ValueId V) { return isOtherHandle(V); });
      },
      [&](StepId S) {
        return Ctx.isInDriver(S) ||
               any_of(Ctx.mentions(S).Written, [&](CellId Other) {
                 return Ctx.Mem[Other].Singular &&
                        Ctx.Mem.isPartOf(Holder, Other);
               });
      });
  return bool(Work);
}

/// Whether a module keeps the view in a member for its next call, and nothing
/// else keeps the activation that this call has made.
bool Pinning::outlastsForwardPass(ValueId Kept) const {
  const StepId Store = Ctx.Values[Kept].Step;
  const FrameId Here = Ctx.Flow[Store].Frame;
  const Function &Method = Ctx.Flow.function(Store);
  if (!Ctx.isInForwardPass(Here) || Method.IsConstructor ||
      !Ctx.Flow.liftTo(Ctx.Values[Base].Step, Here))
    return false;
  const CellList Module =
      Ctx.Mem.find(Here, Place{Method.Parameters[0], {}} / Pointee);
  const StepId Return = Expansion::returnPoint(Ctx.Flow.Frames[Here].Caller);
  auto Lasts = [&](ValueId V) {
    const Cell &Home = Ctx.Mem[Ctx.Values[V].Cell];
    return isOtherHandle(V) && Home.Kind != Cell::Temporary &&
           (Home.Parent || Home.Kind != Cell::Named);
  };
  return is_contained(Module, Ctx.Mem[Ctx.Values[Kept].Cell].Parent) &&
         isActivation(Ctx, Base) && Ctx.isReachable(Return) &&
         Ctx.Values.isHeldBefore(Return, Kept) && none_of(OfBase, Lasts);
}

ValueId Pinning::findKeep() const {
  // contiguous() and its like copy just such a view as this, or else they
  // don't.
  for (const ValueId V : Ctx.Values.downstream(View, [&](ValueId V) {
         return Ctx.Values.isCopy(V) ||
                (OfView.contains(V) &&
                 Ctx.Values.instruction(V).Op.Alias == Aliasing::View);
       }))
    if (Ctx.Values.isCopy(V) &&
        Ctx.Mem[Ctx.Values[V].Cell].Kind != Cell::Temporary &&
        !Ctx.Bytes.isBorrowed(V) &&
        (pilesUp(V) || outlastsLargeBase(V) || outlastsForwardPass(V)))
      return V;
  return {};
}

/// The clone is made in every context that takes the view.
Proof Pinning::prove(const Contexts &All, ValueId Kept) const {
  const StepId S = Ctx.Values[View].Step;
  const Function &F = Ctx.Flow.function(S);
  Proof Result = proveClone(Ctx, View);
  if (!Ctx.Flow.instruction(S).Source)
    return Result;
  const Site &Taken = F.Sites[Ctx.Flow.instruction(S).Source];
  if (Taken.InMacro)
    Result.doubt("it is the argument of a macro");
  All.forEachValueAt(F, Ctx.locationOf(S), [&](const Context &In, ValueId V) {
    if (In.Values.instruction(V).Op.Narrows && (&In != &Ctx || V != View))
      Result.addAsDoubt(proveClone(In, V));
  });
  Result.add(proveForOtherBuilds(
      Ctx, F, Ctx.Values[Kept].Cell, [&](const Function &Other) {
        return any_of(Other.Sites, [&](const Site &Same) {
          return Same.Detach == Taken.Detach;
        });
      }));
  return Result;
}

Finding Pinning::describe(ValueId Kept, const Proof &Safety) const {
  const StepId S = Ctx.Values[View].Step;
  Finding F;
  F.At = Ctx.locationOf(Kept);
  F.Stores = {F.At};
  F.Allocations = {Ctx.locationOf(Base)};
  F.Weighs = pilesUp(Kept) ? Weight::Unbounded : Weight::Large;
  F.Bytes = Ctx.Bytes.bytes(Base);
  F.Cure = Remedy::Clone;
  traceLoop(F, Ctx, Base, Ctx.Values[Kept].Step);
  F.Message =
      quoted(Ctx.Mem.nameOf(Ctx.Values[Kept].Cell), "the holder") +
      " keeps a small view, and with it the whole tensor that the view is of";
  F.note(F.Allocations[0], "that tensor is allocated here");

  const SiteId Taken = Ctx.Flow.instruction(S).Source;
  F.repair(Ctx.locationOf(S), "clone the view",
           Taken ? callOn(Ctx.Flow.function(S).Sites[Taken], "clone") : Edits(),
           Safety);
  return F;
}

/// `model(x.unsqueeze(0))[0]` takes all of a batch of one.
static bool undoesBatching(const Context &Ctx, ValueId View) {
  return Ctx.Values.instruction(View).Op.TakesFirst &&
         any_of(
             Ctx.Values.upstream(View, [](ValueId) { return true; }),
             [&](ValueId V) { return Ctx.Values.instruction(V).Op.AddsAxis; });
}

/// Whether what \p View is taken from has been given an axis of one entry.
static bool mayTakeWholeAxis(const Context &Ctx, ValueId View) {
  auto KeepsAxes = [&](ValueId V) {
    return V == View || Ctx.Values.isCopy(V) ||
           Ctx.Values.instruction(V).Op.Shape == ResultShape::Pointwise ||
           Ctx.Values.instruction(V).Op.detaches();
  };
  return any_of(
      drop_begin(Ctx.Values.upstream(View, KeepsAxes)),
      [&](ValueId V) { return Ctx.Values.instruction(V).Op.AddsAxis; });
}

static Objection objectionTo(const Context &Ctx, ValueId View,
                             ArrayRef<ValueId> Bases) {
  auto IsFreshAndHeavy = [&](ValueId Base) {
    return !objectionTo(Ctx, View, Base);
  };
  if (Bases.empty() || (Bases.size() > 1 && !all_of(Bases, IsFreshAndHeavy)))
    return Objection::unshown("may be a view of any of several tensors");
  const StepId Made = Ctx.Values[Bases[0]].Step;
  if (!Ctx.Bytes.allocates(Bases[0]))
    return Objection::unshown(
        "is a view of a tensor that is not known to be allocated for it", Made);
  if (!isSubstantial(Ctx, Bases[0]) && !isActivation(Ctx, Bases[0]))
    return Objection::unshown(
        "is a view of a tensor that is not known to be large");
  if (undoesBatching(Ctx, View))
    return Objection::unshown("is all of a batch of one");
  if (Ctx.Values.instruction(Bases[0]).Op.AddsAxis ||
      mayTakeWholeAxis(Ctx, View))
    return Objection::unshown("may take all of an axis of one entry");
  if (Ctx.Bytes.size(Bases[0]) == Size::Small ||
      Ctx.Bytes.device(Bases[0]) == Device::Host)
    return Objection::unshown(
        "is a view of a tensor that is small or on the host, and is made",
        Made);
  return {};
}

/// The step that makes a parameter of \p View, if that is a shard: one of the
/// pieces that a weight is split into.
static StepId findAdoption(const Context &Ctx, ValueId View) {
  if (!is_contained(Ctx.Values.instruction(View).Args[0].Path, Element))
    return {};
  for (const ValueId V : Ctx.Values.downstream(View, [&](ValueId V) {
         return Ctx.Bytes.sharesStorage(V) &&
                !Ctx.Values.instruction(V).Op.MayBeOperand &&
                (Ctx.Values.instruction(V).Op.Alias != Aliasing::MayAlias ||
                 Ctx.Bytes.movesToDevice(V));
       }))
    for (const StepId S : Ctx.Values[V].Readers)
      if (const Instruction &I = Ctx.Flow.instruction(S);
          I.isUse(UseKind::Data) && I.Op.From == Origin::Parameter)
        return S;
  return {};
}

static Finding describeShard(const Context &Ctx, ValueId View,
                             StepId Adoption) {
  const StepId S = Ctx.Values[View].Step;
  const SiteId Taken = Ctx.Flow.instruction(S).Source;
  Finding F;
  F.At = Ctx.locationOf(Adoption);
  F.Stores = F.Allocations = {Ctx.locationOf(S)};
  F.Cure = Remedy::Clone;
  F.Message = "this parameter is one shard of a tensor, and keeps the storage "
              "of all the shards";
  F.repair(Ctx.locationOf(S), "clone the shard",
           Taken ? callOn(Ctx.Flow.function(S).Sites[Taken], "clone") : Edits(),
           "the parameter may be meant to share the whole tensor's data");
  return F;
}

/// The tensors that \p View may be of. A holder that the code fills may also
/// start out empty, or with what is out of sight, and that is left out.
static ValueList basesOf(const Context &Ctx, ValueId View) {
  ValueList Bases = Ctx.Bytes.owners(View), Stored;
  copy_if(Bases, std::back_inserter(Stored), [&](ValueId V) {
    const Instruction &I = Ctx.Values.instruction(V);
    return I.Kind != Opcode::Clear && !I.computes(Origin::Initial) &&
           !I.isEscape();
  });
  return Stored.empty() ? Bases : Stored;
}

void findPinnedViews(const Contexts &All, Findings &Found, Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const ValueId View : Ctx.Values.ids()) {
      if (!Ctx.Values.instruction(View).Op.Narrows)
        continue;
      const StepId S = Ctx.Values[View].Step;
      if (const StepId Adoption = findAdoption(Ctx, View)) {
        Found.push_back(describeShard(Ctx, View, Adoption));
        continue;
      }
      const ValueList Bases = basesOf(Ctx, View);
      if (Silent.add(Ctx, S, {}, objectionTo(Ctx, View, Bases)))
        continue;
      if (any_of(Bases, [&](ValueId Base) {
            return Silent.add(Ctx, S, {},
                              Pinning(Ctx, View, Base).whyNeededWhole());
          }))
        continue;
      const Pinning Pin(Ctx, View, Bases[0]);
      const ValueId Kept = Pin.findKeep();
      if (!Kept || !all_of(drop_begin(Bases), [&](ValueId Base) {
            return bool(Pinning(Ctx, View, Base).findKeep());
          })) {
        Silent.add(
            Ctx, S, {},
            Objection::unshown(
                "is a view that neither piles up nor outlasts a large tensor"));
        continue;
      }
      const Proof Safety = Pin.prove(All, Kept);
      if (!Silent.addIfRefuted(Ctx, S, {}, Safety))
        Found.push_back(Pin.describe(Kept, Safety));
    }
}

} // namespace tensorlife
