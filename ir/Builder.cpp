//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Appends instructions and blocks to a function.
///
//===----------------------------------------------------------------------===//

#include "ir/Builder.h"

using namespace llvm;

namespace tensorlife {

Builder::Builder(Function &F) : F(F), In(F.Scopes.add({})) {
  newBlock();
  newBlock();
  F.Result = variable(Storage::Result).Root;
}

Place Builder::variable(Storage Kind, StringRef Name) {
  return {F.Variables.add({Kind, Name.str(), In, {}, {}}), {}};
}

bool Builder::isTemporary(const Place &P) const {
  return F.Variables[P.Root].Kind == Storage::Temporary &&
         !is_contained(P.Path, Pointee);
}

void Builder::link(BlockId From, BlockId To) {
  if (!is_contained(F.Blocks[From].Successors, To))
    F.Blocks[From].Successors.push_back(To);
}

BlockId Builder::fallThrough() {
  const BlockId Next = newBlock();
  link(Current, Next);
  return Current = Next;
}

void Builder::loop(Scope::KindType Kind, function_ref<void()> Body) {
  const ScopeId Outer = In;
  In = F.Scopes.add({Kind, Outer, At});
  const BlockId Head = fallThrough();
  fallThrough();
  Body();
  emit(Opcode::NextIteration);
  link(Current, Head);
  Current = Head;
  In = Outer;
  fallThrough();
}

void Builder::choose(unsigned Count, function_ref<void(unsigned)> Arm) {
  const BlockId Fork = Current, Join = newBlock();
  for (unsigned Index = 0; Index != Count; ++Index) {
    Current = Fork;
    fallThrough();
    Arm(Index);
    link(Current, Join);
  }
  if (Count == 0)
    link(Fork, Join);
  Current = Join;
}

Instruction &Builder::emit(Opcode Kind, Place Dest, ArrayRef<Place> Args) {
  Instruction &I = F.Blocks[Current].Instructions.emplace_back();
  I.Kind = Kind;
  I.Dest = std::move(Dest);
  I.Args.assign(Args.begin(), Args.end());
  I.At = At;
  I.In = In;
  I.Of = Of;
  I.Assumes = Assumes;
  I.IfDefined = IfDefined;
  return I;
}

Instruction &Builder::use(UseKind Kind, ArrayRef<Place> Args) {
  Instruction &I = emit(Opcode::Use, {}, Args);
  I.Use = Kind;
  if (I.isEscape() || Kind == UseKind::Unfollowed || Kind == UseKind::Query)
    I.Cause = F.Doubts.add(Blame);
  return I;
}

Instruction &Builder::compute(Place Dest, Operation Op, ArrayRef<Place> Args) {
  Instruction &I = emit(Opcode::Compute, std::move(Dest), Args);
  I.Op = std::move(Op);
  if (I.computes(Origin::Unknown))
    I.Cause = F.Doubts.add(Blame);
  return I;
}

Place Builder::value(Origin From) { return compute(temporary(), {From}).Dest; }

Place Builder::addressOf(const Place &Target) {
  return emit(Opcode::Bind, temporary(), Target).Dest;
}

Place Builder::allocate() { return emit(Opcode::New, temporary()).Dest; }

} // namespace tensorlife
