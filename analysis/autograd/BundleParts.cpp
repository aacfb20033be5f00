//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Judges a part by what the code does with it and with its siblings.
///
//===----------------------------------------------------------------------===//

#include "analysis/autograd/BundleParts.h"

using namespace llvm;

namespace tensorlife {

bool mayBePlainPart(const Context &Ctx, ValueId Kept) {
  auto IsCopy = [&](ValueId V) { return Ctx.Values.isCopy(V); };
  auto IsHandle = [&](ValueId V) { return Ctx.Values.isCopyOrPart(V); };
  auto IsUsedAsTensor = [&](ValueId V) {
    return Ctx.Grad.isDifferentiated(V) ||
           any_of(Ctx.Values[V].Users, [&](ValueId User) {
             return !IsHandle(User) && Ctx.Values.instruction(User).Op.Shape !=
                                           ResultShape::Pointwise;
           });
  };
  ValueSet Sources = Ctx.Values.upstream(Kept, IsCopy);
  Sources.remove_if([&](ValueId V) { return !Ctx.Grad.carriesGraph(V); });
  return all_of(Sources, IsHandle) &&
         none_of(Ctx.Values.downstream(Sources.getArrayRef(), IsCopy),
                 IsUsedAsTensor);
}

bool mayBeStatistic(const Context &Ctx, ValueId Kept) {
  if (!mayBePlainPart(Ctx, Kept))
    return false;
  auto IsHandle = [&](ValueId V) { return Ctx.Values.isCopyOrPart(V); };
  const ValueSet Sources = Ctx.Values.upstream(Kept, IsHandle);
  auto LabelOf = [&](ValueId V) { return Ctx.Values.instruction(V).Op.Label; };
  const auto *Part =
      find_if(Sources, [&](ValueId V) { return bool(LabelOf(V)); });
  const auto *Criterion = find_if(Sources, [&](ValueId V) {
    const Operation &Op = Ctx.Values.instruction(V).Op;
    return Op.IsOpaque && Op.SparesOperands;
  });
  return Part != Sources.end() && Criterion != Sources.end() &&
         none_of(Ctx.Values.downstream(*Criterion, IsHandle), [&](ValueId V) {
           return LabelOf(V) == LabelOf(*Part) && Ctx.Grad.isDifferentiated(V);
         });
}

bool hasDetachedEntry(const Context &Ctx, ValueId Held) {
  return any_of(
      Ctx.Values.upstream(Ctx.withPointees(Held).getArrayRef(),
                          [&](ValueId V) { return Ctx.Values.isCopy(V); }),
      [&](ValueId V) { return Ctx.Values.instruction(V).Op.detaches(); });
}

} // namespace tensorlife
