//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What may still need a gradient in a program that only serves its models.
///
//===----------------------------------------------------------------------===//

#include "analysis/autograd/InferenceOnly.h"

using namespace llvm;

namespace tensorlife {

static bool isInMember(const Expansion &Flow, const Memory &Mem, CellId C) {
  for (; Mem[C].Parent; C = Mem[C].Parent)
    if (!Flow.P.spelling(Mem[C].From).empty())
      return true;
  return false;
}

bool handsOutParameters(const Expansion &Flow, const Memory &Mem,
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
