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

/// The scores that \p Use takes, and those that they are a copy of in another
/// type or on another scale.
static ValueSet scoresAt(const Context &Ctx, StepId Use) {
  return Ctx.Values.upstream(Ctx.Values.readBy(Use), [&](ValueId V) {
    const Instruction &I = Ctx.Values.instruction(V);
    return Ctx.Bytes.sharesStorage(V) ||
           (I.Op.Shape == ResultShape::Pointwise && I.Op.SparesOperands &&
            I.Args.size() == 1 && I.Op.Target == Device::Unset);
  });
}

ValueList findLargeValues(const Context &Ctx) {
  ValueSet Found;
  for (const ValueId V : Ctx.Values.ids())
    if (Ctx.Bytes.size(V) == Size::Large && Ctx.Bytes.allocates(V) &&
        !isUnknownFile(Ctx, V))
      Found.insert(V);
  for (const StepId S : Ctx.stepsUsing(UseKind::PerToken))
    for (const ValueId Owner : scoresAt(Ctx, S))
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
  return !Ctx.Flow.P.Written.HidesSizes || showsSize(Ctx, V);
}

bool showsSize(const Context &Ctx, ValueId V) {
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

/// Whether all that \p Run gets comes from a factory.
static bool hasMadeUpInput(const Context &Ctx, StepId Run) {
  return all_of(Ctx.Values.upstream(Ctx.Values.definedBy(Run),
                                    [](ValueId) { return true; }),
                [&](ValueId V) {
                  const Instruction &I = Ctx.Values.instruction(V);
                  return !I.Args.empty() || I.computes(Origin::Operator);
                });
}

bool isSlightRun(const Context &Ctx, StepId Run, StepId Call) {
  if (!Ctx.Flow.P.Written.HidesSizes)
    return false;
  if (!Ctx.Flow.instruction(Run).computes(Origin::Model) &&
      Ctx.Flow.function(Call).Owner &&
      Ctx.Flow.P.Classes[Ctx.Flow.function(Call).Owner].IsModule)
    return true;
  bool MayRepeat = false;
  for (const RegionId Loop : Ctx.Flow.loopsAround(Run)) {
    const Region &R = Ctx.Flow.Regions[Loop];
    if (R.S->Kind == Scope::Reentry)
      MayRepeat = true;
    else if (!Ctx.isOverLayers(Loop) || R.Frame == Ctx.Flow[Call].Frame)
      return false;
  }
  return !MayRepeat || Ctx.Flow.function(Call).IsConstructor ||
         hasMadeUpInput(Ctx, Run);
}

bool isSlightBuffer(const Context &Ctx, ValueId Allocation) {
  const Operation &Op = Ctx.Values.instruction(Allocation).Op;
  const size_t Axes = Op.Factors.size() + (Op.Elements > 1);
  return Ctx.Flow.P.Written.HidesSizes &&
         Ctx.Bytes.size(Allocation) != Size::Large &&
         (Op.Clones || (Op.Shape == ResultShape::Factory && Axes < 3));
}

bool isShortLog(const Context &Ctx, StepId Store, CellId Holder) {
  const SmallVector<RegionId, 4> Loops = Ctx.Flow.loopsAround(Store);
  return Ctx.Flow.P.Written.HidesSizes && !Loops.empty() &&
         Ctx.Flow.Regions[Loops[0]].S->Kind == Scope::Loop &&
         any_of(Ctx.Values.storedIn(Holder), [&](ValueId V) {
           const Instruction &I = Ctx.Values.instruction(V);
           return I.Kind == Opcode::Clear && !I.Assumed &&
                  Ctx.isMadeIn(V, Loops[0]);
         });
}

bool isWithinStep(const Context &Ctx, RegionId Loop) {
  if (!Ctx.Flow.P.Written.HidesSizes)
    return false;
  const Region &Inner = Ctx.Flow.Regions[Loop];
  RegionId Outer = Inner.Parent;
  while (Outer && !Ctx.Flow.Regions[Outer].repeats())
    Outer = Ctx.Flow.Regions[Outer].Parent;
  const bool IsInTrainingStep =
      Outer && Ctx.Flow.Regions[Outer].Frame == Inner.Frame &&
      any_of(Ctx.stepsUsing(UseKind::Backward), [&](StepId S) {
        return Ctx.Flow.isWithin(S, Outer) &&
               Ctx.Flow.loopsAround(S)[0] == Outer;
      });
  return IsInTrainingStep ||
         (Ctx.Flow.Frames[Inner.Frame].F->Spelling == "forward" &&
          Ctx.isOverLayers(Loop));
}

StepId findReleaseByHand(const Context &Ctx, const ValueSet &Handles,
                         StepId After) {
  for (const ValueId V : Handles)
    if (Ctx.Mem[Ctx.Values[V].Cell].Kind != Cell::Temporary)
      for (const StepId S : Ctx.stepsNaming(Ctx.Values[V].Cell))
        if (const Instruction &I = Ctx.Flow.instruction(S);
            (I.Kind == Opcode::End || I.Kind == Opcode::Clear) && I.At &&
            !I.Assumed && Ctx.precedes(After, S))
          return S;
  return {};
}

ValueSet handlesOf(const Context &Ctx, ValueId Owner) {
  ValueSet Handles;
  Handles.insert(Owner);
  const ValueSet All = Ctx.Bytes.aliases(Owner);
  for (const StepId S : Ctx.stepsUsing(UseKind::PerToken))
    Handles.set_union(scoresAt(Ctx, S));
  for (const StepId S : Ctx.stepsUsing(UseKind::LoadInto))
    Handles.set_union(Ctx.Values.upstream(
        Ctx.Values.readBy(S), [&](ValueId V) { return All.contains(V); }));
  Handles.remove_if([&](ValueId V) { return !All.contains(V); });
  return Ctx.Values.downstream(Handles.getArrayRef(), [&](ValueId V) {
    return All.contains(V) && !Ctx.Values.instruction(V).Op.IsPart;
  });
}

} // namespace tensorlife
