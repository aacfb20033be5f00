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

Proof proveOneStream(const Context &C) {
  Proof Result;
  for (const StepId S : C.stepsUsing(UseKind::Capture))
    Result.doubt("a CUDA graph may read the memory", C.locationOf(S));
  for (const StepId S : C.stepsUsing(UseKind::SideStream))
    Result.doubt("another stream may read the memory", C.locationOf(S));
  return Result;
}

/// Whether one of \p Handles holds the very tensor that the loan in \p Cell was
/// taken from, when \p Reader reads that loan.
static bool isBacked(const Context &C, StepId Reader, CellId Cell,
                     ArrayRef<ValueId> Handles) {
  return any_of(Handles, [&](ValueId Handle) {
    const Value &H = C.G[Handle];
    // A loan that lasts into the next iteration meets the next tensor there.
    return C.G.isHeldBefore(Reader, Handle) &&
           (!H.Step || !C.M[H.Cell].Singular ||
            none_of(C.E.loopsAround(H.Step), [&](RegionId Loop) {
              return C.M[Cell].Kind != Cell::Temporary &&
                     C.M.outlives(Cell, Loop);
            }));
  });
}

Proof proveLenderOutlasts(const Context &C, ValueId Loan) {
  const Aliases Lent(C, Loan);
  // Parameters and other people's tensors do not go any earlier.
  if (none_of(Lent.sources(), [&](ValueId V) { return C.Bytes.allocates(V); }))
    return {};
  constexpr StringLiteral Dangles = "a pointer into a tensor would outlive it";
  Proof Result = unless(C, findLossOf(C, Loan),
                        "a pointer into a tensor is not followed to its end");

  const ValueSet Borrowers = viewsOf(C, Loan);
  auto Owns = [&](ValueId V) {
    return !Borrowers.contains(V) && !C.Bytes.isBorrowed(V);
  };
  const Values Handles(make_filter_range(Lent.all(), Owns));
  const Values Lenders(make_filter_range(
      C.G.upstream(Loan,
                   [&](ValueId V) {
                     return C.Bytes.sharesStorage(V) &&
                            (!Owns(V) ||
                             C.M[C.G[V].Cell].Kind == Cell::Temporary);
                   }),
      Owns));
  const StepId Taken = C.G[Loan].Step;
  for (const ValueId V : Borrowers)
    for (const StepId Reader : C.G[V].Readers) {
      const Instruction &I = C.E.instruction(Reader);
      if (I.isUse(UseKind::InFlight) || I.isUse(UseKind::Pass))
        Result.doubt("work in flight may read a tensor that would be freed",
                     I.At);
      // A temporary lasts until the end of its statement.
      const StepId Here = C.E.liftTo(Reader, C.E[Taken].Frame);
      if (Here && C.statementOf(Here) == C.statementOf(Taken))
        continue;
      if (I.Kind == Opcode::Copy || isBacked(C, Reader, C.G[V].Cell, Lenders))
        continue;
      if (!C.Bytes.isBorrowed(V) || isBacked(C, Reader, C.G[V].Cell, Handles))
        Result.doubt(Dangles, I.At);
      else
        Result.refute(Dangles, I.At);
    }
  return Result;
}

MapVector<ValueId, Proof> findGraphsBehindLoans(const Context &C) {
  MapVector<ValueId, Proof> Found;
  for (const ValueId Loan : C.G.ids()) {
    if (!C.G.instruction(Loan).lends())
      continue;
    const Proof Outlasts = proveLenderOutlasts(C, Loan);
    if (Outlasts.holds())
      continue;
    // A node of the graph saves its operands.
    const Aliases Lent(C, Loan);
    for (const ValueId V : Lent.all())
      for (const ValueId User : C.G[V].Users)
        if (!C.G.sharesGraph(User) && C.Grad.passesGradient(User) &&
            !C.Bytes.isBorrowed(V))
          Found[User].add(Outlasts);
  }
  return Found;
}

bool isKeptByCallee(const Context &C, ArrayRef<ValueId> Passed) {
  auto StandsIn = [&](ValueId V) { return C.G.instruction(V).StandsIn; };
  DenseSet<CellId> Arguments;
  for (const ValueId V : C.G.downstream(Passed, StandsIn))
    if (StandsIn(V))
      Arguments.insert(C.G[V].Cell);
  if (Arguments.empty())
    return false;
  for (const CellId Pointer : C.M.ids()) {
    const Cell &P = C.M[Pointer];
    if (P.Kind == Cell::Temporary)
      continue;
    for (const CellId Target : P.Targets)
      // The callee's own variables end with the call.
      if (Arguments.contains(Target) &&
          (P.Kind != Cell::Named ||
           !C.E.liftTo(C.E.Frames[P.Frame].Caller, C.M[Target].Frame)))
        return true;
  }
  return false;
}

bool isKeptByCallee(const Context &C, CellId Container) {
  Values Entries;
  for (const CellId Part : C.M.owned(Container))
    append_range(Entries, C.G.storedIn(Part));
  return isKeptByCallee(C, Entries);
}

} // namespace tensorlife
