//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/Weights.h"
#include "analysis/lifetimes/LargeValues.h"

using namespace llvm;

namespace tensorlife {

bool isTakenUp(const Context &Ctx, ValueId Parameters) {
  auto IsHandle = [&](ValueId V) { return Ctx.Values.isCopyOrPart(V); };
  return any_of(Ctx.Values.downstream(Parameters, IsHandle), [&](ValueId V) {
    const Cell &Home = Ctx.Mem[Ctx.Values[V].Cell];
    return Home.Escaped || Home.GlimpsedAt ||
           any_of(Ctx.Values[V].Readers, [&](StepId S) {
             const Instruction &I = Ctx.Flow.instruction(S);
             return Ctx.Flow.letsEscape(S) || I.isBackward() ||
                    I.isUse(UseKind::InspectGraph) ||
                    I.isUse(UseKind::DetachInPlace);
           });
  });
}

static bool isOnlyFrozen(const Context &Ctx, ValueId Parameters) {
  auto IsCopy = [&](ValueId V) { return Ctx.Values.isCopy(V); };
  return Ctx.Grad.isDetached(Parameters) && !isTakenUp(Ctx, Parameters) &&
         all_of(Ctx.Values.downstream(Parameters, IsCopy),
                [&](ValueId V) { return all_of(Ctx.Values[V].Users, IsCopy); });
}

/// Whether \p S may take the weights of its subject off the device, or give
/// them another holder.
static bool takesWeights(const Context &Ctx, StepId S) {
  const Instruction &I = Ctx.Flow.instruction(S);
  return I.isUse(UseKind::OffloadModel) ||
         any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
           return I.computes(Origin::Parameter) ? !isOnlyFrozen(Ctx, V)
                                                : Ctx.Grad.carriesGraph(V);
         });
}

static bool isResident(const Context &Ctx, CellId Model) {
  const ArrayRef<StepId> Steps = Ctx.stepsNaming(Model);
  // A second move may be to the host, by a name that is chosen at run time.
  const auto Moves = count_if(Steps, [&](StepId S) {
    return Ctx.Flow.instruction(S).isUse(UseKind::MoveModel);
  });
  return Moves == 1 && !Ctx.Mem[Model].Escaped && !Ctx.Mem[Model].GlimpsedAt &&
         none_of(Steps, [&](StepId S) { return takesWeights(Ctx, S); });
}

ValueList findResidentModels(const Context &Ctx) {
  ValueList Found;
  // A replay runs a model that it does not name.
  if (!Ctx.stepsUsing(UseKind::Capture).empty())
    return Found;
  for (const ValueId V : Ctx.Values.ids())
    if (const Instruction &I = Ctx.Values.instruction(V);
        I.makesWeights() && I.Op.IsOpaque &&
        !findReleaseByHand(Ctx, handlesOf(Ctx, V), Ctx.Values[V].Step) &&
        any_of(Ctx.Mem[Ctx.Values[V].Cell].Targets,
               [&](CellId Model) { return isResident(Ctx, Model); }))
      Found.push_back(V);
  return Found;
}

} // namespace tensorlife
