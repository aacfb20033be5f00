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

using namespace llvm;

namespace tensorlife {

/// detach() makes a second handle, which misses a change to the first one's
/// shape, and any change if the tensor is sparse.
static Proof proveHandlesAgree(const Context &C, ValueId Copy) {
  auto IsCopy = [&](ValueId V) { return C.G.isCopy(V); };
  const ValueSet Originals = C.G.upstream(Copy, IsCopy);
  Proof Result;
  for (const ValueId V : C.G.downstream(Originals.getArrayRef(), IsCopy))
    for (const StepId Reader : C.G[V].Readers) {
      const Instruction &I = C.E.instruction(Reader);
      if (I.may(Access::Identity))
        Result.doubt("the program may notice that it is another tensor", I.At);
      if (I.computes(Origin::Loan))
        for (const ValueId Loan : C.G.definedBy(Reader))
          Result.addAsDoubt(proveLenderOutlasts(C, Loan));
      if (I.Kind == Opcode::Mutate &&
          is_contained(C.G[C.G.definedBy(Reader)[0]].Operands[0], V) &&
          meetsSameTensor(C, C.G[Copy].Step, Reader, V))
        Result.doubt("the tensor is later changed in place", I.At);
    }
  return Result;
}

/// A change through the copy goes into the graph of the original.
static Proof proveNoChangeIsRecorded(const Context &C, ValueId Copy) {
  Proof Result;
  for (const ValueId Change : C.G[Copy].Changes)
    if (C.Grad.isNeeded(Change) && C.Grad.modeAt(C.G[Change].Step) != Mode::Off)
      Result.doubt("a gradient depends on a change to the copy",
                   C.locationOf(Change));
  return Result;
}

/// detach() leaves its original defined, where std::move() has emptied it.
static Proof proveMoveIsUnseen(const Context &C, StepId Move) {
  Proof Result;
  for (const CellId Source : C.mentions(Move).Read) {
    if (C.M[Source].Escaped && C.M[Source].Kind != Cell::Temporary)
      Result.doubt("code that was not analysed may read the moved tensor");
    auto Covers = [&](CellId Whole) { return C.M.isPartOf(Source, Whole); };
    const StepId Read = C.findAfter(
        Move,
        [&](StepId S) {
          return C.E.instruction(S).Kind != Opcode::Bind &&
                 any_of(C.mentions(S).Read, Covers);
        },
        [&](StepId S) {
          return C.M[Source].Singular && any_of(C.mentions(S).Written, Covers);
        });
    Result.add(unless(C, Read, "the original is read after the move"));
  }
  return Result;
}

static Proof proveGraphHoldsNothing(const Context &C, ValueId Copy) {
  Proof Result;
  for (const auto &[Node, Outlasts] : findGraphsBehindLoans(C))
    if (C.G.downstream(Node,
                       [&](ValueId V) { return C.Grad.passesGradient(V); })
            .contains(Copy))
      Result.add(Outlasts);
  return Result;
}

/// Whether the step of \p V gives a defined tensor, whatever its operands hold.
static bool makesTensor(const Context &C, ValueId V) {
  const Instruction &I = C.G.instruction(V);
  // Of several results, all but the first may be optional.
  const Selector Part = C.M[C.G[V].Cell].From;
  return (I.computes(Origin::Operator) || I.computes(Origin::Model) ||
          I.computes(Origin::Borrow)) &&
         I.Accesses != Access::Any &&
         (!Part || Part == MapKey || Part == Element ||
          !C.E.P.spelling(Part).empty());
}

/// Whether some path to \p Read moves the value out of \p Source.
static bool mayBeMovedFrom(const Context &C, StepId Read, CellId Source) {
  auto Covers = [&](CellId Whole) { return C.M.isPartOf(Source, Whole); };
  return C.M[Source].Kind != Cell::Temporary &&
         C.findAfter(
             Read,
             [&](StepId S) {
               return C.E.instruction(S).Moves &&
                      any_of(C.mentions(S).Read, Covers);
             },
             [&](StepId S) {
               return C.M[Source].Singular &&
                      any_of(C.mentions(S).Written, Covers);
             },
             Direction::Backward);
}

static bool isDefined(const Context &C, ValueId Copy) {
  // An operator would have thrown at an undefined operand already.
  const ArrayRef<StepId> Readers = C.G[Copy].Readers;
  if (Readers.size() == 1 && C.M[C.G[Copy].Cell].Kind == Cell::Temporary &&
      C.E.instruction(Readers[0]).Kind == Opcode::Mutate)
    return true;
  auto IsCopy = [&](ValueId V) { return C.G.isCopy(V); };
  // A box, and a layer that does nothing, hand on an undefined tensor too.
  auto HandsOn = [&](ValueId V) {
    const Instruction &I = C.G.instruction(V);
    return IsCopy(V) || (!I.lends() && I.Op.Alias != Aliasing::Copy) ||
           (I.may(Access::Write) && I.Subject && C.Grad.freezesAnyModel());
  };
  return all_of(C.G.upstream(Copy, HandsOn), [&](ValueId V) {
    if (!IsCopy(V))
      return makesTensor(C, V);
    // A container may have entries that nothing has set.
    const Values &Sources = C.G[V].Operands[0];
    return !Sources.empty() && none_of(Sources, [&](ValueId Source) {
      const CellId From = C.G[Source].Cell;
      return (C.M.containerOf(From) && IsCopy(Source)) ||
             mayBeMovedFrom(C, C.G[V].Step, From);
    });
  });
}

Proof proveDetach(const Context &C, ValueId Copy) {
  const StepId S = C.G[Copy].Step;
  Proof Result;
  if (!isDefined(C, Copy))
    Result.doubt("detach() throws on an undefined tensor");
  Result.add(proveHandlesAgree(C, Copy));
  Result.add(proveNoChangeIsRecorded(C, Copy));
  if (C.Grad.isFlagRead(Copy))
    Result.doubt("the program saves or reads whether it requires a gradient");
  if (C.E.instruction(S).Moves)
    Result.add(proveMoveIsUnseen(C, S));
  if (C.E.instruction(S).StandsIn && isKeptByCallee(C, Copy))
    Result.doubt("the callee keeps the address of its argument");
  Result.add(proveGraphHoldsNothing(C, Copy));
  Result.add(proveOneStream(C));
  return Result;
}

} // namespace tensorlife
