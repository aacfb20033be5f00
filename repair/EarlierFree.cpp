//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The conditions on what reaches memory without holding it: streams, loans
/// and kept references.
///
//===----------------------------------------------------------------------===//

#include "repair/Conditions.h"

using namespace llvm;

namespace tensorlife {

Proof proveOneStream(const Context &Ctx) {
  Proof Result;
  for (const StepId S : Ctx.stepsUsing(UseKind::Capture))
    Result.doubt("a CUDA graph may read the memory", Ctx.locationOf(S));
  for (const StepId S : Ctx.stepsUsing(UseKind::SideStream))
    Result.doubt("another stream may read the memory", Ctx.locationOf(S));
  return Result;
}

/// Whether one of \p Handles holds the very tensor that the loan in \p Cell was
/// taken from, when \p Reader reads that loan.
static bool isBacked(const Context &Ctx, StepId Reader, CellId Cell,
                     ArrayRef<ValueId> Handles) {
  return any_of(Handles, [&](ValueId Handle) {
    const Value &H = Ctx.Values[Handle];
    // A loan that lasts into the next iteration meets the next tensor there.
    return Ctx.Values.isHeldBefore(Reader, Handle) &&
           (!H.Step || !Ctx.Mem[H.Cell].Singular ||
            none_of(Ctx.Flow.loopsAround(H.Step), [&](RegionId Loop) {
              return Ctx.Mem[Cell].Kind != Cell::Temporary &&
                     Ctx.Mem.outlives(Cell, Loop);
            }));
  });
}

Proof proveLenderOutlasts(const Context &Ctx, ValueId Loan) {
  const Aliases Lent(Ctx, Loan);
  // Parameters and other people's tensors do not go any earlier.
  if (none_of(Lent.sources(),
              [&](ValueId V) { return Ctx.Bytes.allocates(V); }))
    return {};
  constexpr StringLiteral Dangles = "a pointer into a tensor would outlive it";
  Proof Result = unless(Ctx, findLossOf(Ctx, Loan),
                        "a pointer into a tensor is not followed to its end");

  const ValueSet Borrowers = viewsOf(Ctx, Loan);
  auto Owns = [&](ValueId V) {
    return !Borrowers.contains(V) && !Ctx.Bytes.isBorrowed(V);
  };
  const ValueList Handles(make_filter_range(Lent.all(), Owns));
  const ValueList Lenders(make_filter_range(
      Ctx.Values.upstream(Loan,
                          [&](ValueId V) {
                            return Ctx.Bytes.sharesStorage(V) &&
                                   (!Owns(V) ||
                                    Ctx.Mem[Ctx.Values[V].Cell].Kind ==
                                        Cell::Temporary);
                          }),
      Owns));
  const StepId Taken = Ctx.Values[Loan].Step;
  for (const ValueId V : Borrowers)
    for (const StepId Reader : Ctx.Values[V].Readers) {
      const Instruction &I = Ctx.Flow.instruction(Reader);
      if (I.isUse(UseKind::InFlight) || I.isUse(UseKind::Pass))
        Result.doubt("work in flight may read a tensor that would be freed",
                     I.At);
      // A temporary lasts until the end of its statement.
      const StepId Here = Ctx.Flow.liftTo(Reader, Ctx.Flow[Taken].Frame);
      if (Here && Ctx.statementOf(Here) == Ctx.statementOf(Taken))
        continue;
      if (I.Kind == Opcode::Copy ||
          isBacked(Ctx, Reader, Ctx.Values[V].Cell, Lenders))
        continue;
      if (!Ctx.Bytes.isBorrowed(V) ||
          isBacked(Ctx, Reader, Ctx.Values[V].Cell, Handles))
        Result.doubt(Dangles, I.At);
      else
        Result.refute(Dangles, I.At);
    }
  return Result;
}

MapVector<ValueId, Proof> findGraphsBehindLoans(const Context &Ctx) {
  MapVector<ValueId, Proof> Found;
  for (const ValueId Loan : Ctx.Bytes.loans()) {
    const Proof Outlasts = proveLenderOutlasts(Ctx, Loan);
    if (Outlasts.holds())
      continue;
    // A node of the graph saves its operands.
    const Aliases Lent(Ctx, Loan);
    for (const ValueId V : Lent.all())
      for (const ValueId User : Ctx.Values[V].Users)
        if (!Ctx.Values.sharesGraph(User) && Ctx.Grad.passesGradient(User) &&
            !Ctx.Bytes.isBorrowed(V))
          Found[User].add(Outlasts);
  }
  return Found;
}

bool isKeptByCallee(const Context &Ctx, ArrayRef<ValueId> Passed) {
  auto StandsIn = [&](ValueId V) { return Ctx.Values.instruction(V).StandsIn; };
  DenseSet<CellId> Arguments;
  for (const ValueId V : Ctx.Values.downstream(Passed, StandsIn))
    if (StandsIn(V))
      Arguments.insert(Ctx.Values[V].Cell);
  if (Arguments.empty())
    return false;
  for (const CellId Pointer : Ctx.Mem.ids()) {
    const Cell &P = Ctx.Mem[Pointer];
    if (P.Kind == Cell::Temporary)
      continue;
    for (const CellId Target : P.Targets)
      // The callee's own variables end with the call.
      if (Arguments.contains(Target) &&
          (P.Kind != Cell::Named ||
           !Ctx.Flow.liftTo(Ctx.Flow.Frames[P.Frame].Caller,
                            Ctx.Mem[Target].Frame)))
        return true;
  }
  return false;
}

bool isKeptByCallee(const Context &Ctx, CellId Container) {
  ValueList Entries;
  for (const CellId Part : Ctx.Mem.owned(Container))
    append_range(Entries, Ctx.Values.storedIn(Part));
  return isKeptByCallee(Ctx, Entries);
}

} // namespace tensorlife
