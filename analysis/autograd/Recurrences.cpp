//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which values of a loop are computed from their own predecessors.
///
//===----------------------------------------------------------------------===//

#include "analysis/autograd/Recurrences.h"
#include "support/Components.h"

using namespace llvm;

namespace tensorlife {

Recurrences::CycleNumbers Recurrences::findCycles(RegionId Loop) const {
  // The operands bring in the merges, which no step defines.
  ValueList Links;
  DenseMap<ValueId, unsigned> Indices;
  auto IndexOf = [&](ValueId V) {
    const auto [Known, IsNew] = Indices.try_emplace(V, Links.size());
    if (IsNew)
      Links.push_back(V);
    return Known->second;
  };
  for (const StepId S : Ctx.stepsOver(Loop))
    for (const ValueId V : Ctx.Values.definedBy(S))
      if (isLink(V, Loop))
        IndexOf(V);

  std::vector<IndexList> Inputs;
  while (Inputs.size() != Links.size()) {
    const Value &Next = Ctx.Values[Links[Inputs.size()]];
    IndexList &Own = Inputs.emplace_back();
    for (const ValueList &Operand : Next.Operands)
      for (const ValueId Input : Operand)
        if (isLink(Input, Loop))
          Own.push_back(IndexOf(Input));
  }

  CycleNumbers Numbers;
  for (const auto [Number, Members] : enumerate(componentsOf(Inputs)))
    if (Members.size() > 1 || is_contained(Inputs[Members[0]], Members[0]))
      for (const unsigned Member : Members)
        Numbers[Links[Member]] = Number + 1;
  return Numbers;
}

bool Recurrences::dependsOn(ValueId Later, ValueId Earlier, RegionId Loop) {
  const auto [Known, IsNew] = Cycles.try_emplace(Loop);
  if (IsNew)
    Known->second = findCycles(Loop);
  const unsigned Cycle = Known->second.lookup(Earlier);
  if (Cycle && Cycle == Known->second.lookup(Later))
    return true;
  if (Later == Earlier && isLink(Later, Loop))
    return false;

  ValueSet Seen;
  Seen.insert(Later);
  for (unsigned Index = 0; Index != Seen.size(); ++Index)
    for (const ValueList &Operand : Ctx.Values[Seen[Index]].Operands)
      for (const ValueId Input : Operand) {
        if (Input == Earlier)
          return true;
        if (isLink(Input, Loop))
          Seen.insert(Input);
      }
  return false;
}

} // namespace tensorlife
