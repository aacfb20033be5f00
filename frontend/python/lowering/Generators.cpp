//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Code that is suspended, and goes on later.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"

using namespace llvm;

namespace tensorlife::python {

/// A generator expression that no call takes at once may run at any time, even
/// after its function has returned.
void Lowering::noteLateRun(const Node &Generator) {
  F.Caveat = "a generator expression in the function may run later";
  W.shape(Atom(Kind::Container, W.shapeAt(Generator, Shape::List))).RunsLater =
      Generator.contains(Syntax::Call);
  for (const Node &Part : Generator.subtree())
    if (const std::optional<unsigned> Number =
            Part.is(Syntax::Name) ? findLocal(text(Part)) : std::nullopt)
      Locals[*Number].IsPinned = true;
  escapeNamed(Generator);
}

/// The consumer may change what it gets, and the generator then go on with it.
void Lowering::shareYielded(const Node &Operand) {
  const ArrayRef<Node> Rest(&Operand + Operand.Size, Def.Body->subtree().end());
  for (const Node &Part : Operand.subtree()) {
    const std::optional<unsigned> Number =
        Part.is(Syntax::Name) ? findLocal(text(Part)) : std::nullopt;
    if (!Number)
      continue;
    const Type &Held = binding(*Number).T;
    if (Held.has(Kind::Container) || Held.has(Kind::Instance) ||
        any_of(Rest, [&](const Node &Later) {
          return Later.is(Syntax::Name) && text(Later) == text(Part);
        }))
      escape(load(text(Part)));
  }
}

/// Lets a run of the generator start at \p Resumed. What the consumer has
/// stored meanwhile then reaches the code there, past any earlier store.
void Lowering::resumeAt(BlockId Resumed) {
  const BlockId Before = std::exchange(Current, newBlock());
  link(Start, Current);
  for (const Mode To : OpenGuards)
    emit(Opcode::EnterGuard).To = To;
  link(Current, Resumed);
  Current = Before;
}

/// Each time that a generator is resumed, it runs from its start or from some
/// yield to another.
Value Lowering::evaluateYield(const Node &N) {
  const Node *Operand = nullptr;
  for (const Node &Part : N.children())
    Operand = &Part;
  Value V = Operand ? evaluate(*Operand) : Value(Kind::None);
  if (N.child(Syntax::Token))
    V = nextOf(V, N);
  else if (V.T.isTracked() && !Operand->bare().is(Syntax::Call))
    shareYielded(*Operand);
  Junction Resumed = junction();
  flushMentions();
  if (Now)
    resumeAt(Resumed.Block);
  offer(Resumed);
  fallThrough();
  lowerReturn(V);
  arrive(Resumed);
  return Kind::Unknown;
}

} // namespace tensorlife::python
