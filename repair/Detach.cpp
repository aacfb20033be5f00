//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The conditions for storing a detached handle in the place of a tensor's own.
///
//===----------------------------------------------------------------------===//

#include "repair/Conditions.h"
#include "repair/Speller.h"

using namespace llvm;

namespace tensorlife {

/// detach() makes a second handle, which misses a change to the first one's
/// shape, and any change if the tensor is sparse. Calls such as contiguous()
/// may return that very handle.
static Proof proveHandlesAgree(const Context &Ctx, ValueId Copy) {
  const Aliases Handles(Ctx, Copy);
  auto IsTensor = [&](ValueId V) { return !Ctx.Values.instruction(V).lends(); };
  Proof Result;
  for (const ValueId V : make_filter_range(Handles.all(), IsTensor))
    for (const StepId Reader : Ctx.Values[V].Readers) {
      const Instruction &I = Ctx.Flow.instruction(Reader);
      if (I.may(Access::Identity))
        Result.doubt("the program may notice that it is another tensor", I.At);
      if (I.computes(Origin::Loan))
        for (const ValueId Loan : Ctx.Values.definedBy(Reader))
          Result.addAsDoubt(proveLenderOutlasts(Ctx, Loan));
      if (Ctx.Flow.letsEscape(Reader) && !Ctx.isInDriver(Reader))
        Result.doubt(
            "code that was not analysed may replace the original's data",
            Ctx.Flow, Reader);
      if (I.Kind == Opcode::Mutate &&
          is_contained(Ctx.Values[Ctx.Values.definedBy(Reader)[0]].Operands[0],
                       V) &&
          meetsSameTensor(Ctx, Ctx.Values[Copy].Step, Reader, V))
        Result.doubt("the tensor is later changed in place", I.At);
    }
  return Result;
}

/// A change through the copy goes into the graph of the original.
static Proof proveNoChangeIsRecorded(const Context &Ctx, ValueId Copy) {
  Proof Result;
  for (const ValueId Change : Ctx.Values[Copy].Changes)
    if (Ctx.Grad.isNeeded(Change) &&
        Ctx.Grad.modeAt(Ctx.Values[Change].Step) != Mode::Off)
      Result.doubt("a gradient depends on a change to the copy",
                   Ctx.locationOf(Change));
  return Result;
}

/// detach() leaves its original defined, where std::move() has emptied it.
static Proof proveMoveIsUnseen(const Context &Ctx, StepId Move) {
  Proof Result;
  for (const CellId Source : Ctx.mentions(Move).Read) {
    if (Ctx.Mem[Source].Escaped && Ctx.Mem[Source].Kind != Cell::Temporary)
      Result.doubt("code that was not analysed may read the moved tensor");
    auto Covers = [&](CellId Whole) { return Ctx.Mem.isPartOf(Source, Whole); };
    const StepId Read = Ctx.findAfter(
        Move,
        [&](StepId S) {
          return Ctx.Flow.instruction(S).Kind != Opcode::Bind &&
                 any_of(Ctx.mentions(S).Read, Covers);
        },
        [&](StepId S) {
          return Ctx.Mem[Source].Singular &&
                 any_of(Ctx.mentions(S).Written, Covers);
        });
    Result.add(unless(Ctx, Read, "the original is read after the move"));
  }
  return Result;
}

static Proof proveGraphHoldsNothing(const Context &Ctx, ValueId Copy) {
  Proof Result;
  for (const auto &[Node, Outlasts] : findGraphsBehindLoans(Ctx))
    if (Ctx.Values
            .downstream(Node,
                        [&](ValueId V) { return Ctx.Grad.passesGradient(V); })
            .contains(Copy))
      Result.add(Outlasts);
  for (const StepId Hook : Ctx.stepsUsing(UseKind::Attach))
    if (Ctx.Values
            .downstream(
                Aliases(Ctx, Ctx.Values.readBy(Hook)).sources().getArrayRef(),
                [&](ValueId V) { return Ctx.Grad.passesGradient(V); })
            .contains(Copy))
      Result.doubt("its graph keeps a hook, with all that the hook owns",
                   Ctx.locationOf(Hook));
  return Result;
}

/// Whether the step of \p V gives a defined tensor, whatever its operands hold.
static bool makesTensor(const Context &Ctx, ValueId V) {
  const Instruction &I = Ctx.Values.instruction(V);
  // Of several results, all but the first may be optional.
  const Selector Part = Ctx.Mem[Ctx.Values[V].Cell].From;
  return (I.computes(Origin::Operator) || I.computes(Origin::Model) ||
          I.computes(Origin::Borrow)) &&
         I.Accesses != Access::Any &&
         (!Part || Part == MapKey || Part == Element ||
          !Ctx.Flow.P.spelling(Part).empty());
}

/// Whether some path to \p Read moves the value out of \p Source.
static bool mayBeMovedFrom(const Context &Ctx, StepId Read, CellId Source) {
  auto Covers = [&](CellId Whole) { return Ctx.Mem.isPartOf(Source, Whole); };
  return Ctx.Mem[Source].Kind != Cell::Temporary &&
         Ctx.findAfter(
             Read,
             [&](StepId S) {
               return Ctx.Flow.instruction(S).Moves &&
                      any_of(Ctx.mentions(S).Read, Covers);
             },
             [&](StepId S) {
               return Ctx.Mem[Source].Singular &&
                      any_of(Ctx.mentions(S).Written, Covers);
             },
             Direction::Backward);
}

static bool isDefined(const Context &Ctx, ValueId Copy) {
  // An operator would have thrown at an undefined operand already.
  const ArrayRef<StepId> Readers = Ctx.Values[Copy].Readers;
  if (Readers.size() == 1 &&
      Ctx.Mem[Ctx.Values[Copy].Cell].Kind == Cell::Temporary &&
      Ctx.Flow.instruction(Readers[0]).Kind == Opcode::Mutate)
    return true;
  auto IsCopy = [&](ValueId V) { return Ctx.Values.isCopy(V); };
  // A box, and a layer that does nothing, hand on an undefined tensor too.
  auto HandsOn = [&](ValueId V) {
    const Instruction &I = Ctx.Values.instruction(V);
    return IsCopy(V) || (!I.lends() && I.Op.Alias != Aliasing::Copy) ||
           (I.may(Access::Write) && I.Subject && Ctx.Grad.freezesAnyModel());
  };
  return all_of(Ctx.Values.upstream(Copy, HandsOn), [&](ValueId V) {
    if (!IsCopy(V))
      return makesTensor(Ctx, V);
    // A container may have entries that nothing has set.
    const ValueList &Sources = Ctx.Values[V].Operands[0];
    return !Sources.empty() && none_of(Sources, [&](ValueId Source) {
      const CellId From = Ctx.Values[Source].Cell;
      return (Ctx.Mem.containerOf(From) && IsCopy(Source)) ||
             mayBeMovedFrom(Ctx, Ctx.Values[V].Step, From);
    });
  });
}

Proof proveDetach(const Context &Ctx, ValueId Copy) {
  const StepId S = Ctx.Values[Copy].Step;
  Proof Result;
  if (!isDefined(Ctx, Copy))
    Result.doubt(Speller::of(Ctx.Flow.P).detachHazard());
  Result.add(proveGraphHoldsNothing(Ctx, Copy));
  Result.add(proveNoChangeIsRecorded(Ctx, Copy));
  Result.add(proveHandlesAgree(Ctx, Copy));
  for (const ValueId V : viewsOf(Ctx, Copy))
    Result.add(unless(Ctx, Ctx.Mem[Ctx.Values[V].Cell].GlimpsedAt,
                      "code that was not analysed may read the stored copy"));
  if (Ctx.Grad.isFlagRead(Copy))
    Result.doubt("the program saves or reads whether it requires a gradient");
  if (Ctx.Flow.instruction(S).Moves)
    Result.add(proveMoveIsUnseen(Ctx, S));
  if (Ctx.Flow.instruction(S).StandsIn && isKeptByCallee(Ctx, Copy))
    Result.doubt("the callee keeps the address of its argument");
  Result.add(proveOneStream(Ctx));
  return Result;
}

} // namespace tensorlife
