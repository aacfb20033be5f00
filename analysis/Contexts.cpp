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
  for (const Context *C : All) {
    for (const FrameId F : C->E.Frames.ids())
      Activations[C->E.Frames[F].F->Text.Begin].emplace_back(C, F);
    for (const StepId S : C->Order)
      if (const Instruction &I = C->E.instruction(S); I.Target || I.Appends)
        Stores[I.At].emplace_back(C, S);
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
  for (const auto &[C, Frame] : activationsOf(F))
    for (const StepId S : C->E.stepsOf(Frame))
      if (C->locationOf(S) == At)
        for (const ValueId V : C->G.definedBy(S))
          Visit(*C, V);
}

} // namespace tensorlife
