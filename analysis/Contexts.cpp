//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Indexes contexts by the text that they run.
///
//===----------------------------------------------------------------------===//

#include "analysis/Contexts.h"

using namespace llvm;

namespace tensorlife {

Contexts::Contexts(ArrayRef<const Context *> All,
                   ArrayRef<const Context *> Suspects)
    : All(All), Suspects(Suspects) {
  for (const Context *Ctx : All) {
    for (const FrameId F : Ctx->Flow.Frames.ids())
      Activations[Ctx->Flow.Frames[F].F->Text.Begin].emplace_back(Ctx, F);
    for (const StepId S : Ctx->Order)
      if (const Instruction &I = Ctx->Flow.instruction(S);
          I.Target || I.Appends)
        Stores[I.At].emplace_back(Ctx, S);
  }
}

ArrayRef<std::pair<const Context *, StepId>>
Contexts::storesAt(Location At) const {
  const auto Known = Stores.find(At);
  if (Known == Stores.end())
    return {};
  return Known->second;
}

void Contexts::forEachValueAt(
    const Function &F, Location At,
    function_ref<void(const Context &, ValueId)> Visit) const {
  for (const auto &[Ctx, Frame] : activationsOf(F))
    for (const StepId S : Ctx->Flow.stepsOf(Frame))
      if (Ctx->locationOf(S) == At)
        for (const ValueId V : Ctx->Values.definedBy(S))
          Visit(*Ctx, V);
}

} // namespace tensorlife
