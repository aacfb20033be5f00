//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Traces missing evidence back to its cause.
///
//===----------------------------------------------------------------------===//

#include "analysis/Silence.h"

using namespace llvm;

namespace tensorlife {

/// Whether the step of \p V stands for a call, and not for a plain value.
static bool comesFromUnknownCode(const Context &Ctx, ValueId V) {
  const StepId S = Ctx.Values[V].Step;
  const Doubt *Code = S ? Ctx.Flow.doubtAt(S) : nullptr;
  return (Code && Code->Kind != Doubt::Untracked) || (S && Ctx.Flow[S].Opaque);
}

/// Why the step of \p V hands on no graph, whatever its operands carry.
static Objection whyGraphEnds(const Context &Ctx, ValueId V) {
  const Instruction &I = Ctx.Values.instruction(V);
  const StepId S = Ctx.Values[V].Step;
  if (comesFromUnknownCode(Ctx, V))
    return Objection::unshown("is not known to carry a graph", S);
  if (Ctx.Grad.isDetached(V))
    return Objection::unshown("is detached in place");
  if (!I.computes(Origin::Operator) && !I.computes(Origin::Model))
    return {};
  if (I.Op.CutsGraph)
    return Objection::unshown("comes from an operator that hands on no graph",
                              S);
  if (I.Args.empty() && !I.computes(Origin::Model))
    return {};
  if (Ctx.Grad.modeAt(S) == Mode::Off)
    return Objection::unshown("is computed with autograd off", S);
  if (Ctx.Grad.modeAt(S) == Mode::Unknown)
    return Objection::unshown("is computed in a grad mode that is not known",
                              S);
  return {};
}

Objection whyNoGraph(const Context &Ctx, ValueId V) {
  ValueSet Sources;
  Sources.insert(V);
  for (unsigned Index = 0; Index != Sources.size(); ++Index) {
    if (const Objection Why = whyGraphEnds(Ctx, Sources[Index]))
      return Why;
    for (const ValueList &Operand : Ctx.Values[Sources[Index]].Operands)
      Sources.insert(Operand.begin(), Operand.end());
  }
  return Objection::unshown(
      "is computed from nothing that is known to require a gradient");
}

Objection whyNotHeavy(const Context &Ctx, ArrayRef<ValueId> Held) {
  for (const ValueId V :
       Ctx.Bytes.owners(Ctx.withPointees(Held).getArrayRef())) {
    const StepId S = Ctx.Values[V].Step;
    if (comesFromUnknownCode(Ctx, V))
      return Objection::unshown("is not known to hold memory of its own", S);
    if (!Ctx.Bytes.allocates(V))
      continue;
    if (Ctx.Bytes.size(V) == Size::Small)
      return Objection::unshown("holds a small tensor, which is made", S);
    if (Ctx.Bytes.device(V) == Device::Host)
      return Objection::unshown("holds a tensor on the host, which is made", S);
    if (Ctx.Bytes.device(V) != Device::Accelerator)
      return Objection::unshown(
          "holds a tensor that is not known to be on a GPU, and is made", S);
  }
  return {};
}

Objection whyEscaped(const Context &Ctx, CellId C) {
  const Cell &Reached = Ctx.Mem[C];
  if (!Reached.Escaped)
    return {};
  if (Reached.EscapedAt)
    return Objection::needed("may be read at any time", Reached.EscapedAt);
  return Objection::needed(
      Reached.Kind == Cell::Foreign
          ? "belongs to a caller or to a library, which may read it"
          : "may be read by code that is out of sight");
}

} // namespace tensorlife
