//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds containers that are filled on every path and read on one.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/ContainerLiveness.h"
#include "checks/Checks.h"
#include "checks/Tracing.h"
#include "support/Identifiers.h"

using namespace llvm;

namespace tensorlife {

/// The statement around \p S, in \p Frame, that stands right under \p Parent.
static StatementId statementUnder(const Context &Ctx, StepId S, FrameId Frame,
                                  StatementId Parent) {
  const Function &F = *Ctx.Flow.Frames[Frame].F;
  const StepId Here = Ctx.Flow.liftTo(S, Frame);
  StatementId Of = Here ? Ctx.Flow.instruction(Here).Of : StatementId();
  while (Of && F.Statements[Of].Parent != Parent)
    Of = F.Statements[Of].Parent;
  return Of;
}

/// The branch after \p Loop that has all of \p Reads in one of its arms.
static const Statement *branchWith(const Context &Ctx, ArrayRef<StepId> Reads,
                                   FrameId Frame, const Statement &Loop) {
  const Function &F = *Ctx.Flow.Frames[Frame].F;
  const StatementId Branch = statementUnder(Ctx, Reads[0], Frame, Loop.Parent);
  if (!Branch || F.Statements[Branch].Kind != Statement::Branch ||
      !(Loop.Text.Begin < F.Statements[Branch].Text.Begin))
    return nullptr;
  SmallVector<Location> Arms;
  for (const StepId Read : Reads) {
    const StatementId Within = statementUnder(Ctx, Read, Frame, Branch);
    if (!Within)
      return nullptr;
    Arms.push_back(F.Statements[Within].Block.Begin);
  }
  return all_equal(Arms) ? &F.Statements[Branch] : nullptr;
}

/// Whether the condition could as well be tested before the loop. The facts say
/// nothing of plain data, so no code on the way may name what it tests.
static bool isKnownBefore(const Program &P, const Function &F,
                          const Statement &Branch, const Statement &Loop) {
  bool IsNamed = Branch.Tested.empty();
  forEachWord(P.text({Loop.Text.Begin, Branch.Text.Begin.Offset}),
              [&](StringRef Word) { IsNamed |= F.tests(Branch, Word); });
  return !IsNamed;
}

/// None if the loop reads the container itself, or if whoever releases it by
/// hand has weighed what it costs.
static SmallVector<StepId> readsAfter(const Context &Ctx, const Fill &F) {
  const ContainerLiveness H(Ctx, F.Container);
  SmallVector<StepId> Reads;
  for (const StepId S : H.relevantSteps()) {
    if (Ctx.precedes(F.Store, S) && H.isRelease(S) && Ctx.locationOf(S))
      return {};
    // An entry that is still being built does not count.
    if (Ctx.statementOf(S) != Ctx.statementOf(F.Store) && H.isUse(S) &&
        (Ctx.precedes(F.Store, S) ||
         is_contained(Ctx.mentions(S).Read, F.Container)))
      Reads.push_back(S);
  }
  return Reads;
}

/// Whether the loop keeps the same tensors elsewhere too.
static bool fillsAnother(const Context &Ctx, const Fill &F) {
  return any_of(Ctx.Bytes.aliases(F.Owners), [&](ValueId V) {
    const CellId Other = Ctx.Mem.containerOf(Ctx.Values[V].Cell);
    return Other && Other != F.Container && Ctx.isMadeIn(V, F.Loop) &&
           Ctx.Mem[Other].Kind != Cell::Temporary &&
           Ctx.Mem.outlives(Other, F.Loop);
  });
}

static void examine(const Context &Ctx, const Fill &F, Findings &Found) {
  const Cell &Container = Ctx.Mem[F.Container];
  if (!F.Grows || Container.Kind != Cell::Named || Container.Parent ||
      Container.Escaped || Ctx.isOverLayers(F.Loop))
    return;
  StepId Start;
  for (const RegionId Loop : Ctx.Flow.loopsAround(F.Store))
    if (const Region &R = Ctx.Flow.Regions[Loop];
        R.Frame == Container.Frame && Ctx.Mem.outlives(F.Container, Loop))
      Start = Ctx.boundaryAt(R.Frame, R.S->At);
  if (!Start)
    return;

  const SmallVector<StepId> Reads = readsAfter(Ctx, F);
  if (Reads.empty() || fillsAnother(Ctx, F))
    return;
  // A guard's block may end between the loop and the branch.
  const Function &In = Ctx.Flow.function(Start);
  const Statement *Loop = Ctx.statementOf(Start), *Branch = nullptr;
  while (!(Branch = branchWith(Ctx, Reads, Container.Frame, *Loop)) &&
         Loop->Parent)
    Loop = &In.Statements[Loop->Parent];
  if (!Branch || !isKnownBefore(Ctx.Flow.P, In, *Branch, *Loop))
    return;

  Finding &Result = Found.emplace_back();
  Result.At = Ctx.locationOf(Ctx.Flow.liftTo(F.Store, Container.Frame));
  Result.Stores = {Result.At};
  Result.Message = quoted(Ctx.Mem.nameOf(F.Container), "the container") +
                   " keeps the device tensors of every iteration, but they are "
                   "read only under a condition that the loop does not test";
  for (const ValueId Owner : F.Owners)
    Result.Allocations.push_back(Ctx.locationOf(Owner));
  Result.Cure = Remedy::DropEntry;
  traceLoop(Result, Ctx, F.Owners[0], F.Store);
  Result.note(Result.Allocations[0], "the tensors are allocated here");
  Result.note(Branch->Text.Begin,
              "store them only if they will be read in this branch");
}

void findOneSidedReads(const Contexts &All, Findings &Found, Silences &Silent) {
  for (const Context &Ctx : All.suspects())
    for (const Fill &F : findFills(Ctx, Silent))
      examine(Ctx, F, Found);
}

} // namespace tensorlife
