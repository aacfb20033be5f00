//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows exceptions through the try scopes of a context.
///
//===----------------------------------------------------------------------===//

#include "analysis/Exceptions.h"

using namespace llvm;

namespace tensorlife {

bool mayThrow(const Context &C, StepId S) {
  const Instruction &I = C.E.instruction(S);
  return I.isUse(UseKind::Throw) || I.isUse(UseKind::CallOut) || I.trains() ||
         C.E[S].Opaque || I.computes(Origin::Operator) ||
         I.computes(Origin::Model) || I.Kind == Opcode::Mutate;
}

StepId handlerOf(const Context &C, StepId S) {
  for (RegionId R = C.E[S].Region; R; R = C.E.Regions[R].Parent)
    if (const StepId Handler = C.catchOf(R))
      return Handler;
  return {};
}

bool goesOnAfter(const Context &C, StepId S) {
  return bool(C.findAfter(
      S,
      [&](StepId Next) {
        const Instruction &I = C.E.instruction(Next);
        if (C.isInDriver(Next))
          return !C.E.runsMain();
        return I.computes(Origin::DeviceMalloc) ||
               (mayThrow(C, Next) && !I.isUse(UseKind::Throw));
      },
      [](StepId) { return false; }));
}

SmallVector<StepId, 2> normalSuccessors(const Context &C, StepId S) {
  return to_vector<2>(make_filter_range(C.E[S].Successors, [&](StepId Next) {
    return C.E.instruction(Next).Kind != Opcode::Catch;
  }));
}

} // namespace tensorlife
