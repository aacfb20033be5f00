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

#include "analysis/Aliases.h"

using namespace llvm;

namespace tensorlife {

static bool mayBeItsOperand(const Context &C, ValueId V) {
  const Instruction &I = C.G.instruction(V);
  if (I.Kind != Opcode::Compute)
    return I.Kind == Opcode::Copy;
  // What works in place returns its input. A layer with weights makes a tensor.
  return I.Op.Alias != Aliasing::Copy || I.Op.MayBeOperand || I.Op.IsOpaque ||
         (I.may(Access::Write) &&
          (!I.computes(Origin::Model) || C.Grad.freezesAnyModel()));
}

static ValueSet sourcesOf(const Context &C, ArrayRef<ValueId> Of) {
  ValueSet Found(Of.begin(), Of.end());
  for (unsigned Index = 0; Index != Found.size(); ++Index)
    if (const ValueId V = Found[Index]; mayBeItsOperand(C, V))
      for (const Values &Operand : C.G[V].Operands)
        Found.insert(Operand.begin(), Operand.end());
  // An empty value and a device have no storage to share.
  Found.remove_if([&](ValueId V) {
    return C.G.instruction(V).Kind == Opcode::Clear ||
           C.G.instruction(V).computes(Origin::Settings);
  });
  return Found;
}

ValueSet viewsOf(const Context &C, ArrayRef<ValueId> From) {
  return C.G.downstream(From, [&](ValueId V) { return mayBeItsOperand(C, V); });
}

Aliases::Aliases(const Context &C, ArrayRef<ValueId> Of)
    : C(C), Sources(sourcesOf(C, Of)), All(viewsOf(C, Sources.getArrayRef())) {}

Aliases::Aliases(const Context &C, CellId Holder) : C(C) {
  Values Held, Loans;
  for (const CellId Part : C.M.owned(Holder)) {
    append_range(Held, C.G.storedIn(Part));
    for (const StepId S : C.stepsNaming(Part))
      if (C.E.instruction(S).computes(Origin::Loan))
        append_range(Loans, C.G.definedBy(S));
  }
  Sources = sourcesOf(C, Held);
  append_range(Loans, Sources);
  All = viewsOf(C, Loans);
}

Values Aliases::loans() const {
  Values Found;
  for (const ValueId V : All)
    if (C.G.instruction(V).lends() && !Sources.contains(V))
      Found.push_back(V);
  return Found;
}

StepId Aliases::findReader(StepPredicate Matches) const {
  for (const ValueId V : All)
    for (const StepId Reader : C.G[V].Readers)
      if (Matches(Reader))
        return Reader;
  return {};
}

StepId Aliases::findAccess(Access Kinds) const {
  return findReader([&](StepId S) { return C.E.instruction(S).may(Kinds); });
}

/// Whether \p S copies the address \p V itself, as into a table on the device.
static bool copiesAddress(const Context &C, StepId S, ValueId V) {
  const Instruction &I = C.E.instruction(S);
  return (I.isUse(UseKind::Data) || I.isUse(UseKind::InFlight) ||
          I.isUse(UseKind::Pass)) &&
         none_of(C.mentions(S).Read,
                 [&](CellId Read) { return C.M.isPartOf(C.G[V].Cell, Read); });
}

StepId findLossOf(const Context &C, ValueId Loan) {
  for (const ValueId V : viewsOf(C, Loan)) {
    const Cell &Home = C.M[C.G[V].Cell];
    // A function that touches no tensor may read a global address unseen.
    if (Home.Kind == Cell::Global ||
        (Home.Escaped && Home.Kind != Cell::Temporary))
      return C.G[V].Step;
    for (const StepId S : C.G[V].Readers) {
      const Instruction &I = C.E.instruction(S);
      if (I.isUse(UseKind::Keep) || C.E[S].Opaque || copiesAddress(C, S, V) ||
          (I.isEscape() && !I.isUse(UseKind::Pass)))
        return S;
    }
  }
  return {};
}

bool meetsSameTensor(const Context &C, StepId Earlier, StepId Reader,
                     ValueId Read) {
  auto Reaches = [&](StepId From, StepId Avoided) {
    return bool(C.findAfter(
        From, [&](StepId S) { return S == Reader; },
        [&](StepId S) { return S == Avoided; }));
  };
  if (!Reaches(Earlier, {}))
    return false;
  const ValueSet Way = sourcesOf(C, Read);
  return any_of(Way, [&](ValueId Owner) {
    const StepId Made = C.G[Owner].Step;
    if (mayBeItsOperand(C, Owner))
      return false;
    if (!Made || !C.Bytes.allocates(Owner) || Reaches(Earlier, Made))
      return true;
    // The tensor is made anew, but a variable may still hold the old one.
    return any_of(Way, [&](ValueId Handle) {
      return C.G.isHeldBefore(Made, Handle) &&
             (!C.M[C.G[Handle].Cell].Singular ||
              Reaches(Made, C.G[Handle].Step));
    });
  });
}

} // namespace tensorlife
