//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Closes sets of values over every step that may hand on its operand.
///
//===----------------------------------------------------------------------===//

#include "analysis/memory/Aliases.h"

using namespace llvm;

namespace tensorlife {

static bool mayBeItsOperand(const Context &Ctx, ValueId V) {
  const Instruction &I = Ctx.Values.instruction(V);
  if (I.Kind != Opcode::Compute)
    return I.Kind == Opcode::Copy;
  // What works in place returns its input. A layer with weights makes a tensor.
  return I.Op.Alias != Aliasing::Copy || I.Op.MayBeOperand || I.Op.IsOpaque ||
         (I.may(Access::Write) &&
          (!I.computes(Origin::Model) || Ctx.Grad.freezesAnyModel()));
}

static ValueSet sourcesOf(const Context &Ctx, ArrayRef<ValueId> Of) {
  ValueSet Found(Of.begin(), Of.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index)
    if (const ValueId V = Found[Index]; mayBeItsOperand(Ctx, V))
      for (const ValueList &Operand : Ctx.Values[V].Operands)
        Found.insert(Operand.begin(), Operand.end());
  // An empty value and a device have no storage to share.
  Found.remove_if([&](ValueId V) {
    return Ctx.Values.instruction(V).Kind == Opcode::Clear ||
           Ctx.Values.instruction(V).computes(Origin::Settings);
  });
  return Found;
}

ValueSet viewsOf(const Context &Ctx, ArrayRef<ValueId> From) {
  return Ctx.Values.downstream(
      From, [&](ValueId V) { return mayBeItsOperand(Ctx, V); });
}

Aliases::Aliases(const Context &Ctx, ArrayRef<ValueId> Of)
    : Ctx(Ctx), Sources(sourcesOf(Ctx, Of)),
      All(viewsOf(Ctx, Sources.getArrayRef())) {}

Aliases::Aliases(const Context &Ctx, CellId Holder) : Ctx(Ctx) {
  ValueList Held, Loans;
  for (const CellId Part : Ctx.Mem.owned(Holder)) {
    append_range(Held, Ctx.Values.storedIn(Part));
    for (const StepId S : Ctx.stepsNaming(Part))
      if (Ctx.Flow.instruction(S).computes(Origin::Loan))
        append_range(Loans, Ctx.Values.definedBy(S));
  }
  // A tensor's gradient goes with it, whichever handle has set that.
  for (const ValueId Handle : viewsOf(Ctx, sourcesOf(Ctx, Held).getArrayRef()))
    if (const CellId Home = Ctx.Values[Handle].Cell,
        Slot = Ctx.Mem.findPart(Home, Gradient);
        Slot && Slot != Home)
      append_range(Held, Ctx.Values.storedIn(Slot));
  Sources = sourcesOf(Ctx, Held);
  append_range(Loans, Sources);
  All = viewsOf(Ctx, Loans);
}

ValueList Aliases::loans() const {
  ValueList Found;
  for (const ValueId V : All)
    if (Ctx.Values.instruction(V).lends() && !Sources.contains(V))
      Found.push_back(V);
  return Found;
}

StepId Aliases::findReader(StepPredicate Matches) const {
  for (const ValueId V : All)
    for (const StepId Reader : Ctx.Values[V].Readers)
      if (Matches(Reader))
        return Reader;
  return {};
}

StepId Aliases::findAccess(Access Kinds) const {
  return findReader(
      [&](StepId S) { return Ctx.Flow.instruction(S).may(Kinds); });
}

/// Whether \p S copies the address \p V itself, as into a table on the device.
static bool copiesAddress(const Context &Ctx, StepId S, ValueId V) {
  const Instruction &I = Ctx.Flow.instruction(S);
  return (I.isUse(UseKind::Data) || I.isUse(UseKind::InFlight) ||
          I.isUse(UseKind::Pass)) &&
         none_of(Ctx.mentions(S).Read, [&](CellId Read) {
           return Ctx.Mem.isPartOf(Ctx.Values[V].Cell, Read);
         });
}

StepId findLossOf(const Context &Ctx, ValueId Loan) {
  for (const ValueId V : viewsOf(Ctx, Loan)) {
    const Cell &Home = Ctx.Mem[Ctx.Values[V].Cell];
    // A function that touches no tensor may read a global address unseen.
    if (Home.Kind == Cell::Global ||
        (Home.Escaped && Home.Kind != Cell::Temporary))
      return Ctx.Values[V].Step;
    for (const StepId S : Ctx.Values[V].Readers) {
      const Instruction &I = Ctx.Flow.instruction(S);
      if (I.isUse(UseKind::Keep) || Ctx.Flow[S].Opaque ||
          copiesAddress(Ctx, S, V) || (I.isEscape() && !I.isUse(UseKind::Pass)))
        return S;
    }
  }
  return {};
}

bool meetsSameTensor(const Context &Ctx, StepId Earlier, StepId Reader,
                     ValueId Read) {
  auto Reaches = [&](StepId From, StepId Avoided) {
    return bool(Ctx.findAfter(
        From, [&](StepId S) { return S == Reader; },
        [&](StepId S) { return S == Avoided; }));
  };
  if (!Reaches(Earlier, {}))
    return false;
  const ValueSet Way = sourcesOf(Ctx, Read);
  return any_of(Way, [&](ValueId Owner) {
    const StepId Made = Ctx.Values[Owner].Step;
    if (mayBeItsOperand(Ctx, Owner))
      return false;
    if (!Made || !Ctx.Bytes.allocates(Owner) || Reaches(Earlier, Made))
      return true;
    // The tensor is made anew, but a variable may still hold the old one.
    return any_of(Way, [&](ValueId Handle) {
      return Ctx.Values.isHeldBefore(Made, Handle) &&
             (!Ctx.Mem[Ctx.Values[Handle].Cell].Singular ||
              Reaches(Made, Ctx.Values[Handle].Step));
    });
  });
}

} // namespace tensorlife
