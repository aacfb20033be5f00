//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lists, tuples and dictionaries, and iteration.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

Value Lowering::makeContainer(const Node &Site, Shape::FormType Form,
                              unsigned Ordinal) {
  Value Made(Atom(Kind::Container, W.shapeAt(Site, Form, Ordinal)),
             temporary());
  Made.IsDirect = Made.IsFresh = true;
  emit(Opcode::Clear, Made.Where);
  return Made;
}

StringRef Lowering::keyOf(const Value &Index) {
  if (const Atom *Word = Index.T.sole(Kind::Text))
    return keyOf(W.word(*Word));
  const Atom *Number = Index.T.sole(Kind::Integer);
  return Number && int(Number->Detail) >= 0 ? keyOf(Number->Detail)
                                            : StringRef();
}

/// A loop over a mapping takes its keys for plain data.
void Lowering::keepAsKey(const Value &Key) {
  const SaveAndRestore Blamed(Blame, {Doubt::Untracked});
  escape(Key);
}

Value Lowering::counter() {
  Value Number(Kind::Plain);
  Number.Key = temporary().Root;
  F.Variables[Number.Key].Counts = true;
  return Number;
}

Instruction &Lowering::putEntry(Atom A, const Value &Container, StringRef Key,
                                const Value &V) {
  Shape &S = W.shape(A);
  const SaveAndRestore<const Specialisation *> Making(
      S.Maker, Container.IsFresh ? &Self : nullptr);
  // Wrappers that pass on their arguments with one more would add fields for
  // ever.
  constexpr size_t FieldLimit = 32;
  if (S.Fields.size() >= FieldLimit && !S.isLazy() && !S.Fields.count(Key))
    Key = {};
  // A store under a computed key may replace any entry.
  if (Key.empty() && S.isMapping() && !std::exchange(S.IsUniform, true))
    W.notify(S);
  // A tuple's numbers may be the sizes of a tensor.
  W.write(Key.empty() || S.Form == Shape::List ? S.Entries : W.field(S, Key),
          S.Form == Shape::Tuple ? V.T : W.withoutConstants(V.T));
  const Place Object = Container.Where ? Container.object() : temporary();
  const Place Entry =
      Key.empty() || S.IsUniform ? Object / Element : Object / W.P.field(Key);
  if (!Container.Where)
    escape(V);
  // What only refers to a container, for one statement, leaves it where it is.
  return S.isLazy() && !S.IsAliased ? put(Entry, V) : keep(Entry, V);
}

Value Lowering::getEntry(Atom A, const Value &Container, StringRef Key) {
  Shape &S = W.shape(A);
  if (S.RunsLater)
    runHiddenCode();
  const Place Object = Container.object();
  SmallVector<Value, 2> Found;
  auto Add = [&](Type T, Selector Where) {
    // An unknown entry is still that entry, whatever else it is.
    if (T.has(Kind::Unknown) && !S.isLazy() && S.IsUniform)
      (T = T.without(Kind::Unknown)).add(Kind::Opaque);
    Found.emplace_back(T.opened(),
                       T.isTracked() && Object ? Object / Where : Place());
  };
  W.watch(S.Entries);
  Type Shared = S.Entries.Held;
  for (const auto &[Name, Field] : S.Fields) {
    if (!Key.empty() && Name != Key)
      continue;
    if (S.IsUniform)
      Shared.add(W.read(*Field));
    else
      Add(W.read(*Field), W.P.field(Name));
  }
  if (Found.empty() && Shared.empty() && !S.IsUniform && !Key.empty())
    Add(W.read(W.field(S, Key)), W.P.field(Key));
  else if (!Shared.empty() || Found.empty())
    Add(Shared.empty() ? W.read(S.Entries) : Shared, Element);
  Value Entry = anyOf(Found);
  // A computed key for fixed ones mostly comes from a loop over them.
  if (Entry.Where && Found.size() > 1 && S.isMapping() && Key.empty())
    for (Instruction &Pick : MutableArrayRef(F.Blocks[Current].Instructions)
                                 .take_back(Found.size()))
      Pick.Sweeps = Pick.Kind == Opcode::Copy;
  if (S.IsUniform && !Container.IsFresh)
    Entry.Entry = Entry.Where;
  return Entry;
}

void Lowering::extend(Atom A, const Value &Container, const Value &From,
                      const Node &Site) {
  const bool IsMapping = W.shape(A).isMapping();
  forEachAtom(From, [&](Atom Source, const Value &V) {
    if (IsMapping && Source.K == Kind::Container &&
        W.shape(Source).isMapping()) {
      Shape &S = W.shape(Source);
      for (size_t Index = 0; !S.IsUniform && Index != S.Fields.size();
           ++Index) {
        const StringRef Key = (S.Fields.begin() + Index)->first;
        putEntry(A, Container, Key, getEntry(Source, V, Key));
      }
      if (S.IsUniform)
        putEntry(A, Container, {}, getEntry(Source, V));
      return Value(Kind::None);
    }
    Value Item = nextOf(V, Site);
    if (const Atom *Pair = IsMapping ? Item.T.sole(Kind::Container) : nullptr;
        Pair && W.shape(*Pair).Form == Shape::Tuple) {
      keepAsKey(getEntry(*Pair, Item, keyOf(0U)));
      Item = getEntry(*Pair, Item, keyOf(1U));
    } else if (IsMapping && Item.T.has(Kind::Container)) {
      keepAsKey(Item);
    }
    Item.Written = nullptr;
    Instruction &Store = putEntry(A, Container, {}, Item);
    Store.Appends =
        Store.Kind == Opcode::Copy && !IsMapping && !Container.IsFresh;
    return Value(Kind::None);
  });
}

Value Lowering::makeTuple(const Node &Site, ArrayRef<Value> Items,
                          unsigned Ordinal) {
  const Value Tuple = makeContainer(Site, Shape::Tuple, Ordinal);
  for (const auto &[Position, Item] : enumerate(Items))
    putEntry(*Tuple.T.begin(), Tuple, keyOf(unsigned(Position)), Item);
  return Tuple;
}

static Value nextOfLazy(Lowering &Out, Atom A, const Value &Lazy,
                        const Node &Site) {
  const Shape &S = Out.W.shape(A);
  auto Source = [&](unsigned Position) {
    return Out.getEntry(A, Lazy, Out.keyOf(Position));
  };
  SmallVector<Value, 2> Items;
  switch (S.Form) {
  case Shape::Generator:
    return Out.resume(A, Lazy, Arguments(Site));
  case Shape::Map:
    for (unsigned Position = 1; Position < S.Fields.size(); ++Position)
      Items.push_back(Out.nextOf(Source(Position), Site));
    return Out.call(Source(0), Arguments(Site, Items));
  case Shape::Items:
  case Shape::Values: {
    const Value Entry =
        Out.forEachAtom(Source(0), [&](Atom Mapping, const Value &V) {
          if (Mapping.K != Kind::Container)
            return Out.nextOf(V, Site);
          Out.use(UseKind::Keyed, V.object()).Key = Out.counter().Key;
          Value Each = Out.getEntry(Mapping, V);
          if (Each.Entry && Each.T.mayBeTensor()) {
            Instruction &Pick = Out.put(Out.temporary(), Each);
            Pick.Sweeps = true;
            Each.Where = Pick.Dest;
          }
          return Each;
        });
    return S.Form == Shape::Values
               ? Entry
               : Out.makeTuple(Site, {Value(Kind::Plain), Entry}, A.Detail);
  }
  case Shape::Enumerate: {
    const Value Entry = Out.nextOf(Source(0), Site);
    Value Pair = Out.makeTuple(Site, {Value(Kind::Plain), Entry}, A.Detail);
    Pair.Key = Entry.Key ? Entry.Key : Out.counter().Key;
    Pair.Entries = {Place(), Entry.Entry};
    return Pair;
  }
  default:
    for (unsigned Position = 0; Position < S.Fields.size(); ++Position)
      Items.push_back(Out.nextOf(Source(Position), Site));
    if (S.Form != Shape::Zip)
      return Items.empty() ? Value(Kind::Unknown) : Out.anyOf(Items);
    Value Tuple = Out.makeTuple(Site, Items, A.Detail);
    for (const Value &Item : Items)
      Tuple.Entries.push_back(Item.Entry);
    return Tuple;
  }
}

Value Lowering::nextOf(const Value &Iterable, const Node &Site) {
  return forEachAtom(Iterable, [&](Atom A, const Value &V) -> Value {
    if (A.K == Kind::Tensor || A.K == Kind::Opaque)
      return partOf(*this, V);
    if (A.K == Kind::Plain || A.K == Kind::Inert) {
      // An array's entries may be indices, in whatever order.
      Value Index = counter();
      Index.T = A;
      return Index;
    }
    if (A.K == Kind::Layer)
      return {LayerKind::Unknown, V.Where};
    if (is_contained(Iterating, A))
      return callUnknown({Doubt::Untracked}, Arguments(Site, V));
    const SaveAndRestore Outer(Iterating);
    Iterating.push_back(A);

    if (A.K == Kind::Instance) {
      if (const std::optional<Value> Next =
              callSpecial(A, V, "__next__", Arguments(Site)))
        return *Next;
      if (const std::optional<Value> Iterator =
              callSpecial(A, V, "__iter__", Arguments(Site)))
        return nextOf(*Iterator, Site);
    }
    if (A.K != Kind::Container || W.shape(A).Form == Shape::Partial)
      return callUnknown({Doubt::Indirect}, Arguments(Site, V));
    Shape &S = W.shape(A);
    if (S.isLazy())
      return nextOfLazy(*this, A, V, Site);
    const VariableId Key = counter().Key;
    if (V.Where && !V.IsFresh)
      use(S.isMapping() ? UseKind::Count : UseKind::Keyed, V.object()).Key =
          Key;
    if (S.isMapping())
      return Kind::Plain;
    Value Entry = getEntry(A, V);
    Entry.Key = Entry.T.isTracked() ? Key : VariableId();
    return Entry;
  });
}

void Lowering::measure(const Value &Container) {
  // A view, such as keys(), asks the container behind it.
  if (any_of(Container.T, [&](Atom A) {
        return A.K == Kind::Container && W.shape(A).isLazy();
      }))
    read(UseKind::Metadata, Container);
  use(UseKind::Count, Container.object());
}

/// The index of `a[index]`, or the first of several.
static const Node &indexOf(const Node &Subscript) {
  return *std::next(Subscript.children().begin());
}

static Value evaluateIndices(Lowering &Out, const Value &Object,
                             const Node &N) {
  SmallVector<Value, 2> Indices;
  for (const Node &Index : drop_begin(N.children()))
    Indices.push_back(Out.evaluate(Index));
  Out.At = Out.locate(N);
  if (Indices.size() == 1)
    return Indices[0];
  Out.read(UseKind::Data, Indices);
  // They form one tuple, which is not followed.
  if (Object.T.has(Kind::Container) || Object.T.has(Kind::Instance))
    for (const Value &Index : Indices)
      Out.keepAsKey(Index);
  return Kind::Plain;
}

Value Lowering::subscript(const Value &Object, const Node &N) {
  if (Object.T.empty() || N.Size == N.first()->Size + 1)
    return {};
  if (Object.T.mayBeTensor() && !Object.T.has(Kind::Container) &&
      !Object.T.has(Kind::Instance))
    return indexTensor(*this, Object, N);
  const Value Index = evaluateIndices(*this, Object, N);
  if (Index.T.empty())
    return {};
  return forEachAtom(Object, [&](Atom A, const Value &V) -> Value {
    if (A.K == Kind::Instance) {
      if (const std::optional<Value> Item =
              callSpecial(A, V, "__getitem__", Arguments(N, Index)))
        return *Item;
      use(UseKind::Escape, placeOf(V));
    }
    if (A.K == Kind::Unknown && Index.T.has(Kind::Tensor))
      return applyFunction(*this, "index_select", Arguments(N, {V, Index}));
    read(UseKind::Data, Index,
         A.K == Kind::Container && W.shape(A).isMapping() ? Access::Identity
                                                          : Access::None);
    if (A.K == Kind::Tensor || A.K == Kind::Opaque)
      return partOf(*this, V);
    if (A.K == Kind::Layer)
      return {LayerKind::Unknown, V.Where};
    if (A.K != Kind::Container || W.shape(A).isLazy())
      return A.K == Kind::Plain || A.K == Kind::Inert || A.K == Kind::Class
                 ? Value(A)
                 : Value(Kind::Unknown);

    Shape &S = W.shape(A);
    if (S.AddsKeys)
      keepAsKey(Index);
    if (indexOf(N).is(Syntax::Slice)) {
      const Value Part = makeContainer(N, S.Form);
      extend(*Part.T.begin(), Part, V, N);
      return Part;
    }
    const Atom *Number = Index.T.sole(Kind::Integer);
    if (V.Where && !V.IsFresh && S.IsUniform)
      use(Number && int(Number->Detail) == -1 ? UseKind::Back
          : Number && !Number->Detail         ? UseKind::Front
          : Index.Key                         ? UseKind::Keyed
                                              : UseKind::Entries,
          V.object())
          .Key = Index.Key;
    const Value Entry = getEntry(A, V, keyOf(Index));
    // Constants and a loop's counter mostly come to take every piece.
    const bool PicksOne =
        !Number && !(Index.Key && F.Variables[Index.Key].Counts);
    return S.IsSplit && PicksOne && Entry.Where ? shardOf(*this, Entry, N)
                                                : Entry;
  });
}

void Lowering::storeSubscript(const Value &Object, const Node &N,
                              const Value &Stored) {
  if (Object.T.empty() || N.Size == N.first()->Size + 1)
    return;
  const Value V = snapshot(Stored), Index = evaluateIndices(*this, Object, N);
  if (Index.T.empty() || V.T.empty())
    return;
  if (const Atom *Word = Index.T.sole(Kind::Text);
      Word && text(N[Role::Value]) == "globals()")
    storeInModule(W.Names.Modules[Def.File.index()], W.word(*Word), V);
  forEachAtom(Object, [&](Atom A, const Value &Container) -> Value {
    read(UseKind::Data, Index,
         A.K == Kind::Container && W.shape(A).isMapping() ? Access::Identity
                                                          : Access::None);
    if (A.K == Kind::Tensor) {
      mutate(*this, Container, V);
    } else if (A.K == Kind::Inert) {
      read(UseKind::Export, V, Access::GradFlag);
    } else if (A.K == Kind::Container && indexOf(N).is(Syntax::Slice)) {
      use(UseKind::Remove, Container.object());
      extend(A, Container, V, N);
    } else if (A.K == Kind::Container) {
      if (W.shape(A).isMapping())
        keepAsKey(Index);
      const NameId Spelled = nameFor(N, Container.object() / Element);
      Instruction &Store = putEntry(A, Container, keyOf(Index), V);
      if (Store.Kind == Opcode::Copy && W.shape(A).IsUniform) {
        Store.Target = Spelled;
        Store.Key = Index.Key;
        Store.Appends = Index.Key && W.shape(A).isMapping();
      }
    } else if (A.K != Kind::Instance ||
               !callSpecial(A, Container, "__setitem__",
                            Arguments(N, {Index, V}))) {
      Blame = {};
      read(UseKind::Metadata, Container, Access::Any);
      if (A.K == Kind::Opaque && Container.Where && V.T.mayBeTensor())
        use(UseKind::Metadata, {Container.Where, placeOf(V)}).Op.IsPart = true;
      // A tensor is mostly an index, where no mapping watches its keys.
      if (!Index.T.mayBeTensor() || W.WatchesKeys)
        escape(Index);
      escape(V);
    }
    return Kind::None;
  });
}

void Lowering::deleteSubscript(const Node &N) {
  const Value Object = evaluate(N[Role::Value]),
              Index = evaluateIndices(*this, Object, N);
  read(UseKind::Data, Index, Access::Identity);
  if (!Object.T.has(Kind::Container))
    return escape(Object);
  if (N.Size > N.first()->Size + 1 && text(indexOf(N)) == ":")
    emit(Opcode::Clear, Object.object());
  else
    use(UseKind::Remove, Object.object());
}

} // namespace tensorlife::python
