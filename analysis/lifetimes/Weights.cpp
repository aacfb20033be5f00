//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/Weights.h"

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

/// Whether \p S takes the weights of its subject off the device, or gives them
/// another holder.
static bool takesWeights(const Context &Ctx, StepId S) {
  const Instruction &I = Ctx.Flow.instruction(S);
  return I.isUse(UseKind::OffloadModel) ||
         any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
           return I.computes(Origin::Parameter) ? isTakenUp(Ctx, V)
                                                : Ctx.Grad.carriesGraph(V);
         });
}

static bool isResident(const Context &Ctx, CellId Model) {
  const ArrayRef<StepId> Steps = Ctx.stepsNaming(Model);
  return !Ctx.Mem[Model].Escaped && !Ctx.Mem[Model].GlimpsedAt &&
         any_of(Steps,
                [&](StepId S) {
                  return Ctx.Flow.instruction(S).isUse(UseKind::MoveModel);
                }) &&
         none_of(Steps, [&](StepId S) { return takesWeights(Ctx, S); });
}

ValueList findResidentModels(const Context &Ctx) {
  ValueList Found;
  for (const ValueId V : Ctx.Values.ids())
    if (const Instruction &I = Ctx.Values.instruction(V);
        I.makesWeights() && I.Op.IsOpaque &&
        any_of(Ctx.Mem[Ctx.Values[V].Cell].Targets,
               [&](CellId Model) { return isResident(Ctx, Model); }))
      Found.push_back(V);
  return Found;
}

} // namespace tensorlife
