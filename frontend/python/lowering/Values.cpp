//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stores, joins and escapes of values.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

const Value *Arguments::find(StringRef Name) const {
  for (const auto &[Given, V] : Named)
    if (Given == Name)
      return &V;
  return nullptr;
}

const Value &Arguments::operator[](unsigned Position) const {
  static const Value Missing(Kind::Unknown);
  if (Position < Positional.size())
    return Positional[Position];
  return !Spread.empty()                   ? Spread[0]
         : Position == 0 && !Named.empty() ? Named[0].second
                                           : Missing;
}

SmallVector<Value, 4> Arguments::all() const {
  SmallVector<Value, 4> All(Positional.begin(), Positional.end());
  append_range(All, Spread);
  append_range(All, make_second_range(Named));
  append_range(All, NamedSpread);
  return All;
}

Arguments Arguments::withFirst(const Value &First) const {
  Arguments Longer = *this;
  Longer.Positional.insert(Longer.Positional.begin(), First);
  return Longer;
}

Arguments Arguments::withoutFirst() const {
  Arguments Shorter = *this;
  if (!Positional.empty())
    Shorter.Positional.erase(Shorter.Positional.begin());
  return Shorter;
}

bool Arguments::isPending() const {
  auto IsPending = [](const Value &V) { return V.T.empty(); };
  return any_of(concat<const Value>(Positional, Spread, NamedSpread),
                IsPending) ||
         any_of(make_second_range(Named), IsPending);
}

std::optional<bool> truthOf(const Value *V, bool Otherwise) {
  if (!V)
    return Otherwise;
  if (V->T.IsOpen)
    return std::nullopt;
  if (const Atom *Constant = V->T.sole(Kind::Bool))
    return Constant->Detail != 0;
  return V->T.is(Kind::None) ? std::optional(false) : std::nullopt;
}

Instruction &Lowering::put(const Place &Dest, const Value &V) {
  if (V.Where && V.IsFresh) {
    const Place Pointer = allocate();
    emit(Opcode::Copy, Pointer / Pointee, V.Where);
    return emit(Opcode::Copy, Dest, Pointer);
  }
  if (V.Where)
    return emit(Opcode::Copy, Dest, V.IsDirect ? addressOf(V.Where) : V.Where);
  if (!V.T.isTracked() && !V.T.has(Kind::Unknown))
    return emit(Opcode::Clear, Dest);
  // The call that is being lowered only takes the value, and has not made it.
  const SaveAndRestore Blamed(Blame, Doubt());
  return compute(Dest, {Origin::Unknown});
}

Instruction &Lowering::keep(const Place &Dest, const Value &V) {
  if (!V.IsFresh || W.shape(*V.T.begin()).isLazy())
    markAliased(V.T);
  const SiteId Source = siteOf(V);
  Instruction &Store = put(Dest, V);
  if (Store.Kind == Opcode::Copy)
    Store.Source = Source;
  return Store;
}

Place Lowering::placeOf(const Value &V) {
  return V.Where ? V.Where : put(temporary(), V).Dest;
}

Value Lowering::snapshot(const Value &V) {
  if (!V.Where || V.IsDirect || isTemporary(V.Where))
    return V;
  Value Copy = V;
  Copy.Where = put(temporary(), V).Dest;
  return Copy;
}

Value Lowering::oneOf(unsigned Count, function_ref<Value(unsigned)> Way) {
  if (Count <= 1)
    return Count ? Way(0) : Value();
  Value Result(Type(), temporary());
  choose(Count, [&](unsigned Index) {
    const Value Given = Way(Index);
    Result.Traits |= Given.Traits;
    Result.T.add(Given.T);
    put(Result.Where, Given);
  });
  return Result.T.isTracked() ? Result : Value(Result.T);
}

Value Lowering::anyOf(ArrayRef<Value> Values) {
  if (Values.size() == 1)
    return Values[0];
  Value Result;
  for (const Value &V : Values)
    Result.T.add(V.T);
  if (!Result.T.isTracked())
    return Result;
  // A read of a temporary sees all of its stores.
  Result.Where = temporary();
  for (const Value &V : Values)
    put(Result.Where, V);
  return Result;
}

Value Lowering::forEachAtom(const Value &V,
                            function_ref<Value(Atom, const Value &)> Visit) {
  // Plain data is how a variable waits for its real value.
  Type Ways = V.T.isPlain()
                  ? Type(V.T.is(Kind::None) ? Kind::Unknown : Kind::Plain)
                  : V.T.filtered([](Atom A) { return !A.isPlain(); });
  if (Ways.has(Kind::Opaque))
    Ways = Ways.without(Kind::Tensor).without(Kind::Unknown);
  else if (Ways.has(Kind::Tensor) && Ways.has(Kind::Unknown))
    (Ways = Ways.without(Kind::Tensor).without(Kind::Unknown))
        .add(Kind::Opaque);
  return oneOf(std::distance(Ways.begin(), Ways.end()), [&](unsigned Index) {
    const Atom A = Ways.begin()[Index];
    Value Narrowed = V;
    Narrowed.T = A;
    if (!A.isTracked())
      Narrowed.Where = {};
    return Visit(A, Narrowed);
  });
}

void Lowering::markAliased(const Type &T) {
  for (const Atom A : T) {
    if (A.K != Kind::Container)
      continue;
    Shape &S = W.shape(A);
    if (!std::exchange(S.IsAliased, true) && (!S.Home.empty() || S.isLazy()))
      W.notify(S);
  }
}

/// Unknown code may call the functions in \p T, and fill its containers.
static void handOut(Lowering &Out, const Type &T, SmallVectorImpl<Atom> &Seen) {
  World &W = Out.W;
  Out.markAliased(T);
  for (const Atom A : T) {
    if (A.K == Kind::Function || A.K == Kind::Closure || A.K == Kind::Method)
      W.function(A.id<Definition>()).IsHandedOut = true;
    if (A.K == Kind::Instance)
      for (const ClassDefinitionId Class : W.lineageOf(A.id<ClassDefinition>()))
        W.classInfo(Class).IsHandedOut = true;
    W.HasLooseModules |= A.K == Kind::Package;
    if (A.K != Kind::Container || is_contained(Seen, A))
      continue;
    Seen.push_back(A);
    Shape &S = W.shape(A);
    for (Slot *Field : make_second_range(S.Fields))
      handOut(Out, Field->Held, Seen);
    handOut(Out, S.Entries.Held, Seen);
  }
}

void Lowering::escape(const Value &V) {
  SmallVector<Atom> Seen;
  handOut(*this, V.T, Seen);
  if (!V.Where)
    return;
  // Whatever names a member of an object of unknown class exposes that member.
  auto IsKnownByMembers = [&](Atom A) {
    return !A.isTracked() || A.K == Kind::Layer || A.K == Kind::Method ||
           (A.K == Kind::Container && W.shape(A).isModule()) ||
           (A.K == Kind::Instance &&
            (A.id<ClassDefinition>() == W.receiverOf(Self) ||
             W.isModule(A.id<ClassDefinition>())));
  };
  if (all_of(V.T, IsKnownByMembers))
    use(UseKind::Glimpse, V.Where);
  else
    use(V.IsDirect && !V.IsFresh ? UseKind::EscapeMutable : UseKind::Escape,
        V.Where);
}

void Lowering::runHiddenCode(Doubt Cause) {
  const SaveAndRestore Blamed(Blame, std::move(Cause));
  use(UseKind::Unfollowed);
}

/// Whether taking the entries of \p T may run a function, as with map().
static bool runsWhenRead(World &W, const Type &T, SmallVectorImpl<Atom> &Seen) {
  return any_of(T, [&](Atom A) {
    if (A.K == Kind::Instance)
      return W.findMethod(A.id<ClassDefinition>(), "__iter__") ||
             W.findMethod(A.id<ClassDefinition>(), "__getitem__");
    if (A.K != Kind::Container || !W.shape(A).isLazy() || is_contained(Seen, A))
      return false;
    Seen.push_back(A);
    Shape &S = W.shape(A);
    auto Runs = [&](Slot *Source) {
      W.watch(*Source);
      return runsWhenRead(W, Source->Held, Seen);
    };
    return is_contained({Shape::Partial, Shape::Generator, Shape::Map},
                        S.Form) ||
           Runs(&S.Entries) || any_of(make_second_range(S.Fields), Runs);
  });
}

void Lowering::read(UseKind How, ArrayRef<Value> Values, Access Accesses) {
  SmallVector<Place, 2> Places;
  for (const Value &V : Values) {
    SmallVector<Atom> Seen;
    const bool IsCallable =
        V.T.has(Kind::Function) || V.T.has(Kind::Closure) ||
        V.T.has(Kind::Method) ||
        (How != UseKind::Metadata && runsWhenRead(W, V.T, Seen));
    if (IsCallable && How != UseKind::Metadata)
      runHiddenCode();
    if (IsCallable ||
        (How == UseKind::Export && V.T.has(Kind::Container) && W.DefersLogs))
      escape(V);
    else if (V.Where)
      Places.push_back(V.Where);
  }
  if (!Places.empty())
    use(How, Places).Accesses = Accesses;
}

SiteId Lowering::siteOf(const Value &V) {
  if (!V.Written)
    return V.T.is(Kind::Tensor) ? F.Sites.add({At, {}}) : SiteId();
  const Node &N = *V.Written;
  if (!V.T.has(Kind::Tensor))
    return {};
  Site S;
  S.At = locate(N);
  S.IsTensor = V.T.is(Kind::Tensor);
  if (is_contained(
          {Syntax::Name, Syntax::Attribute, Syntax::Subscript, Syntax::Call},
          N.Kind) ||
      (N.is(Syntax::Group) && text(N).starts_with("(")))
    S.Detach = {{{Def.File, N.End}, 0, ".detach()"}};
  else
    S.Detach = {{S.At, 0, "("}, {{Def.File, N.End}, 0, ").detach()"}};
  return Self.Expressions.emplace_back(F.Sites.add(std::move(S)), positionOf(N))
      .first;
}

void Lowering::noteView(Value View, const Node &Written) {
  View.Written = &Written;
  F.Blocks[Current].Instructions.back().Source = siteOf(View);
}

Value Lowering::asModel(const Value &V) {
  if (!V.T.has(Kind::Unknown) && !V.T.has(Kind::Opaque))
    return V;
  Value Model(V.T.without(Kind::Unknown).without(Kind::Opaque), V.Where);
  if (!Model.T.isTracked()) {
    escape(V);
    Model.Where = allocate();
  }
  Model.T.add(LayerKind::Unknown);
  return Model;
}

} // namespace tensorlife::python
