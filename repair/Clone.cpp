//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The conditions for putting a copy in the place of a view.
///
//===----------------------------------------------------------------------===//

#include "repair/Conditions.h"

using namespace llvm;

namespace tensorlife {

static Proof proveNeverWritten(const Context &C, StepId Taken,
                               const Aliases &Shared) {
  constexpr StringLiteral Written = "the view or its base is written later";
  const bool HasInPlaceLayer = !C.stepsUsing(UseKind::InPlaceLayer).empty();
  Proof Result;
  for (const ValueId V : Shared.all())
    for (const StepId Reader : C.G[V].Readers) {
      const Instruction &I = C.E.instruction(Reader);
      const bool Writes =
          I.Kind == Opcode::Mutate &&
          is_contained(C.G[C.G.definedBy(Reader)[0]].Operands[0], V);
      if (!(Writes || I.may(Access::Write)) ||
          !meetsSameTensor(C, Taken, Reader, V))
        continue;
      if (Writes || HasInPlaceLayer)
        Result.refute(Written, I.At);
      else
        Result.doubt("the view or its base may be written in place", I.At);
    }
  return Result;
}

/// A copy takes on the mode that it is made in, where a view has its base's.
static Proof proveSameMode(const Context &C, StepId Taken,
                           const Aliases &Shared) {
  if (C.Grad.modeAt(Taken) == Mode::On)
    return {};
  const StepId Switch = C.findAfter(
      Taken,
      [&](StepId S) {
        const Opcode Kind = C.E.instruction(S).Kind;
        return (Kind == Opcode::SetMode || Kind == Opcode::EnterGuard) &&
               C.E.liftTo(Taken, C.E[S].Frame);
      },
      [&](StepId S) {
        return any_of(C.G.definedBy(S), [&](ValueId V) {
          return Shared.sources().contains(V) && C.Bytes.allocates(V);
        });
      },
      Direction::Backward);
  return unless(C, Switch,
                "the copy would be made in another grad mode than its base");
}

Proof proveClone(const Context &C, ValueId View) {
  const Aliases Shared(C, View);
  Proof Result = proveNeverWritten(C, C.G[View].Step, Shared);
  Result.add(proveSameMode(C, C.G[View].Step, Shared));
  for (const ValueId V : Shared.sources())
    if (C.G[V].Operands.empty() && !C.Bytes.allocates(V))
      Result.doubt("code that was not analysed may write to the base",
                   C.locationOf(V));

  for (const ValueId V : viewsOf(C, View))
    for (const StepId Reader : C.G[V].Readers) {
      const Instruction &I = C.E.instruction(Reader);
      if (I.Kind == Opcode::Compute && I.Accesses == Access::Layout)
        Result.refute("the storage around the view is read", I.At);
      else if (I.may(Access::Layout))
        Result.doubt("the view's strides or its storage may be read", I.At);
      else if (I.may(Access::GradFlag))
        Result.doubt("the program may read whether it requires a gradient",
                     I.At);
    }
  Result.add(unless(C, Shared.findAccess(Access::Identity),
                    "the program may notice that the storage is not shared"));

  for (const ValueId Loan : Shared.loans())
    if (C.G.instruction(Loan).computes(Origin::Borrow))
      Result.doubt("a pointer may go from the view into the rest",
                   C.locationOf(Loan));
    else
      Result.addAsDoubt(proveLenderOutlasts(C, Loan));
  constexpr StringLiteral Unseen =
      "code that was not analysed may write to the view or its base";
  for (const ValueId V : Shared.all()) {
    const Cell &Home = C.M[C.G[V].Cell];
    if (Home.Escaped && Home.Kind != Cell::Temporary)
      Result.doubt(Unseen, C.locationOf(V));
    if (Home.From == Gradient)
      Result.doubt("backward() may add to the base", C.locationOf(V));
  }
  const StepId Escape = Shared.findReader(
      [&](StepId S) { return C.E.instruction(S).isEscape() || C.E[S].Opaque; });
  Result.add(unless(C, Escape, Unseen));
  Result.add(proveOneStream(C));
  return Result;
}

} // namespace tensorlife
