//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Python's containers, and the built-ins that take them.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tensorlife::python {

static Value collect(Lowering &Out, Shape::FormType Form,
                     const Arguments &Args) {
  Value Made = Out.makeContainer(Args.At, Form, 6);
  const Atom A = *Made.T.begin();
  if (!Args.Positional.empty() && !Args[0].T.isPlain())
    Out.extend(A, Made, Args[0], Args.At);
  for (const auto &[Name, V] : Args.Named)
    if (Form == Shape::Dictionary)
      Out.putEntry(A, Made, Out.keyOf(Name), V);
    else if (Name == "key" && !Args.Positional.empty())
      Out.read(UseKind::Data,
               Out.call(V, Arguments(Args.At, Out.nextOf(Args[0], Args.At))));
  for (const Value &V : Args.NamedSpread)
    Out.putEntry(A, Made, {}, V);
  return Made;
}

static Value viewOf(Lowering &Out, Shape::FormType Form, const Node &Site,
                    ArrayRef<Value> Sources) {
  Value View = Out.makeContainer(Site, Form);
  for (const auto &[Position, Source] : enumerate(Sources))
    Out.putEntry(*View.T.begin(), View, Out.keyOf(unsigned(Position)), Source);
  return View;
}

/// Any of the entries of \p Iterable, outside a loop over them.
static Value anyEntry(Lowering &Out, const Value &Iterable, const Node &Site) {
  if (Iterable.T.has(Kind::Container) && Iterable.Where && !Iterable.IsFresh)
    Out.use(UseKind::Entries, Iterable.object());
  Value Entry = Out.nextOf(Iterable, Site);
  Entry.Key = {};
  return Entry;
}

/// Whether \p T may be an object or a container, with arithmetic of its own.
static bool mayBeObject(const Type &T) {
  return any_of(T, [](Atom A) { return A.K > Kind::Opaque; });
}

/// For sum() and abs(), which give the kind of value that they get.
static Value addUp(Lowering &Out, const Value &Term, const Value &Start,
                   const Arguments &Args) {
  if (mayBeObject(Term.T) || (Start.T.isTracked() && !Term.T.mayBeTensor()))
    return Out.callUnknown(Out.Blame, Args.withFirst(Term));
  if (!Term.T.mayBeTensor())
    return Term.T.isPlain() ? Value(Kind::Plain)
                            : Value(Term.T.empty() ? Type() : Kind::Unknown);
  return applyArithmetic(Out, "+", Term, Start, Args.At);
}

static Value sum(Lowering &Out, const Arguments &Args) {
  const Value *Start = Args.find(1, "start");
  Value Total = addUp(
      Out, mayBeObject(Args[0].T) ? anyEntry(Out, Args[0], Args.At) : Args[0],
      Start ? *Start : Value(Kind::Plain), Args);
  // The sum of no tensors, or of no rows, is a number.
  if (Total.T.has(Kind::Tensor))
    Total.T.add(Kind::Plain);
  return Total;
}

static Value extreme(Lowering &Out, const Arguments &Args) {
  SmallVector<Value, 3> Candidates = Args.Positional;
  if (Candidates.size() == 1)
    Candidates[0] = anyEntry(Out, Candidates[0], Args.At);
  if (const Value *Default = Args.find("default"))
    Candidates.push_back(*Default);
  if (Candidates.empty())
    return Out.callUnknown({Doubt::NoModel, "max"}, Args);
  Value Best = Out.anyOf(Candidates);
  const Value *Key = Args.find("key");
  Out.read(UseKind::Data,
           Key ? Out.call(*Key, Arguments(Args.At, Best)) : Best);
  return Best.T.isPlain() ? Value(Kind::Plain) : Best;
}

static Value copyOf(Lowering &Out, const Arguments &Args) {
  return Out.forEachAtom(Args[0], [&](Atom A, const Value &V) {
    if (A.K == Kind::Container && !Out.W.shape(A).isLazy())
      return collect(Out, Out.W.shape(A).Form, Arguments(Args.At, V));
    return A.isTracked() ? Out.callUnknown({Doubt::NoModel, "copy"}, Args)
                         : Value(A);
  });
}

static std::optional<Value> defineNamedTuple(Lowering &Out,
                                             const Arguments &Args) {
  const Value *Fields = Args.find(1, "field_names");
  if (!Fields || !Fields->Written || Fields->Written->contains(Syntax::Name))
    return std::nullopt;
  SmallVector<StringRef> Names;
  SplitString(Out.text(*Fields->Written), Names, " \t\r\n,'\"()[]");
  if (any_of(Names, [](StringRef Name) {
        return Name.find_first_of("#\\+") != StringRef::npos;
      }))
    return std::nullopt;
  return Value(Atom(Kind::TupleClass, Out.W.wordFor(join(Names, " "))));
}

std::optional<unsigned> positionOfLabel(StringRef Labels, StringRef Name) {
  unsigned Position = 0;
  for (const StringRef Label : split(Labels, ' ')) {
    if (Label == Name)
      return Position;
    ++Position;
  }
  return std::nullopt;
}

Value makeNamedTuple(Lowering &Out, Atom Class, const Arguments &Args) {
  if (!Args.NamedSpread.empty())
    return Out.callUnknown({Doubt::NoModel, "namedtuple"}, Args);
  constexpr unsigned FirstOrdinal = 8;
  Value Made =
      Out.makeTuple(Args.At, Args.Positional, FirstOrdinal + Class.Detail);
  const Atom A = *Made.T.begin();
  const StringRef Labels = Out.W.shape(A).Labels = Out.W.word(Class);
  for (const auto &[Name, V] : Args.Named)
    if (const std::optional<unsigned> Position = positionOfLabel(Labels, Name))
      Out.putEntry(A, Made, Out.keyOf(*Position), V);
  for (const Value &V : Args.Spread)
    Out.putEntry(A, Made, {}, V);
  return Made;
}

std::optional<Value> callCollection(Lowering &Out, Behaviour Does,
                                    const Arguments &Args) {
  const bool IsFollowed = Args.Spread.empty();
  switch (Does) {
  case Behaviour::Set:
    Out.read(UseKind::Metadata, Args.all(), Access::Identity);
    return collect(Out, Shape::List, Args);
  case Behaviour::List:
  case Behaviour::Tuple:
  case Behaviour::Dictionary:
    return collect(Out,
                   Does == Behaviour::List    ? Shape::List
                   : Does == Behaviour::Tuple ? Shape::Tuple
                                              : Shape::Dictionary,
                   Args);
  case Behaviour::Deque: {
    Value Made = collect(Out, Shape::List, Args);
    Out.W.shape(*Made.T.begin()).IsBounded = Args.find(1, "maxlen");
    return Made;
  }
  case Behaviour::DefaultDictionary: {
    Value Made = Out.makeContainer(Args.At, Shape::Dictionary, 7);
    Shape &S = Out.W.shape(*Made.T.begin());
    S.AddsKeys = true;
    S.RunsLater = !Args.Positional.empty() && !Args[0].T.is(Kind::Library);
    Out.putEntry(*Made.T.begin(), Made, {},
                 Args.Positional.empty()
                     ? Value(Kind::None)
                     : Out.call(Args[0], Arguments(Args.At)));
    return Made;
  }
  case Behaviour::NamedTupleClass:
    return defineNamedTuple(Out, Args);
  case Behaviour::ShallowCopy:
    return copyOf(Out, Args);
  case Behaviour::Pick:
  case Behaviour::Next:
    return Args.Positional.size() > 1
               ? Out.anyOf({anyEntry(Out, Args[0], Args.At), Args[1]})
               : anyEntry(Out, Args[0], Args.At);
  case Behaviour::Iterate: {
    SmallVector<Value, 2> Sources;
    copy_if(concat<const Value>(Args.Positional, Args.Spread),
            std::back_inserter(Sources),
            [](const Value &V) { return !V.T.isPlain(); });
    if (const Value *Named = Args.find("iterable"))
      Sources.push_back(*Named);
    return Sources.empty() ? Value(Kind::Plain)
                           : viewOf(Out, Shape::Iterator, Args.At, Sources);
  }
  case Behaviour::Zip:
  case Behaviour::Enumerate:
  case Behaviour::Map:
    if (!IsFollowed || Args.Positional.empty())
      return std::nullopt;
    return viewOf(Out,
                  Does == Behaviour::Zip   ? Shape::Zip
                  : Does == Behaviour::Map ? Shape::Map
                                           : Shape::Enumerate,
                  Args.At, Args.Positional);
  case Behaviour::Sum:
    return sum(Out, Args);
  case Behaviour::Absolute:
    return addUp(Out, Args[0], Kind::Plain, Args);
  case Behaviour::Extreme:
    return extreme(Out, Args);
  case Behaviour::Length:
    return Out.forEachAtom(Args[0], [&](Atom A, const Value &V) {
      if (A.K == Kind::Container && V.Where)
        Out.measure(V);
      else if (A.K != Kind::Instance ||
               !Out.callSpecial(A, V, "__len__", Arguments(Args.At)))
        Out.read(UseKind::Metadata, V);
      return Value(Kind::Plain);
    });
  default:
    return std::nullopt;
  }
}

static Value callOnDistribution(Lowering &Out, Atom A,
                                const Value &Distribution, StringRef Name,
                                const Arguments &Args) {
  const Value Result = applyFunction(
      Out, "distribution",
      Args.withFirst(Out.getEntry(A, Distribution, Out.keyOf(0U))));
  Out.F.Blocks[Out.Current].Instructions.back().Op.CutsGraph = Name == "sample";
  return Result;
}

Value callOnContainer(Lowering &Out, Atom A, const Value &Container,
                      StringRef Name, const Arguments &Args) {
  Shape &S = Out.W.shape(A);
  if (S.Form == Shape::Distribution)
    return callOnDistribution(Out, A, Container, Name, Args);
  if (const std::optional<Value> Result =
          S.isModule() ? callOnModule(Out, Container, Name, Args)
                       : std::nullopt)
    return *Result;
  // A progress bar has these, but a generator's close() runs its code.
  if (S.isLazy() && S.Form != Shape::Generator &&
      (isLoggingMethod(Name) || isOneOf(Name, "update close refresh write"))) {
    Out.read(UseKind::Export, Args.all(), Access::GradFlag);
    return Kind::None;
  }
  if (S.isLazy() || !Container.Where)
    return Out.callUnknown({Doubt::NoModel, Name.str()}, Args, Container);

  const Place Object = Container.object();
  const StringRef Key = S.isMapping() ? Out.keyOf(Args[0]) : StringRef();
  const bool AddsLayer =
      isOneOf(Name, "add_module register_module set_submodule");
  if (S.isMapping() && Name != "update" && !AddsLayer)
    Out.read(UseKind::Data, Args[0], Access::Identity);
  if (AddsLayer ||
      isOneOf(Name, "append appendleft add put put_nowait insert")) {
    const Value &Item = Args[AddsLayer || Name == "insert"];
    if (S.IsBounded)
      Out.use(UseKind::Remove, Object);
    if (Name == "add")
      Out.read(UseKind::Metadata, Item, Access::Identity);
    Instruction &Store =
        Out.putEntry(A, Container, {}, S.isModule() ? Out.asModel(Item) : Item);
    Store.Appends = Store.Kind == Opcode::Copy;
    Store.AtFront = Name == "appendleft" || Name == "insert";
    return Kind::None;
  }
  if (Name == "extend" || Name == "update") {
    // A set tells tensors apart by their identity.
    if (Name == "update" && !S.isMapping())
      Out.read(UseKind::Metadata, Args.all(), Access::Identity);
    for (const Value &From : Args.Positional)
      Out.extend(A, Container, From, Args.At);
    for (const auto &[Given, V] : Args.Named)
      Out.putEntry(A, Container, Out.keyOf(Given), V);
    for (const Value &V : Args.NamedSpread)
      Out.putEntry(A, Container, {}, V);
    return Kind::None;
  }
  if (Name == "clear") {
    Out.emit(Opcode::Clear, Object);
    return Kind::None;
  }
  if (isOneOf(Name, "get pop popleft get_nowait setdefault")) {
    if (Name == "setdefault") {
      Out.keepAsKey(Args[0]);
      const Value Default =
          Args.Positional.size() > 1 ? Args[1] : Value(Kind::None);
      // A list that is there already stays, with all that it has gathered.
      const bool Gathers = Default.T.is(Kind::Container);
      Instruction &Store =
          Out.putEntry(A, Container, Gathers ? "" : Key, Default);
      Store.Appends = Gathers && Store.Kind == Opcode::Copy;
    }
    Out.use(S.isMapping() && !Name.starts_with("pop") ? UseKind::Entries
                                                      : UseKind::Remove,
            Object);
    Value Entry = Out.snapshot(Out.getEntry(A, Container, Key));
    // A key that is taken out holds nothing any more.
    if (Name == "pop" && !Key.empty() && !S.IsUniform)
      Out.emit(Opcode::Clear, Object / Out.W.P.field(Key));
    if (!S.isMapping() || Name == "setdefault" ||
        (Name == "pop" && Args.Positional.size() < 2))
      return Entry;
    return Out.anyOf(
        {Entry, Args.Positional.size() > 1 ? Args[1] : Value(Kind::None)});
  }
  if (Name == "items" || Name == "values")
    return viewOf(Out, Name == "items" ? Shape::Items : Shape::Values, Args.At,
                  Container);
  if (Name == "copy")
    return copyOf(Out, Arguments(Args.At, Container));
  if (isOneOf(Name, "keys empty qsize full join task_done")) {
    Out.use(UseKind::Count, Object);
    return Name == "keys" ? viewOf(Out, Shape::Iterator, Args.At, Container)
                          : Value(Kind::Plain);
  }
  if (isOneOf(Name, "index count remove discard sort reverse rotate")) {
    Out.use(Name == "remove" || Name == "discard" ? UseKind::Remove
                                                  : UseKind::Entries,
            Object);
    Out.read(UseKind::Data, Args.withFirst(Container).all(), Access::Identity);
    return Kind::Plain;
  }
  return Out.callUnknown({Doubt::NoModel, Name.str()}, Args, Container);
}

} // namespace tensorlife::python
