//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the entries that only infer.
///
//===----------------------------------------------------------------------===//

#include "analysis/autograd/WastedGraphs.h"

using namespace llvm;

namespace tensorlife {

/// The call of the driver's that \p S is under.
static StepId entryOf(const Context &Ctx, StepId S) {
  return Ctx.Flow.liftTo(S, FrameId(0));
}

WastedGraphs::WastedGraphs(const Context &Ctx) : Ctx(Ctx) {
  // A class that only offers eval() may well be trained by its callers.
  if (none_of(Ctx.Order,
              [&](StepId S) { return Ctx.Flow.instruction(S).trains(); }))
    for (const StepId S : Ctx.stepsUsing(UseKind::Evaluate))
      if (!Ctx.Flow.function(S).IsConstructor)
        Inferences.insert(entryOf(Ctx, S));
}

bool WastedGraphs::contains(ValueId V) const {
  return !Ctx.Grad.isDifferentiated(V) &&
         (!Ctx.Grad.escapes(V) ||
          Inferences.contains(entryOf(Ctx, Ctx.Values[V].Step)));
}

} // namespace tensorlife
