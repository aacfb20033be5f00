//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Matches arguments to parameters, and calls the project's functions.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

Arguments Lowering::evaluateArguments(const Node &Call) {
  Arguments Args(Call);
  const Node *List = Call.child(Syntax::Arguments);
  if (!List) {
    Args.Positional.push_back(evaluate(*std::next(Call.children().begin())));
    return Args;
  }
  const Node *LastCall = nullptr;
  for (const Node &Arg : List->children())
    LastCall = Arg.contains(Syntax::Call) ? &Arg : LastCall;
  for (const Node &Arg : List->children()) {
    const bool IsStarred = Arg.is(Syntax::Star) || Arg.is(Syntax::DoubleStar);
    const Node &Given = Arg.is(Syntax::Keyword)    ? Arg[Role::Value]
                        : IsStarred && Arg.first() ? *Arg.first()
                                                   : Arg;
    if (IsStarred)
      Consumed = &Given.bare();
    Value V = evaluate(Given);
    if (LastCall && &Arg < LastCall && !Given.is(Syntax::Name))
      V = snapshot(V);
    Shape *Known = V.T.sole(Kind::Container) ? &W.shape(*V.T.begin()) : nullptr;
    if (Known && IsStarred)
      W.watch(Known->Entries);
    const bool HasKeys =
        Known && !Known->IsUniform && Known->Entries.Held.empty();

    if (Arg.is(Syntax::Keyword)) {
      Args.Named.emplace_back(text(Arg[Role::Name]), V);
    } else if (Arg.is(Syntax::DoubleStar) && HasKeys) {
      for (size_t Index = 0; Index != Known->Fields.size(); ++Index) {
        const StringRef Key = (Known->Fields.begin() + Index)->first;
        Args.Named.emplace_back(
            Key.drop_front(2).drop_back(std::min<size_t>(2, Key.size() - 2)),
            getEntry(*V.T.begin(), V, Key));
      }
    } else if (Arg.is(Syntax::DoubleStar)) {
      Args.NamedSpread.push_back(
          forEachAtom(V, [&](Atom A, const Value &Mapping) {
            return A.K == Kind::Container ? getEntry(A, Mapping)
                   : A.isTracked()        ? partOf(*this, Mapping)
                                          : Value(Kind::Unknown);
          }));
    } else if (Arg.is(Syntax::Star) && HasKeys && Known->Form == Shape::Tuple &&
               Args.Spread.empty()) {
      for (unsigned Position = 0; Known->Fields.count(keyOf(Position));
           ++Position)
        Args.Positional.push_back(getEntry(*V.T.begin(), V, keyOf(Position)));
    } else if (Arg.is(Syntax::Star) || !Args.Spread.empty()) {
      Args.Spread.push_back(IsStarred ? nextOf(V, Arg) : V);
    } else {
      Args.Positional.push_back(V);
    }
  }
  return Args;
}

Value Lowering::evaluateCall(const Node &N) {
  const Node &Written = N[Role::Function];
  const bool IsMethod = Written.is(Syntax::Attribute);
  const Node &First = IsMethod ? Written[Role::Object] : Written;
  const bool IsSuper = IsMethod && First.is(Syntax::Call) &&
                       text(First[Role::Function]) == "super";
  Value Callee = IsSuper ? Value(Kind::Unknown) : evaluate(First);
  const StringRef Name = text(IsMethod ? Written[Role::Name] : Written);

  const Node &Given = *std::next(N.children().begin());
  if (exhaustsIterable(Name) && none_of(Callee.T, [](Atom A) {
        return is_contained({Kind::Function, Kind::Closure, Kind::Method,
                             Kind::Class, Kind::Instance, Kind::Package},
                            A.K);
      }))
    Consumed = Given.is(Syntax::Arguments) ? Given.first() : &Given;
  if (Given.contains(Syntax::Call) && Callee.T.mayBeTensor() &&
      !First.is(Syntax::Name))
    Callee = snapshot(Callee);
  const Arguments Args = evaluateArguments(N);
  if (Callee.T.empty() || Args.isPending()) {
    for (const Atom A : Callee.T)
      if (const DefinitionId Id =
              A.K == Kind::Instance ? W.findMethod(A.id<ClassDefinition>(),
                                                   IsMethod ? Name : "forward")
              : A.K == Kind::Function || A.K == Kind::Closure
                  ? A.id<Definition>()
                  : DefinitionId())
        W.function(Id).IsCalled = true;
    return {};
  }
  // In a chain of calls over several lines, each lies on its own.
  At = locate(IsMethod && text(Written).contains('\n') ? Written[Role::Name]
                                                       : N);
  // Pipelines and transforms are moved too, but are seldom given tensors.
  if (!IsMethod && Def.Moved.contains(Name) &&
      none_of(make_first_range(Args.Named), isPipelineOption) &&
      any_of(Args.all(), [](const Value &V) { return V.T.mayBeTensor(); }))
    Callee = asModel(Callee);
  return IsSuper    ? callSuper(Name, Args)
         : IsMethod ? callMethod(Callee, Name, Args)
                    : call(Callee, Args);
}

/// Whether \p T may be a container with a tensor as one of its entries.
static bool holdsTensor(World &W, const Type &T) {
  auto IsTensor = [&](Slot *Entry) {
    W.watch(*Entry);
    return Entry->Held.mayBeTensor();
  };
  return any_of(T, [&](Atom A) {
    return A.K == Kind::Container &&
           (IsTensor(&W.shape(A).Entries) ||
            any_of(make_second_range(W.shape(A).Fields), IsTensor));
  });
}

Value Lowering::callUnknown(Doubt Cause, const Arguments &Args,
                            const Value &Receiver) {
  const SaveAndRestore Blamed(Blame, std::move(Cause));
  escape(Receiver);
  bool GetsTensor = Receiver.T.mayBeTensor();
  SmallVector<Place, 2> Inputs;
  for (const Value &Arg : Args.all()) {
    escape(Arg);
    const bool HasTensor = Arg.T.mayBeTensor() || holdsTensor(W, Arg.T);
    GetsTensor |= HasTensor;
    if (HasTensor && Arg.Where)
      Inputs.push_back(Arg.Where);
    if (any_of(Arg.T, [&](Atom A) {
          return A.K == Kind::Layer ||
                 (A.K == Kind::Instance &&
                  A.id<ClassDefinition>() != W.receiverOf(Self) &&
                  W.isModule(A.id<ClassDefinition>()));
        }))
      use(UseKind::Train);
  }
  use(UseKind::Unfollowed);
  if (!GetsTensor)
    return Kind::Unknown;
  // A backward pass from the result may go on through what the call was given.
  Operation Op{Origin::Unknown};
  Op.MayCutGraph = true;
  return {Kind::Opaque, compute(temporary(), Op, Inputs).Dest};
}

void Lowering::noteLooseCall(StringRef Name) {
  W.LooseMethods.insert(Name);
  W.function(Self.Of).LooseCalls.insert(Name);
  if (isUnderGuard())
    W.GuardedLooseMethods.insert(Name);
}

Value Lowering::callForResult(Doubt Cause, const Arguments &Args,
                              const Value &Receiver) {
  // What an unknown function has built from tensors may be a criterion too.
  const bool IsOpaqueCallee =
      Cause.Kind == Doubt::Indirect && Receiver.T.is(Kind::Opaque);
  if (&Args.At == Differentiated &&
      (!Receiver.T.isTracked() || IsOpaqueCallee)) {
    const SaveAndRestore Blamed(Blame, Cause);
    if (const std::optional<Value> Loss = runCriterion(*this, Args)) {
      escape(Receiver);
      return *Loss;
    }
  }
  return callUnknown(std::move(Cause), Args, Receiver);
}

Value Lowering::call(const Value &Callee, const Arguments &Args) {
  if (Args.isPending())
    return {};
  return forEachAtom(Callee, [&](Atom A, const Value &V) -> Value {
    switch (A.K) {
    case Kind::Library:
      return callLibrary(*this, W.word(A), Args);
    case Kind::Class:
      return construct(A.id<ClassDefinition>(), Args);
    case Kind::TupleClass:
      return makeNamedTuple(*this, A, Args);
    case Kind::Function:
    case Kind::Closure:
      return invoke(A.id<Definition>(), V, Args);
    case Kind::Method:
      return callBound(A.id<Definition>(), Atom(Kind::Instance, A.Second), V,
                       Args);
    case Kind::Layer:
      return runLayer(*this, LayerKind(A.Detail), V, Args);
    case Kind::Instance: {
      if (const std::optional<Value> Result =
              callSpecial(A, V, "__call__", Args))
        return *Result;
      if (!W.isModule(A.id<ClassDefinition>()))
        break;
      Value Output = callOnInstance(A, V, "forward", Args);
      runHooks(*this, V, Output);
      return Output;
    }
    case Kind::Container:
      if (W.shape(A).Form == Shape::Partial)
        return resume(A, V, Args);
      if (W.shape(A).isModule())
        return runLayers(*this, A, V, Args);
      break;
    default:
      break;
    }
    return callForResult({Doubt::Indirect}, Args, V);
  });
}

Value Lowering::defer(Shape::FormType Form, const Value &Callee,
                      const Arguments &Args) {
  const Value Deferred = makeContainer(
      Args.At, Form, Form == Shape::Generator ? Callee.T.begin()->Detail : 0);
  const Atom A = *Deferred.T.begin();
  putEntry(A, Deferred, "#callee", Callee);
  for (const auto &[Position, Arg] : enumerate(Args.Positional))
    putEntry(A, Deferred, keyOf(unsigned(Position)), Arg);
  for (const auto &[Name, Arg] : Args.Named)
    putEntry(A, Deferred, keyOf(Name), Arg);
  for (const Value &Arg : concat<const Value>(Args.Spread, Args.NamedSpread))
    putEntry(A, Deferred, "#rest", Arg);
  return Deferred;
}

Value Lowering::resume(Atom A, const Value &Deferred, const Arguments &More) {
  if (count(Iterating, A) > 1)
    return callUnknown({Doubt::Indirect}, More, Deferred);
  const SaveAndRestore Outer(Iterating);
  Iterating.push_back(A);
  Shape &S = W.shape(A);
  Arguments Args(More.At);
  Value Callee;
  for (size_t Index = 0; Index != S.Fields.size(); ++Index) {
    const StringRef Key = (S.Fields.begin() + Index)->first;
    const Value Kept = getEntry(A, Deferred, Key);
    if (Key == "#callee")
      Callee = Kept;
    else if (Key == "#rest")
      Args.Spread = Args.NamedSpread = {Kept};
    else if (Key.starts_with("["))
      Args.Named.emplace_back(Key.drop_front(2).drop_back(2), Kept);
    else
      Args.Positional.push_back(Kept);
  }
  append_range(Args.Positional, More.Positional);
  append_range(Args.Named, More.Named);
  append_range(Args.Spread, More.Spread);
  append_range(Args.NamedSpread, More.NamedSpread);
  if (Args.isPending() || Callee.T.empty())
    return {};
  return S.Form == Shape::Partial ? call(Callee, Args)
                                  : invoke(Callee.T.begin()->id<Definition>(),
                                           Callee, Args, /*Resumes=*/true);
}

/// Other defaults were evaluated where the function is defined.
static Type typeOfDefault(World &W, FileId File, const Node *Default) {
  if (Default && Default->is(Syntax::String) &&
      W.Names.text(File, *Default).trim("'\"") == "cpu")
    return Atom(Kind::Text, W.wordFor("cpu"));
  if (Default && (Default->is(Syntax::True) || Default->is(Syntax::False)))
    return Atom(Kind::Bool, Default->is(Syntax::True));
  if (Default && Default->is(Syntax::None))
    return Kind::None;
  return Default && !Default->contains(Syntax::Name) &&
                 !Default->is(Syntax::List) && !Default->is(Syntax::Dictionary)
             ? Kind::Plain
             : Kind::Unknown;
}

SmallVector<Value, 4> Lowering::matchArguments(DefinitionId Id,
                                               const Arguments &Args) {
  const Definition &Callee = W.Names.Definitions[Id];
  SmallVector<Value, 4> Matched;
  ArrayRef<Value> Positional = Args.Positional;
  for (const Parameter &P : Callee.Parameters) {
    if (P.Kind == Parameter::Rest || P.Kind == Parameter::NamedRest) {
      const bool ByName = P.Kind == Parameter::NamedRest;
      const Value Rest = makeContainer(*Callee.Whole, ByName ? Shape::Dictionary
                                                             : Shape::Tuple);
      for (const auto &[Position, Arg] :
           enumerate(std::exchange(Positional, {})))
        putEntry(*Rest.T.begin(), Rest, keyOf(unsigned(Position)), Arg);
      for (const auto &[Name, Arg] : Args.Named)
        if (const StringRef Given = Name;
            ByName && none_of(Callee.Parameters, [&](const Parameter &Other) {
              return Other.Name == Given;
            }))
          putEntry(*Rest.T.begin(), Rest, keyOf(Name), Arg);
      for (const Value &Arg : ByName ? Args.NamedSpread : Args.Spread)
        putEntry(*Rest.T.begin(), Rest, {}, Arg);
      Matched.push_back(Rest);
    } else if (P.Kind == Parameter::Plain && !Positional.empty()) {
      Matched.push_back(Positional.front());
      Positional = Positional.drop_front();
    } else if (const Value *Named = Args.find(P.Name);
               Named && !Named->T.IsOpen) {
      Matched.push_back(*Named);
    } else {
      SmallVector<Value, 2> Either(Named ? ArrayRef(*Named)
                                         : ArrayRef(Args.NamedSpread));
      if (P.Kind == Parameter::Plain && !Named)
        append_range(Either, Args.Spread);
      if (Either.empty() || (P.Default && !(Named && Named->Written)))
        Either.emplace_back(typeOfDefault(W, Callee.File, P.Default));
      Matched.push_back(anyOf(Either));
    }
  }
  return Matched;
}

/// A function is not lowered again for each number or string.
static Type generalise(World &W, const Type &T) {
  Type General;
  General.IsOpen = T.IsOpen || T.has(Kind::Unknown) || T.has(Kind::Opaque);
  for (const Atom A : T)
    General.add(A.K == Kind::Integer ||
                        (A.K == Kind::Text && W.word(A) != "cpu")
                    ? Kind::Plain
                    : A);
  return General;
}

Value Lowering::invokeAsWritten(DefinitionId Id, const Value &Closure,
                                const Arguments &Args, bool Resumes) {
  const Definition &Callee = W.Names.Definitions[Id];
  FunctionInfo &Info = W.function(Id);
  W.watch(Info);
  if (Callee.IsGenerator && !Resumes)
    return defer(Shape::Generator,
                 Closure.Where ? Closure : Value(Atom(Kind::Function, Id)),
                 Args);
  Info.IsCalled = true;
  Info.IsCalledUnderGuard |= isUnderGuard();
  if (Callee.ReadsFrames)
    readVariables();

  const SmallVector<Value, 4> Matched = matchArguments(Id, Args);
  SmallVector<Type, 4> Types;
  for (const Value &Arg : Matched)
    Types.push_back(generalise(W, Arg.T));
  const bool HasReceiver = W.takesReceiver(Id);
  if (HasReceiver)
    Types[0].IsOpen = false;
  Specialisation &Target = W.specialise(Id, Types);
  Self.Callees.push_back(&Target);

  const Value &Receiver = HasReceiver ? Matched[0] : Closure;
  SmallVector<Place, 4> Pointers{
      Receiver.Where ? put(temporary(), Receiver).Dest : Place()};
  SmallVector<VariableId, 8> Keys(1);
  for (const auto &[Arg, Taken] :
       drop_begin(zip(Matched, Target.Parameters), HasReceiver)) {
    // The callee may replace a member or a global while it has the old one.
    if (Arg.IsDirect && !Arg.IsFresh &&
        (!Arg.Where.Path.empty() || F.Variables[Arg.Where.Root].Shared))
      markAliased(Arg.T);
    const SiteId Source = siteOf(Arg);
    Pointers.emplace_back();
    if (Taken.isTracked()) {
      Instruction &Copy = put(temporary(), Arg);
      Copy.Source = Copy.Kind == Opcode::Copy ? Source : SiteId();
      Pointers.back() = addressOf(Place(Copy.Dest));
    }
    Keys.push_back(Arg.Key);
    if (const Atom *Constant = Arg.T.sole(Kind::Integer))
      F.Variables[Keys.back() = temporary().Root].Constant =
          int(Constant->Detail);
  }
  Instruction &Call = emit(Opcode::Call, temporary(), Pointers);
  Call.Callee = FunctionId(Target.Number);
  Call.KeyArgs = ArrayRef(Keys);
  const Type Result = W.read(Target.Result);
  if (Info.ReplacesResult && Result.mayBeTensor())
    return Kind::Unknown;
  return {Result, Result.isTracked() ? Call.Dest : Place()};
}

} // namespace tensorlife::python
