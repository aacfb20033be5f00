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

#include "analysis/autograd/InferenceOnly.h"

using namespace llvm;

namespace tensorlife {

static bool neverTrains(const Expansion &Flow) {
  if (any_of(Flow.Steps, [](const Step &S) { return S.I->wantsGradient(); }))
    return false;
  // A project may hold many programs, so a main() answers for itself. A
  // subcommand is only a part of one.
  if (Flow.P.Traits.OnlyServes &&
      !(Flow.runsMain() && Flow.Frames[FrameId(1)].F->Spelling == "main"))
    return true;
  return Flow.runsMain() &&
         (Flow.P.Traits.OnlyServes ||
          (Flow.P.Traits.IsWhole && Flow.Unfollowed.empty())) &&
         any_of(Flow.Steps,
                [](const Step &S) { return S.I->isUse(UseKind::Evaluate); });
}

static bool isInMember(const Expansion &Flow, const Memory &Mem, CellId C) {
  for (; Mem[C].Parent; C = Mem[C].Parent)
    if (!Flow.P.spelling(Mem[C].From).empty())
      return true;
  return false;
}

/// Whoever gets the parameters may be an optimizer. Those in members go
/// wherever their model goes, and so say nothing.
static bool handsOutParameters(const Expansion &Flow, const Memory &Mem,
                               const ValueGraph &Values) {
  ValueList Parameters;
  for (const ValueId V : Values.ids())
    if (Values.instruction(V).computes(Origin::Parameter) &&
        Values.instruction(V).Op.RequiresGrad)
      Parameters.push_back(V);
  return any_of(Values.downstream(Parameters,
                                  [&](ValueId V) { return Values.isCopy(V); }),
                [&](ValueId V) {
                  return !isInMember(Flow, Mem, Values[V].Cell) &&
                         any_of(Values[V].Readers,
                                [&](StepId S) { return Flow.letsEscape(S); });
                });
}

bool onlyServes(const Expansion &Flow, const Memory &Mem,
                const ValueGraph &Values) {
  return neverTrains(Flow) && !Flow.P.Traits.UnseenMayTrain &&
         !handsOutParameters(Flow, Mem, Values);
}

/// The tensors and the containers that \p Call is given, but not the members of
/// objects.
static CellSet plainArguments(const Expansion &Flow, const Memory &Mem,
                              StepId Call) {
  CellSet Found;
  for (const Place &Arg : drop_begin(Flow.instruction(Call).Args))
    for (const CellId C : Mem.find(Flow[Call].Frame, Arg))
      Found.insert(C);
  for (unsigned Index = 0; Index != Found.size(); ++Index) {
    const Cell &Here = Mem[Found[Index]];
    Found.insert(Here.Targets.begin(), Here.Targets.end());
    for (const auto &[From, Part] : Here.Parts)
      if (Flow.P.spelling(From).empty())
        Found.insert(Part);
  }
  return Found;
}

ValueList valuesForCallers(const Expansion &Flow, const Memory &Mem,
                           const ValueGraph &Values) {
  ValueList Found;
  if (Flow.runsMain())
    return Found;
  for (const StepId S : Flow.Steps.ids()) {
    if (Flow[S].Frame.index() != 0)
      break;
    if (Flow.instruction(S).Kind == Opcode::Call)
      for (const CellId C : plainArguments(Flow, Mem, S))
        append_range(Found, Values.storedIn(C));
    // An object behind a pointer, such as a session, keeps its state to itself.
    if (Flow.instruction(S).isUse(UseKind::Escape))
      copy_if(Values.readBy(S), std::back_inserter(Found), [&](ValueId V) {
        const Cell::KindType Kind = Mem[Values[V].Cell].Kind;
        return (Kind != Cell::Heap && Kind != Cell::Foreign) ||
               !isInMember(Flow, Mem, Values[V].Cell);
      });
  }
  return Found;
}

} // namespace tensorlife
