//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Looks for the signs of training that need no backward() in our sight.
///
//===----------------------------------------------------------------------===//

#include "analysis/Serving.h"

using namespace llvm;

namespace tensorlife {

static bool neverTrains(const Expansion &E) {
  if (any_of(E.Steps, [](const Step &S) { return S.I->wantsGradient(); }))
    return false;
  if (!E.runsMain())
    return E.P.OnlyServes;
  // A project may hold many programs, so a main() answers for itself.
  return (E.P.OnlyServes || (E.P.IsWhole && E.Unfollowed.empty())) &&
         any_of(E.Steps,
                [](const Step &S) { return S.I->isUse(UseKind::Evaluate); });
}

/// Whoever gets the parameters may be an optimizer.
static bool handsOutParameters(const Expansion &E, const ValueGraph &G) {
  Values Parameters;
  for (const ValueId V : G.ids())
    if (G.instruction(V).computes(Origin::Parameter) &&
        G.instruction(V).Op.RequiresGrad)
      Parameters.push_back(V);
  return any_of(
      G.downstream(Parameters, [&](ValueId V) { return G.isCopy(V); }),
      [&](ValueId V) {
        return any_of(G[V].Readers, [&](StepId S) {
          return E.instruction(S).isEscape() || E[S].Opaque;
        });
      });
}

bool onlyServes(const Expansion &E, const ValueGraph &G) {
  return neverTrains(E) && !E.P.UnseenMayTrain && !handsOutParameters(E, G);
}

static bool isInMember(const Expansion &E, const Memory &M, CellId C) {
  for (; M[C].Parent; C = M[C].Parent)
    if (!E.P.spelling(M[C].From).empty())
      return true;
  return false;
}

bool reachesCallers(const Expansion &E, const Memory &M, const ValueGraph &G,
                    ValueId V) {
  const CellId C = G[V].Cell;
  if (E.runsMain() || !C)
    return false;
  // An object behind a pointer, such as a session, keeps its state to itself.
  if ((M[C].Kind == Cell::Foreign || M[C].Kind == Cell::Heap) &&
      isInMember(E, M, C))
    return false;
  return M[C].Kind == Cell::Foreign || any_of(G[V].Readers, [&](StepId S) {
           return E[S].Frame.index() == 0 &&
                  E.instruction(S).isUse(UseKind::Escape);
         });
}

} // namespace tensorlife
