//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Gathers the evidence of size.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/LargeValues.h"

using namespace llvm;

namespace tensorlife {

/// A file may hold anything, unless it goes to the device or into a model.
static bool isUnknownFile(const Context &Ctx, ValueId V) {
  return Ctx.Values.instruction(V).Op.Loads && !Ctx.Bytes.movesToDevice(V) &&
         none_of(Ctx.stepsUsing(UseKind::LoadInto), [&](StepId S) {
           return is_contained(Ctx.Bytes.owners(Ctx.Values.readBy(S)), V);
         });
}

ValueList findLargeValues(const Context &Ctx) {
  ValueSet Found;
  for (const ValueId V : Ctx.Values.ids())
    if (Ctx.Bytes.size(V) == Size::Large && Ctx.Bytes.allocates(V) &&
        !isUnknownFile(Ctx, V))
      Found.insert(V);
  for (const StepId S : Ctx.stepsUsing(UseKind::PerToken))
    for (const ValueId Owner : Ctx.Bytes.owners(Ctx.Values.readBy(S)))
      // What a call returns for a loss is new, whether or not it is followed.
      if (Ctx.Bytes.allocates(Owner) ||
          (Ctx.Values.instruction(Owner).computes(Origin::Unknown) &&
           !Ctx.isInDriver(Ctx.Values[Owner].Step)))
        Found.insert(Owner);
  Found.remove_if(
      [&](ValueId V) { return Ctx.Bytes.device(V) == Device::Host; });
  return ValueList(Found.getArrayRef());
}

bool isSubstantial(const Context &Ctx, ValueId V) {
  if (Ctx.Flow.P.Written == Language::Cxx)
    return true;
  constexpr unsigned Nearby = 32;
  ValueSet Sources;
  Sources.insert(V);
  for (unsigned Index = 0; Index != std::min<size_t>(Sources.size(), Nearby);
       ++Index) {
    const ValueId Next = Sources[Index];
    if (Ctx.Values.instruction(Next).computes(Origin::Model) ||
        Ctx.Bytes.size(Next) >= Size::Moderate)
      return true;
    if (Ctx.Bytes.size(Next) != Size::Small)
      for (const ValueList &Operand : Ctx.Values[Next].Operands)
        Sources.insert(Operand.begin(), Operand.end());
  }
  return false;
}

ValueSet handlesOf(const Context &Ctx, ValueId Owner) {
  ValueSet Handles = Ctx.Values.downstream(Owner, [&](ValueId V) {
    return Ctx.Bytes.sharesStorage(V) && !Ctx.Values.instruction(V).Op.IsPart;
  });
  const ValueSet All = Ctx.Bytes.aliases(Owner);
  for (const UseKind Large : {UseKind::PerToken, UseKind::LoadInto})
    for (const StepId S : Ctx.stepsUsing(Large))
      Handles.set_union(Ctx.Values.upstream(
          Ctx.Values.readBy(S), [&](ValueId V) { return All.contains(V); }));
  Handles.remove_if([&](ValueId V) { return !All.contains(V); });
  return Handles;
}

} // namespace tensorlife
