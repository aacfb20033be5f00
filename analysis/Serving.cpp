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
  // A project may hold many programs, so a main() answers for itself. A
  // subcommand is only a part of one.
  if (E.P.OnlyServes &&
      !(E.runsMain() && E.Frames[FrameId(1)].F->Spelling == "main"))
    return true;
  return E.runsMain() &&
         (E.P.OnlyServes || (E.P.IsWhole && E.Unfollowed.empty())) &&
         any_of(E.Steps,
                [](const Step &S) { return S.I->isUse(UseKind::Evaluate); });
}

static bool isInMember(const Expansion &E, const Memory &M, CellId C) {
  for (; M[C].Parent; C = M[C].Parent)
    if (!E.P.spelling(M[C].From).empty())
      return true;
  return false;
}

/// Whoever gets the parameters may be an optimizer. Those in members go
/// wherever their model goes, and so say nothing.
static bool handsOutParameters(const Expansion &E, const Memory &M,
                               const ValueGraph &G) {
  Values Parameters;
  for (const ValueId V : G.ids())
    if (G.instruction(V).computes(Origin::Parameter) &&
        G.instruction(V).Op.RequiresGrad)
      Parameters.push_back(V);
  return any_of(
      G.downstream(Parameters, [&](ValueId V) { return G.isCopy(V); }),
      [&](ValueId V) {
        return !isInMember(E, M, G[V].Cell) &&
               any_of(G[V].Readers, [&](StepId S) {
                 return E.instruction(S).isEscape() || E[S].Opaque;
               });
      });
}

bool onlyServes(const Expansion &E, const Memory &M, const ValueGraph &G) {
  return neverTrains(E) && !E.P.UnseenMayTrain && !handsOutParameters(E, M, G);
}

/// The tensors and the containers that \p Call is given, but not the members of
/// objects.
static CellSet plainArguments(const Expansion &E, const Memory &M,
                              StepId Call) {
  CellSet Found;
  for (const Place &Arg : drop_begin(E.instruction(Call).Args))
    for (const CellId C : M.find(E[Call].Frame, Arg))
      Found.insert(C);
  for (unsigned Index = 0; Index != Found.size(); ++Index) {
    const Cell &Here = M[Found[Index]];
    Found.insert(Here.Targets.begin(), Here.Targets.end());
    for (const auto &[From, Part] : Here.Parts)
      if (E.P.spelling(From).empty())
        Found.insert(Part);
  }
  return Found;
}

Values valuesForCallers(const Expansion &E, const Memory &M,
                        const ValueGraph &G) {
  Values Found;
  if (E.runsMain())
    return Found;
  for (const StepId S : E.Steps.ids()) {
    if (E[S].Frame.index() != 0)
      break;
    if (E.instruction(S).Kind == Opcode::Call)
      for (const CellId C : plainArguments(E, M, S))
        append_range(Found, G.storedIn(C));
    // An object behind a pointer, such as a session, keeps its state to itself.
    if (E.instruction(S).isUse(UseKind::Escape))
      copy_if(G.readBy(S), std::back_inserter(Found), [&](ValueId V) {
        const Cell::KindType Kind = M[G[V].Cell].Kind;
        return (Kind != Cell::Heap && Kind != Cell::Foreign) ||
               !isInMember(E, M, G[V].Cell);
      });
  }
  return Found;
}

} // namespace tensorlife
