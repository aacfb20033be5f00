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

#include "checks/Checks.h"
#include "checks/Fixes.h"
#include "checks/Tracing.h"
#include "repair/Conditions.h"

using namespace llvm;

namespace tensorlife {
namespace {

/// One view, the one tensor that it is taken from, and the handles of each.
class Pinning {
public:
  Pinning(const Context &C, ValueId View, ValueId Base)
      : C(C), View(View), Base(Base), OfView(C.Bytes.aliases(View)),
        OfBase(C.Bytes.aliases(Base)) {}

  /// The store that keeps the view after all else has let go of the base.
  ValueId findKeep() const;
  Proof prove(const Contexts &All, ValueId Kept) const;
  Finding describe(ValueId Kept, const Proof &Safety) const;

private:
  bool isNeededWhole() const;
  bool pilesUp(ValueId Kept) const;
  bool outlastsLargeBase(ValueId Kept) const;
  bool isOtherHandle(ValueId V) const {
    return OfBase.contains(V) && !OfView.contains(V) && !C.Bytes.isBorrowed(V);
  }

  const Context &C;
  const ValueId View, Base;
  const ValueSet OfView, OfBase;
};

} // namespace

/// Whether a graph, a pointer or unknown code may keep the base anyway.
bool Pinning::isNeededWhole() const {
  return (C.Grad.carriesGraph(View) && C.Grad.isNeeded(View)) ||
         any_of(OfBase, [&](ValueId V) {
           const Cell &Home = C.M[C.G[V].Cell];
           return isOtherHandle(V) &&
                  ((Home.Escaped && Home.Kind != Cell::Temporary) ||
                   any_of(C.G[V].Readers, [&](StepId S) {
                     return C.E.instruction(S).isEscape() || C.E[S].Opaque ||
                            C.E.instruction(S).isUse(UseKind::InFlight);
                   }));
         });
}

/// Whether each iteration makes a base and adds its view to a container.
bool Pinning::pilesUp(ValueId Kept) const {
  const StepId Store = C.G[Kept].Step;
  const CellId Container = C.M.containerOf(C.G[Kept].Cell);
  const SmallVector<RegionId, 4> Loops = C.E.loopsAround(Store);
  if (!Container || Loops.empty() || !C.M.outlives(Container, Loops[0]) ||
      !C.E.isWithin(C.G[Base].Step, Loops[0]))
    return false;
  auto IsKeptToo = [&](ValueId V) {
    const CellId Other = C.M.containerOf(C.G[V].Cell);
    return isOtherHandle(V) && Other && C.M.outlives(Other, Loops[0]);
  };
  return none_of(OfBase, IsKeptToo) && C.G.isHeldBefore(C.G[Base].Step, Kept);
}

/// Whether a model runs while nothing but the view holds a large base.
bool Pinning::outlastsLargeBase(ValueId Kept) const {
  if (C.Bytes.size(Base) != Size::Large)
    return false;
  const CellId Holder = C.G[Kept].Cell;
  const StepId Work = C.findAfter(
      C.G[Kept].Step,
      [&](StepId S) {
        if (!C.E.instruction(S).computes(Origin::Model) &&
            none_of(C.G.definedBy(S), [&](ValueId V) {
              return C.Bytes.allocates(V) && C.Bytes.size(V) >= Size::Moderate;
            }))
          return false;
        const Values Held = C.G.heldBefore(S);
        return is_contained(Held, Kept) &&
               none_of(Held, [&](ValueId V) { return isOtherHandle(V); });
      },
      [&](StepId S) {
        return C.isInDriver(S) ||
               any_of(C.mentions(S).Written, [&](CellId Other) {
                 return C.M[Other].Singular && C.M.isPartOf(Holder, Other);
               });
      });
  return bool(Work);
}

ValueId Pinning::findKeep() const {
  if (isNeededWhole())
    return {};
  // contiguous() and its like copy just such a view as this, or else they
  // don't.
  for (const ValueId V : C.G.downstream(View, [&](ValueId V) {
         return C.G.isCopy(V) ||
                (OfView.contains(V) &&
                 C.G.instruction(V).Op.Alias == Aliasing::View);
       }))
    if (C.G.isCopy(V) && C.M[C.G[V].Cell].Kind != Cell::Temporary &&
        !C.Bytes.isBorrowed(V) && (pilesUp(V) || outlastsLargeBase(V)))
      return V;
  return {};
}

/// The clone is made in every context that takes the view.
Proof Pinning::prove(const Contexts &All, ValueId Kept) const {
  const StepId S = C.G[View].Step;
  const Function &F = C.E.function(S);
  Proof Result = proveClone(C, View);
  if (!C.E.instruction(S).Source)
    return Result;
  const Site &Taken = F.Sites[C.E.instruction(S).Source];
  if (Taken.InMacro)
    Result.doubt("it is the argument of a macro");
  All.forEachValueAt(F, C.locationOf(S), [&](const Context &In, ValueId V) {
    if (In.G.instruction(V).Op.Narrows && (&In != &C || V != View))
      Result.addAsDoubt(proveClone(In, V));
  });
  Result.add(
      proveForOtherBuilds(C, F, C.G[Kept].Cell, [&](const Function &Other) {
        return any_of(Other.Sites, [&](const Site &Same) {
          return Same.Detach == Taken.Detach;
        });
      }));
  return Result;
}

Finding Pinning::describe(ValueId Kept, const Proof &Safety) const {
  const StepId S = C.G[View].Step;
  Finding F;
  F.At = C.locationOf(Kept);
  F.Stores = {F.At};
  F.Allocations = {C.locationOf(Base)};
  F.Cure = Remedy::Clone;
  traceLoop(F, C, Base, C.G[Kept].Step);
  F.Message =
      quoted(C.M.nameOf(C.G[Kept].Cell), "the holder") +
      " keeps a small view, and with it the whole tensor that the view is of";
  F.note(F.Allocations[0], "that tensor is allocated here");

  const SiteId Taken = C.E.instruction(S).Source;
  F.repair(C.locationOf(S), "clone the view",
           Taken ? callOn(C.E.function(S).Sites[Taken], "clone") : Edits(),
           Safety);
  return F;
}

/// `model(x.unsqueeze(0))[0]` takes all of a batch of one.
static bool undoesBatching(const Context &C, ValueId View) {
  return C.G.instruction(View).Op.TakesFirst &&
         any_of(C.G.upstream(View, [](ValueId) { return true; }),
                [&](ValueId V) { return C.G.instruction(V).Op.AddsAxis; });
}

void findPinnedViews(const Contexts &All, Findings &Found) {
  for (const Context &C : All.suspects())
    for (const ValueId View : C.G.ids()) {
      if (!C.G.instruction(View).Op.Narrows)
        continue;
      const Values Bases = C.Bytes.owners(View);
      if (Bases.size() != 1 || !C.Bytes.allocates(Bases[0]) ||
          undoesBatching(C, View) || C.Bytes.size(Bases[0]) == Size::Small ||
          C.Bytes.device(Bases[0]) == Device::Host)
        continue;
      const Pinning Pin(C, View, Bases[0]);
      const ValueId Kept = Pin.findKeep();
      if (!Kept)
        continue;
      if (const Proof Safety = Pin.prove(All, Kept); !Safety.isRefuted())
        Found.push_back(Pin.describe(Kept, Safety));
    }
}

} // namespace tensorlife
