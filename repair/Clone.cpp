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

#include "analysis/calls/Exceptions.h"
#include "repair/Conditions.h"

using namespace llvm;

namespace tensorlife {

/// Whether \p Write comes before the view is taken, and comes again only after
/// what most likely is a new base.
static bool preparesNextBase(const Context &Ctx, StepId Taken, StepId Write,
                             const Aliases &Shared) {
  return Ctx.precedes(Write, Taken) &&
         !Ctx.findAfter(
             Taken, [&](StepId S) { return S == Write; },
             [&](StepId S) {
               return any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
                 return Shared.sources().contains(V) && Ctx.Bytes.allocates(V);
               });
             });
}

static Proof proveNeverWritten(const Context &Ctx, StepId Taken,
                               const Aliases &Shared) {
  constexpr StringLiteral Written = "the view or its base is written later";
  const bool HasInPlaceLayer = !Ctx.stepsUsing(UseKind::InPlaceLayer).empty();
  Proof Result;
  for (const ValueId V : Shared.all())
    for (const StepId Reader : Ctx.Values[V].Readers) {
      const Instruction &I = Ctx.Flow.instruction(Reader);
      const bool Writes =
          I.Kind == Opcode::Mutate &&
          is_contained(Ctx.Values[Ctx.Values.definedBy(Reader)[0]].Operands[0],
                       V);
      if (!(Writes || I.may(Access::Write)) ||
          !meetsSameTensor(Ctx, Taken, Reader, V))
        continue;
      if ((Writes || HasInPlaceLayer) &&
          !preparesNextBase(Ctx, Taken, Reader, Shared))
        Result.refute(Written, I.At);
      else
        Result.doubt("the view or its base may be written in place", I.At);
    }
  return Result;
}

/// A copy takes on the mode that it is made in, where a view has its base's.
static Proof proveSameMode(const Context &Ctx, StepId Taken,
                           const Aliases &Shared) {
  if (Ctx.Grad.modeAt(Taken) == Mode::On)
    return {};
  const StepId Switch = Ctx.findAfter(
      Taken,
      [&](StepId S) {
        const Opcode Kind = Ctx.Flow.instruction(S).Kind;
        return (Kind == Opcode::SetMode || Kind == Opcode::EnterGuard) &&
               Ctx.Flow.liftTo(Taken, Ctx.Flow[S].Frame);
      },
      [&](StepId S) {
        return any_of(Ctx.Values.definedBy(S), [&](ValueId V) {
          return Shared.sources().contains(V) && Ctx.Bytes.allocates(V);
        });
      },
      Direction::Backward);
  return unless(Ctx, Switch,
                "the copy would be made in another grad mode than its base");
}

Proof proveClone(const Context &Ctx, ValueId View) {
  const Aliases Shared(Ctx, View);
  Proof Result = proveNeverWritten(Ctx, Ctx.Values[View].Step, Shared);
  Result.add(proveSameMode(Ctx, Ctx.Values[View].Step, Shared));
  for (const ValueId V : Shared.sources())
    if (Ctx.Values[V].Operands.empty() && !Ctx.Bytes.allocates(V))
      Result.doubt("code that was not analysed may write to the base",
                   Ctx.locationOf(V));
    else if (Ctx.Values.instruction(V).Accesses == Access::Layout)
      Result.doubt("a copy would not have the strides that are chosen here",
                   Ctx.locationOf(V));

  for (const ValueId V : viewsOf(Ctx, View))
    for (const StepId Reader : Ctx.Values[V].Readers) {
      const Instruction &I = Ctx.Flow.instruction(Reader);
      if (I.Kind == Opcode::Compute && I.Accesses == Access::Layout)
        Result.refute("the storage around the view is read", I.At);
      else if (I.may(Access::Layout))
        Result.doubt("the view's strides or its storage may be read", I.At);
      else if (I.Op.Alias == Aliasing::View && handlerOf(Ctx, Reader))
        Result.doubt(
            "a handler may catch an error that the view's strides cause", I.At);
      else if (I.Op.Alias == Aliasing::MayAlias &&
               I.Op.Shape == ResultShape::Other)
        Result.doubt("a copy may be reshaped into another layout", I.At);
      else if (I.may(Access::GradFlag))
        Result.doubt("the program may read whether it requires a gradient",
                     I.At);
    }
  Result.add(unless(Ctx, Shared.findAccess(Access::Identity),
                    "the program may notice that the storage is not shared"));

  for (const ValueId Loan : Shared.loans())
    if (Ctx.Values.instruction(Loan).computes(Origin::Borrow))
      Result.doubt("a pointer may go from the view into the rest",
                   Ctx.locationOf(Loan));
    else
      Result.addAsDoubt(proveLenderOutlasts(Ctx, Loan));
  constexpr StringLiteral Unseen =
      "code that was not analysed may write to the view or its base";
  for (const ValueId V : Shared.all()) {
    const Cell &Home = Ctx.Mem[Ctx.Values[V].Cell];
    if ((Home.Escaped || Home.GlimpsedAt) && Home.Kind != Cell::Temporary)
      Result.doubt(Unseen, Ctx.locationOf(V));
    if (Home.From == Gradient)
      Result.doubt("backward() may add to the base", Ctx.locationOf(V));
  }
  const StepId Escape =
      Shared.findReader([&](StepId S) { return Ctx.Flow.letsEscape(S); });
  Result.add(unless(Ctx, Escape, Unseen));
  Result.add(proveOneStream(Ctx));
  return Result;
}

} // namespace tensorlife
