//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds tensors that are kept by a cycle, or by a cache that never lets go.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"

using namespace llvm;

namespace tensorlife {

static Finding &report(Findings &Found, const Context &Ctx, StepId S,
                       const Twine &Message) {
  Finding &F = Found.emplace_back();
  F.At = Ctx.locationOf(S);
  F.Stores = F.Allocations = {F.At};
  F.Weighs = Weight::Unbounded;
  F.Cure = Remedy::DropEntry;
  F.Message = Message.str();
  return F;
}

/// A tensor that is worth freeing, or a model's weights, within \p Cells.
static ValueId findHeavy(const Context &Ctx, const CellSet &Cells) {
  for (const CellId C : Cells)
    for (const ValueId Owner : Ctx.Bytes.owners(Ctx.Values.storedIn(C)))
      if (Ctx.Bytes.allocates(Owner) && Ctx.Bytes.size(Owner) != Size::Small &&
          Ctx.Bytes.device(Owner) == Device::Accelerator)
        return Owner;
  if (Ctx.stepsUsing(UseKind::MoveModel).empty())
    return {};
  for (const ValueId V : Ctx.Values.ids())
    if (Ctx.Values.instruction(V).makesWeights() &&
        any_of(Ctx.Mem[Ctx.Values[V].Cell].Targets,
               [&](CellId Model) { return Cells.contains(Model); }))
      return V;
  return {};
}

/// Whether \p V is what a method of one of \p Objects hands out to \p Caller.
static bool comesFromGetter(const Context &Ctx, ValueId V, FrameId Caller,
                            const CellSet &Objects) {
  const StepId Made = Ctx.Values[V].Step, Call = Ctx.Flow.liftTo(Made, Caller);
  if (Call == Made || !Call || Ctx.Flow.instruction(Call).Args.size() != 1)
    return false;
  return any_of(
             Ctx.Mem.find(Caller, Ctx.Flow.instruction(Call).Args[0] / Pointee),
             [&](CellId Receiver) { return Objects.contains(Receiver); }) &&
         none_of(Ctx.Bytes.owners(V),
                 [&](ValueId Owner) { return Ctx.Bytes.allocates(Owner); });
}

/// A result of the function of \p S that the data which \p S saves leads to.
static ValueId findSavedResult(const Context &Ctx, StepId S) {
  const FrameId Here = Ctx.Flow[S].Frame;
  auto IsOwn = [&](ValueId V) {
    return Ctx.Values[V].Step && Ctx.Flow[Ctx.Values[V].Step].Frame == Here;
  };
  const ValueSet Saved =
      Ctx.Values.upstream(Ctx.Values.readBy(S), [&](ValueId V) {
        return IsOwn(V) && Ctx.Values.sharesGraph(V);
      });
  CellSet Objects;
  for (const ValueId V : Saved)
    Objects.set_union(Ctx.Mem[Ctx.Values[V].Cell].Targets);
  // An input that is returned as it is gets a view in its place.
  auto IsKept = [&](ValueId V) {
    return (Saved.contains(V) && any_of(Ctx.Bytes.owners(V),
                                        [&](ValueId Owner) {
                                          return Ctx.Bytes.allocates(Owner);
                                        })) ||
           comesFromGetter(Ctx, V, Here, Objects);
  };
  for (const StepId Return : Ctx.Flow.stepsOf(Here))
    if (Ctx.Flow.instruction(Return).Dest.Root == Ctx.Flow.function(S).Result)
      for (const ValueId Result : Ctx.Values.definedBy(Return))
        if (any_of(Ctx.Values.upstream(Result,
                                       [&](ValueId V) {
                                         return IsOwn(V) &&
                                                Ctx.Values.isCopy(V);
                                       }),
                   IsKept))
          return Result;
  return {};
}

/// No collector looks into a graph, so a tensor that its own node leads back to
/// is never freed.
static ValueId findWayBack(const Context &Ctx, StepId S) {
  const Instruction &I = Ctx.Flow.instruction(S);
  if (I.Args.size() == 1)
    return findSavedResult(Ctx, S);
  ValueList Tensor;
  for (const CellId C : Ctx.Mem.find(Ctx.Flow[S].Frame, I.Args[0]))
    copy_if(Ctx.Values.readBy(S), std::back_inserter(Tensor),
            [&](ValueId V) { return Ctx.Values[V].Cell == C; });
  auto IsHandle = [&](ValueId V) { return Ctx.Values.isCopyOrPart(V); };
  const ValueSet Handles =
      Ctx.Values.downstream(Ctx.Values.upstream(Tensor, IsHandle).getArrayRef(),
                            [&](ValueId V) { return Ctx.Values.isCopy(V); });
  // A reference to a variable does not keep it, unless its language sees to
  // that.
  const CellList Hook = Ctx.Mem.find(Ctx.Flow[S].Frame, I.Args[1]);
  const CellSet Kept = Ctx.Flow.P.Written.KeepsCaptures
                           ? Ctx.Mem.reachable(Hook)
                           : Ctx.Mem.owned(Hook);
  const auto *Back = find_if(Handles, [&](ValueId V) {
    return Kept.contains(Ctx.Values[V].Cell) &&
           Ctx.Values.instruction(V).Kind == Opcode::Copy &&
           Ctx.Grad.carriesGraph(V);
  });
  return Back == Handles.end() ? ValueId() : *Back;
}

static void findAttachments(const Context &Ctx, Findings &Found,
                            Silences &Silent) {
  for (const StepId S : Ctx.stepsUsing(UseKind::Attach)) {
    const ValueId Back = findWayBack(Ctx, S);
    if (!Back) {
      Silent.add(
          Ctx, S, {},
          Objection::unshown(
              "is not known to lead back to the tensor whose graph keeps it"));
      continue;
    }
    Finding &F = report(Found, Ctx, S,
                        "a tensor's graph keeps something that holds the "
                        "tensor, so neither is ever freed");
    F.note(Ctx.locationOf(Back), "this is that tensor; let the graph keep it "
                                 "detached, or save it for backward");
  }
}

static void findGraphsInGradients(const Context &Ctx, Findings &Found,
                                  Silences &Silent) {
  auto Resets = [&](StepId S) {
    const Instruction &I = Ctx.Flow.instruction(S);
    return I.isUse(UseKind::ZeroGrad) ||
           (I.Kind != Opcode::Use && is_contained(I.Dest.Path, Gradient));
  };
  for (const StepId S : Ctx.stepsUsing(UseKind::GraphInGradient))
    if (const StepId Reset =
            Ctx.findAfter(S, Resets, [](StepId) { return false; });
        Reset || !Ctx.findAfter(
                     S, [&](StepId Next) { return Next == S; },
                     [&](StepId Next) { return Ctx.isReentry(Next); }))
      Silent.add(Ctx, S, {},
                 Objection::needed(Reset ? "has its gradients reset"
                                         : "runs only once",
                                   Reset));
    else
      report(Found, Ctx, S,
             "create_graph leaves each leaf with a gradient whose graph holds "
             "that leaf, so neither is freed")
          .note(Ctx.locationOf(S), "take the gradients with autograd's grad(), "
                                   "or reset them after use");
}

static void findMemoisedObjects(const Context &Ctx, Findings &Found) {
  for (const StepId S : Ctx.stepsUsing(UseKind::Memoise)) {
    const CellSet Kept = Ctx.Mem.reachable(Ctx.mentions(S).Read);
    const bool HasModel = any_of(Ctx.Order, [&](StepId Run) {
      const Instruction &I = Ctx.Flow.instruction(Run);
      return I.Op.RequiresGrad &&
             any_of(Ctx.Mem.find(Ctx.Flow[Run].Frame, I.Subject),
                    [&](CellId C) { return Kept.contains(C); });
    });
    if (HasModel || findHeavy(Ctx, Kept))
      report(Found, Ctx, S,
             "the cache of this method keeps each object that it is called on, "
             "with its tensors, for as long as the program runs")
          .note(Ctx.locationOf(S), "keep the results in the object itself");
  }
}

/// Whether an argument of \p Frame, other than its receiver, leads to \p
/// Object.
static bool isGiven(const Context &Ctx, FrameId Frame, CellId Object) {
  return any_of(drop_begin(Ctx.Flow.Frames[Frame].F->Parameters),
                [&](VariableId Parameter) {
                  return Ctx.Mem
                      .reachable(Ctx.Mem.find(Frame, Place{Parameter, {}}))
                      .contains(Object);
                });
}

/// An object that is made again and again, and that its own constructor makes
/// lead back to itself.
static void findSelfReferences(const Context &Ctx, Findings &Found,
                               Silences &Silent) {
  for (const StepId S : Ctx.Order) {
    const Instruction &I = Ctx.Flow.instruction(S);
    const CellList &Written = Ctx.mentions(S).Written;
    if (I.Kind != Opcode::Copy || Written.size() != 1 ||
        !Ctx.Flow.function(S).IsConstructor)
      continue;
    CellList Targets;
    for (const CellId Pointer : Ctx.Mem.leaves(Written[0]))
      append_range(Targets, Ctx.Mem[Pointer].Targets);
    if (Targets.empty())
      continue;
    const CellId Object = Ctx.Mem[Written[0]].Root;
    const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(S);
    if (Ctx.Mem[Object].Kind != Cell::Heap || Loops.empty() ||
        Ctx.Flow.Regions[Loops[0]].S->Kind != Scope::Loop ||
        Ctx.Mem.outlives(Object, Loops[0]) ||
        !is_contained(
            Ctx.Mem.find(Ctx.Flow[S].Frame,
                         Place{Ctx.Flow.function(S).Parameters[0], {}} /
                             Pointee),
            Object))
      continue;
    // A pointer that comes in as an argument leads to an earlier object.
    const RegionId Body = Ctx.Flow.region(Ctx.Flow[S].Frame, ScopeId(0));
    CellList Own;
    copy_if(Targets, std::back_inserter(Own), [&](CellId To) {
      return Ctx.Flow.isWithin(Ctx.Mem[To].Region, Body) ||
             (To == Object && !isGiven(Ctx, Ctx.Flow[S].Frame, To));
    });
    const CellSet Reached = Ctx.Mem.reachable(Own);
    const ValueId Heavy = Reached.contains(Object)
                              ? findHeavy(Ctx, Ctx.Mem.owned(Object))
                              : ValueId();
    if (!Heavy || !Ctx.isMadeIn(Heavy, Loops[0]))
      continue;
    const bool IsKept = any_of(Ctx.Mem.ids(), [&](CellId Pointer) {
      return Ctx.Mem.containerOf(Pointer) &&
             Ctx.Mem.outlives(Pointer, Loops[0]) &&
             is_contained(Ctx.Mem[Pointer].Targets, Object);
    });
    const bool IsBroken =
        any_of(Ctx.Values.storedIn(Written[0]), [&](ValueId V) {
          return Ctx.Values.instruction(V).Kind == Opcode::Clear &&
                 Ctx.precedes(S, Ctx.Values[V].Step);
        });
    if (Silent.add(Ctx, S, Written[0],
                   IsKept     ? Objection::needed(
                                    "belongs to an object that is kept anyway")
                   : IsBroken ? Objection::needed("is emptied again")
                              : whyEscaped(Ctx, Object)))
      continue;
    Finding &F = report(Found, Ctx, S,
                        quoted(Ctx.Mem.nameOf(Written[0]), "a member") +
                            " leads back to its own object, so the object's "
                            "tensors are not freed when it is dropped");
    F.Allocations = {Ctx.locationOf(Heavy)};
    F.note(F.Allocations[0],
           "this tensor waits for the collector of cycles, if there is one");
    F.note(Ctx.Flow.Regions[Loops[0]].S->At,
           "each iteration of this loop leaves another");
  }
}

void findReferenceCycles(const Contexts &All, Findings &Found,
                         Silences &Silent) {
  for (const Context &Ctx : All.suspects()) {
    findAttachments(Ctx, Found, Silent);
    findGraphsInGradients(Ctx, Found, Silent);
    findMemoisedObjects(Ctx, Found);
    findSelfReferences(Ctx, Found, Silent);
  }
}

} // namespace tensorlife
