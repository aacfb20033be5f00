//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds models that a backward pass goes through although no optimizer has
/// them, such as a teacher, a target network or a reference policy.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/LargeValues.h"
#include "analysis/lifetimes/Weights.h"
#include "checks/Checks.h"

using namespace llvm;

namespace tensorlife {
namespace {

class UntrainedModels {
public:
  explicit UntrainedModels(const Context &Ctx);
  void report(Findings &Found) const;

private:
  StepId outermostCall(StepId Run) const;
  StepId makerIfUntrained(ArrayRef<CellId> Model) const;

  const Context &Ctx;
  DenseMap<CellId, StepId> Makers; ///< Of the objects that have weights.
  /// The modules whose parameters something takes up or freezes, with their
  /// parts.
  CellSet Trained;
  /// The objects by way of which the code gets at those modules.
  CellSet Holders;
};

} // namespace

UntrainedModels::UntrainedModels(const Context &Ctx) : Ctx(Ctx) {
  for (const ValueId V : Ctx.Values.ids()) {
    const Instruction &I = Ctx.Values.instruction(V);
    const StepId S = Ctx.Values[V].Step;
    if (I.makesWeights())
      for (const CellId C : Ctx.Mem.find(Ctx.Flow[S].Frame, I.Dest / Pointee))
        Makers[C] = S;
    if (!I.computes(Origin::Parameter) ||
        !(isTakenUp(Ctx, V) || Ctx.Grad.isDetached(V)))
      continue;
    CellList Through;
    Trained.set_union(Ctx.Mem.reachable(
        Ctx.Mem.find(Ctx.Flow[S].Frame, I.Subject, &Through)));
    for (const CellId Pointer : Through)
      Holders.insert(Ctx.Mem[Pointer].Root);
  }
}

/// The call of the whole model that \p Run is a layer of, or else \p Run.
StepId UntrainedModels::outermostCall(StepId Run) const {
  auto IsForward = [&](FrameId F) {
    return Ctx.isInForwardPass(F) &&
           Ctx.Flow.Frames[F].F->Spelling == "forward";
  };
  while (IsForward(Ctx.Flow[Run].Frame) &&
         !Ctx.isInDriver(Ctx.Flow.Frames[Ctx.Flow[Run].Frame].Caller))
    Run = Ctx.Flow.Frames[Ctx.Flow[Run].Frame].Caller;
  return Run;
}

StepId UntrainedModels::makerIfUntrained(ArrayRef<CellId> Model) const {
  // A copy's parts are its original's cells, which tell nothing about it.
  const StepId Copy = Model.size() == 1 ? Makers.lookup(Model[0]) : StepId();
  const CellSet Parts = Copy && Ctx.Flow.instruction(Copy).Op.Clones
                            ? CellSet(Model.begin(), Model.end())
                            : Ctx.Mem.reachable(Model);
  StepId Maker;
  for (const CellId C : Parts) {
    const Cell &Part = Ctx.Mem[C];
    const StepId Own = Makers.lookup(C);
    if (Trained.contains(C) || Holders.contains(C) ||
        ((Own || is_contained(Model, C)) &&
         (Part.Kind != Cell::Heap || Part.Escaped || Part.GlimpsedAt)))
      return {};
    Maker = Maker ? Maker : Own;
  }
  return Maker;
}

void UntrainedModels::report(Findings &Found) const {
  // With no optimizer in sight for any model, it may be elsewhere for all.
  if (Trained.empty())
    return;
  // A pass with more operands may be told which gradients to compute.
  auto FillsAllGradients = [&](StepId S) {
    return Ctx.Flow.instruction(S).isBackward() &&
           Ctx.Flow.instruction(S).Args.size() == 1;
  };
  DenseSet<StepId> Reported;
  for (const StepId Run : Ctx.Order) {
    const ArrayRef<ValueId> Results = Ctx.Values.definedBy(Run);
    if (!Ctx.Flow.instruction(Run).computes(Origin::Model) ||
        none_of(Results, [&](ValueId V) {
          return Ctx.Grad.carriesGraph(V) && Ctx.Grad.hasTrainableModule(V);
        }))
      continue;
    const StepId Call = outermostCall(Run);
    const Instruction &I = Ctx.Flow.instruction(Call);
    const StepId Maker = makerIfUntrained(Ctx.Mem.find(
        Ctx.Flow[Call].Frame, Call == Run ? I.Subject : I.Args[0] / Pointee));
    if (!Maker || none_of(Ctx.Grad.neededBy(Results), FillsAllGradients) ||
        !Reported.insert(Maker).second)
      continue;
    Finding &F = Found.emplace_back();
    F.At = Ctx.locationOf(Call);
    F.Stores = {Ctx.locationOf(Maker)};
    F.Allocations = {Ctx.locationOf(Run)};
    F.Message = "no optimizer has this model, but a backward pass goes through "
                "it, so its activations and gradients are kept for nothing";
    F.note(F.Stores[0], "its weights are made here; freeze it with "
                        "requires_grad_(False), or give it to an optimizer");
    if (isSlightRun(Ctx, Run, Call))
      F.Weighs = Weight::Minor;
  }
}

void findUntrainedModels(const Contexts &All, Findings &Found, Silences &) {
  for (const Context &Ctx : All.suspects())
    if (!Ctx.stepsUsing(UseKind::Optimize).empty())
      UntrainedModels(Ctx).report(Found);
}

} // namespace tensorlife
