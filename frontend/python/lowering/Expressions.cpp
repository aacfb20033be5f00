//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Expressions other than calls, members and entries.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

Value Lowering::evaluate(const Node &N) {
  Value V = evaluateBare(N.bare());
  V.Written = &N;
  // A missing child is a node of no tree.
  if (!V.T.is(Kind::Tensor) && N.End)
    Self.NonTensors.set(positionOf(N));
  return V;
}

Value Lowering::evaluateString(const Node &N) {
  if (!N.contains(Syntax::Interpolation)) {
    // Short ones may be keys or devices.
    const StringRef Text = text(N);
    const bool IsShort = N.Size == 1 && Text.size() >= 2 && Text.size() < 48 &&
                         Text.front() == Text.back() &&
                         !Text.drop_front().drop_back().contains(Text.front());
    return IsShort ? Value(Atom(Kind::Text,
                                W.wordFor(Text.drop_front().drop_back())))
                   : Value(Kind::Plain);
  }
  for (const Node &Part : N.subtree())
    if (Part.is(Syntax::Interpolation) && Part.first())
      read(UseKind::Export, evaluate(*Part.first()),
           Part.child(Syntax::FormatSpecifier) ? Access::None
                                               : Access::GradFlag);
  return Kind::Plain;
}

Value Lowering::evaluateDisplay(const Node &N) {
  const Value Made =
      makeContainer(N, N.is(Syntax::Dictionary) ? Shape::Dictionary
                       : N.is(Syntax::Tuple)    ? Shape::Tuple
                                                : Shape::List);
  const Atom A = *Made.T.begin();
  bool HasPositions = N.is(Syntax::Tuple);
  unsigned Position = 0;
  for (const Node &Item : N.children()) {
    if ((Item.is(Syntax::Star) || Item.is(Syntax::DoubleStar)) &&
        Item.first()) {
      HasPositions = false;
      extend(A, Made, evaluate(*Item.first()), Item);
      continue;
    }
    const Value Key = Item.is(Syntax::Pair) ? evaluate(*Item.first()) : Value();
    const Value V = evaluate(Item.is(Syntax::Pair) ? Item[Role::Value] : Item);
    At = locate(Item);
    keepAsKey(Key);
    if (N.is(Syntax::Set))
      read(UseKind::Metadata, V, Access::Identity);
    putEntry(A, Made, HasPositions ? keyOf(Position++) : keyOf(Key), V);
  }
  return Made;
}

void Lowering::lowerClauses(Node::Iterator Clause, const Node &N,
                            const Value &Result) {
  if (!Now)
    return;
  if (Clause == N.children().end()) {
    const Node &Item = N[Role::Body];
    const Value Key = Item.is(Syntax::Pair) ? evaluate(*Item.first()) : Value();
    const Value V = evaluate(Item.is(Syntax::Pair) ? Item[Role::Value] : Item);
    At = locate(Item);
    keepAsKey(Key);
    if (N.is(Syntax::ListComprehension) && text(N).starts_with("{"))
      read(UseKind::Metadata, V, Access::Identity);
    Instruction &Store = putEntry(*Result.T.begin(), Result, {}, V);
    Store.Appends =
        Store.Kind == Opcode::Copy && N.is(Syntax::ListComprehension);
    return;
  }
  const Node &Here = *Clause;
  ++Clause;
  Junction Done = junction();
  if (Here.is(Syntax::ForClause)) {
    const Value Iterable = snapshot(evaluate(Here[Role::Right]));
    SmallVector<std::pair<StringRef, std::optional<unsigned>>, 2> Hidden;
    lowerRepeated(
        Here, Done,
        [&] {
          offer(Done);
          fallThrough();
          const Value Next = nextOf(Iterable, Here);
          for (const Node &Target : Here[Role::Left].subtree())
            if (Target.is(Syntax::Name)) {
              Hidden.emplace_back(text(Target), findLocal(text(Target)));
              Locals[addLocal(text(Target), {})].IsPinned = true;
            }
          assign(Here[Role::Left], Next);
        },
        [&] { lowerClauses(Clause, N, Result); }, nullptr);
    arrive(Done);
    for (const auto &[Name, Outer] : reverse(Hidden)) {
      if (const Place Cell = Locals[LocalNumbers[Name]].Cell)
        emit(Opcode::End, Cell);
      if (Outer)
        LocalNumbers[Name] = *Outer;
      else
        LocalNumbers.erase(Name);
    }
    return;
  }
  if (Here.is(Syntax::IfClause) && Here.first()) {
    Junction Taken = junction();
    branch(*Here.first(), Taken, Done);
    arrive(Taken);
  }
  lowerClauses(Clause, N, Result);
  arrive(Done);
}

/// A generator expression is taken to run where it is written.
Value Lowering::evaluateComprehension(const Node &N) {
  const Value Result =
      makeContainer(N, N.is(Syntax::DictionaryComprehension) ? Shape::Dictionary
                                                             : Shape::List);
  lowerClauses(std::next(N.children().begin()), N, Result);
  At = locate(N);
  return Result;
}

/// Lowers `name = [item for ...]` as the loop that appends to the variable, if
/// nothing could tell the two apart.
bool Lowering::fillVariable(const Node &Target, const Node &Source) {
  const StringRef Name = text(Target);
  const std::optional<unsigned> Number =
      Target.is(Syntax::Name) ? findLocal(Name) : std::nullopt;
  if (!Source.is(Syntax::ListComprehension) || !Number ||
      Locals[*Number].Facts.IsCaptured || Locals[*Number].IsGlobal ||
      !Handlers.empty() || any_of(Source.subtree(), [&](const Node &Part) {
        return Part.is(Syntax::Name) && text(Part) == Name;
      }))
    return false;
  At = locate(Target);
  assign(Target, makeContainer(Source, Shape::List));
  lowerClauses(std::next(Source.children().begin()), Source, load(Name));
  return true;
}

/// For `a if test else b`, `a and b` and `a or b`.
Value Lowering::evaluateChoice(const Node &N) {
  const SmallVector<const Node *, 3> Parts(make_pointer_range(N.children()));
  if (Parts.size() != 3)
    return evaluateUnknown(N);
  Value Result(Type(), temporary());
  Junction First = junction(), Second = junction(), Done = junction();
  auto Give = [&](Junction &From, const Node &Arm, bool IsTested) {
    arrive(From);
    if (!Now)
      return mentionAll(Arm);
    Value V = evaluate(Arm);
    if (IsTested && !V.T.is(Kind::None) && text(*Parts[1]) == "or")
      V.T = V.T.without(Kind::None);
    Result.T.add(V.T);
    keep(Result.Where, V);
    jump(Done);
  };
  if (N.is(Syntax::Conditional)) {
    branch(*Parts[1], First, Second);
    Give(First, *Parts[0], false);
  } else if (Parts[0]->contains(Syntax::Call) ||
             Parts[0]->contains(Syntax::Walrus)) {
    const Value Left = evaluate(*Parts[0]);
    // A guard is true, so `with no_grad() and other():` enters only the other.
    if (text(*Parts[1]) == "and" &&
        (Left.T.is(Kind::Autocast) ||
         (Left.T.sole(Kind::Guard) && !Left.T.begin()->Second)))
      return evaluate(*Parts[2]);
    Result.T.add(Left.T);
    keep(Result.Where, Left);
    flushMentions();
    offer(Done);
    jump(Second);
  } else {
    text(*Parts[1]) == "or" ? branch(*Parts[0], First, Second)
                            : branch(*Parts[0], Second, First);
    Give(First, *Parts[0], true);
  }
  Give(Second, *Parts[2], false);
  arrive(Done);
  return Result.T.isTracked() ? Result : Value(Result.T);
}

Value Lowering::evaluateUnknown(const Node &N) {
  Blame = {N.contains(Syntax::Error) ? Doubt::Unparsed : Doubt::Untracked};
  for (const Node &Part : N.subtree()) {
    if (!Part.is(Syntax::Name))
      continue;
    noteLooseCall(text(Part));
    W.set(W.looseAttribute(text(Part)));
    escape(load(text(Part)));
  }
  use(UseKind::Unfollowed);
  return Kind::Unknown;
}

static std::optional<Atom> fold(StringRef Operator, const Type &Left,
                                const Type &Right) {
  const Atom *A = Left.sole(Kind::Integer), *B = Right.sole(Kind::Integer);
  if (!A || !B)
    return std::nullopt;
  const int64_t X = int(A->Detail), Y = int(B->Detail);
  const int64_t Result = Operator == "*"   ? X * Y
                         : Operator == "+" ? X + Y
                         : Operator == "-" ? X - Y
                         : Operator == "<<" && X >= 0 && Y >= 0 && Y < 31
                             ? X << Y
                             : INT64_MAX;
  return isInt<32>(Result) ? std::optional(Atom(Kind::Integer, Result))
                           : std::nullopt;
}

Value Lowering::binary(StringRef Operator, const Value &Left,
                       const Value &Right, const Node &N) {
  if (Left.T.empty() || Right.T.empty())
    return {};
  if (Operator == "%" && Left.T.isPlain() &&
      (Right.T.has(Kind::Container) || N.first()->is(Syntax::String))) {
    read(UseKind::Export, Right,
         text(*N.first()).contains("%s") || text(*N.first()).contains("%r") ||
                 !N.first()->is(Syntax::String)
             ? Access::GradFlag
             : Access::None);
    return Kind::Plain;
  }
  if (Left.T.has(Kind::Container) || Right.T.has(Kind::Container)) {
    const Type &Listed = Left.T.has(Kind::Container) ? Left.T : Right.T;
    const Shape &Like = W.shape(*std::prev(Listed.end()));
    Value Joined = makeContainer(N,
                                 Like.isMapping()            ? Shape::Dictionary
                                 : Like.Form == Shape::Tuple ? Shape::Tuple
                                                             : Shape::List,
                                 1);
    for (const Value *Part : {&Left, &Right})
      if (!Part->T.isPlain() &&
          (Operator != "*" || Part->T.has(Kind::Container)))
        extend(*Joined.T.begin(), Joined, *Part, N);
    if (!Left.T.has(Kind::Tensor) && !Right.T.has(Kind::Tensor))
      return Joined;
    return anyOf({Joined, applyArithmetic(*this, Operator, Left, Right, N)});
  }
  if (Left.T.has(Kind::Instance) || Right.T.has(Kind::Instance))
    return callUnknown({Doubt::Indirect}, Arguments(N, {Left, Right}));
  if (Left.T.mayBeTensor() || Right.T.mayBeTensor())
    return applyArithmetic(*this, Operator, Left, Right, N);
  if (const std::optional<Atom> Constant = fold(Operator, Left.T, Right.T))
    return *Constant;
  return Left.T.has(Kind::Unknown) || Right.T.has(Kind::Unknown) ? Kind::Unknown
         : Left.T.isPlain() && Right.T.isPlain()                 ? Kind::Plain
                                                                 : Kind::Inert;
}

static Value compare(Lowering &Out, const Node &N) {
  SmallVector<Value, 2> Operands;
  bool ByIdentity = false;
  for (const Node &Part : N.children())
    if (Part.is(Syntax::Token))
      ByIdentity |= Out.text(Part).find_first_of("in") == 0;
    else
      Operands.push_back(Out.evaluate(Part));
  const bool WithNone =
      any_of(Operands, [](const Value &V) { return V.T.is(Kind::None); });
  if (Operands.size() == 2 && !ByIdentity && !WithNone &&
      (Operands[0].T.mayBeTensor() || Operands[1].T.mayBeTensor()))
    return applyArithmetic(Out, "==", Operands[0], Operands[1], N);
  for (const Value &V : Operands)
    if (V.T.has(Kind::Container) && ByIdentity && !WithNone &&
        !Operands[0].T.isTracked())
      Out.measure(V);
    else if (!V.T.has(Kind::Instance) && !V.T.has(Kind::Layer))
      Out.read(UseKind::Metadata, V,
               WithNone || !Operands[0].T.isTracked() ? Access::None
                                                      : Access::Identity);
    // An object's comparison may give anything that it holds.
    else if (V.T.has(Kind::Instance) && !ByIdentity && !WithNone)
      Out.read(UseKind::Glimpse, V);
  // As in `training = optimizer is not None`.
  if (Operands.size() == 2 &&
      Out.text(*std::next(N.children().begin())).starts_with("is") &&
      all_of(Operands,
             [](const Value &V) { return V.T.is(Kind::None) && !V.T.IsOpen; }))
    return Atom(Kind::Bool, none_of(N.children(), [&](const Node &Part) {
                  return Part.is(Syntax::Token) &&
                         Out.text(Part).ends_with("not");
                }));
  return Kind::Plain;
}

Value Lowering::evaluateBare(const Node &N) {
  switch (N.Kind) {
  case Syntax::Name:
    return load(text(N));
  case Syntax::None:
    return Kind::None;
  case Syntax::True:
  case Syntax::False:
    return Atom(Kind::Bool, N.is(Syntax::True));
  case Syntax::Integer:
    if (int Number = 0; !text(N).getAsInteger(10, Number))
      return Atom(Kind::Integer, Number);
    return Kind::Plain;
  case Syntax::Float:
  case Syntax::Ellipsis:
  case Syntax::Token:
    return Kind::Plain;
  case Syntax::String:
    return evaluateString(N);
  case Syntax::Slice:
  case Syntax::Not:
    for (const Node &Part : N.children())
      read(UseKind::Metadata, evaluate(Part));
    return Kind::Plain;
  case Syntax::Attribute: {
    const Value Object = evaluate(N[Role::Object]);
    At = locate(N);
    Value Member = attribute(Object, text(N[Role::Name]), N);
    Member.Traits = traitsOfAttribute(text(N[Role::Name]), Object.Traits);
    if (Object.has(Trait::OfLanguageModel) && Member.has(Trait::Logits))
      read(UseKind::PerToken, Member);
    return Member;
  }
  case Syntax::Subscript:
    return subscript(evaluate(N[Role::Value]), N);
  case Syntax::Call:
    return evaluateCall(N);
  case Syntax::Unary:
  case Syntax::Binary: {
    Value Left = N.is(Syntax::Unary) ? Value(Atom(Kind::Integer, 0))
                                     : evaluate(N[Role::Left]);
    const Node &Second =
        N.is(Syntax::Unary) ? *std::next(N.children().begin()) : N[Role::Right];
    if (Second.contains(Syntax::Call) && !N[Role::Left].is(Syntax::Name))
      Left = snapshot(Left);
    const Value Right = evaluate(Second);
    At = locate(N);
    if (N.is(Syntax::Unary) && text(N[Role::Operator]) == "+" &&
        Right.T.mayBeTensor())
      return Value(Right.T, snapshot(Right).Where);
    return binary(text(N[Role::Operator]), Left, Right, N);
  }
  case Syntax::Comparison:
    return compare(*this, N);
  case Syntax::Boolean:
  case Syntax::Conditional:
    return evaluateChoice(N);
  case Syntax::Walrus:
    assign(N[Role::Name], evaluate(N[Role::Value]));
    return load(text(N[Role::Name]));
  case Syntax::Tuple:
  case Syntax::List:
  case Syntax::Set:
  case Syntax::Dictionary:
    return evaluateDisplay(N);
  case Syntax::GeneratorExpression:
    if (&N != Consumed)
      noteLateRun(N);
    [[fallthrough]];
  case Syntax::ListComprehension:
  case Syntax::DictionaryComprehension:
    return evaluateComprehension(N);
  case Syntax::Lambda:
    // The variables of a comprehension, and defaults, are not followed into it.
    for (const Node &Part : N.subtree())
      if (const std::optional<unsigned> Number =
              Part.is(Syntax::Name) ? findLocal(text(Part)) : std::nullopt;
          Number && !Locals[*Number].Facts.IsCaptured &&
          (Locals[*Number].IsPinned || Part.Begin < N[Role::Body].Begin) &&
          Part.As != Role::Name)
        escape(load(text(Part)));
    At = locate(N);
    return closureOf(W.Names.DefinitionAt.lookup(&N));
  case Syntax::Yield:
    return evaluateYield(N);
  default:
    return evaluateUnknown(N);
  }
}

} // namespace tensorlife::python
