//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Attributes and methods.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

static Place memberOf(Lowering &Out, const Value &Object, StringRef Name,
                      bool IsStorage = false) {
  // What follows a space is no part of a field's spelling.
  return Object.Where ? Object.object() /
                            Out.W.P.field(IsStorage ? (Name + " entries").str()
                                                    : Name.str())
                      : Place();
}

static Type findClassVariable(World &W, ClassDefinitionId Class,
                              StringRef Name) {
  for (const ClassDefinitionId Next : W.lineageOf(Class)) {
    Slot &Shared = W.classVariable(Next, Name);
    W.watch(Shared);
    if (!Shared.Held.empty())
      return Shared.Held.opened();
  }
  return {};
}

/// Runs __getattr__, unless the constructor has stored \p Name. What that
/// gives is not followed, since it serves all names at once.
void Lowering::lookUpMissing(Atom A, const Value &Object, StringRef Name,
                             const Node &N) {
  const auto Class = A.id<ClassDefinition>();
  if (!W.findMethod(Class, "__getattr__") || W.initialises(Class, Name))
    return;
  // The object may have the member after all.
  const Value Found = oneOf(2, [&](unsigned IsMissing) {
    return IsMissing ? callOnInstance(A, Object, "__getattr__",
                                      Arguments(N, Value(Kind::Plain)))
                     : Kind::None;
  });
  const SaveAndRestore Blamed(Blame, {Doubt::Indirect});
  escape(Found);
  read(UseKind::Metadata, Found, Access::Any);
}

Value Lowering::attributeOfInstance(Atom A, const Value &Object, StringRef Name,
                                    const Node &N) {
  const auto Class = A.id<ClassDefinition>();
  if (const DefinitionId Method = W.findMethod(Class, Name)) {
    if (W.bindingOf(Method) == FunctionInfo::Property)
      return callOnInstance(A, Object, Name, Arguments(N));
    if (W.bindingOf(Method) == FunctionInfo::Static)
      return Atom(Kind::Function, Method);
    return {Atom(Kind::Method, Method, Class.index()), Object.Where};
  }
  if (Name == "__class__")
    return Atom(Kind::Class, Class);
  if (Name == "__dict__") {
    use(UseKind::Escape, placeOf(Object));
    noteUnnamedReplacement(A);
    return Kind::Unknown;
  }
  if (isOneOf(Name, "_parameters _modules"))
    escape(Object);
  if (Name == "training" && W.isModule(Class))
    return Kind::Plain;

  lookUpMissing(A, Object, Name, N);
  Slot &Stored = W.member(Class, Name).Value;
  W.watch(Stored);
  Type T = Stored.Held;
  if (T.empty() && Name == "module" && W.isModule(Class))
    return Object;
  // The class's value shows until the object has one of its own.
  if (const Type Shared = findClassVariable(W, Class, Name);
      T.empty() || Shared.isPlain())
    T.add(Shared);
  if (T.empty())
    T = W.Names.StoredAttributes.contains(Name) ? W.read(Stored)
                                                : Kind::Unknown;
  // Nothing here stores it, so it may be a member of some subclass.
  if (T.is(Kind::Unknown) && !W.member(Class, Name).IsStored && A.Second)
    W.set(W.looseAttribute(Name));
  if (T.has(Kind::Unknown) && W.Names.ModelAttributes.contains(Name))
    (T = T.without(Kind::Unknown)).add(LayerKind::Unknown);
  Value V = loadFromHome(T.opened(), memberOf(*this, Object, Name),
                         [&] { return memberOf(*this, Object, Name, true); },
                         Name, {});
  if (V.IsDirect && N.is(Syntax::Attribute) && N[Role::Object].is(Syntax::Name))
    noteContainer(N, V);
  return V;
}

void Lowering::noteContainer(const Node &N, const Value &V) {
  const StringRef Text = text(N);
  if (any_of(F.Containers,
             [&](NameId Id) { return F.Names[Id].Text == Text; }) ||
      any_of(V.T, [&](Atom A) {
        return A.K == Kind::Container && W.shape(A).Form == Shape::Tuple;
      }))
    return;
  const NameId Id = nameFor(N, V.Where);
  Name &Spelled = F.Names[Id];
  Spelled.Release = (Text + ".clear()").str();
  const Binder Root = Def.Bound.lookup(text(N[Role::Object]));
  if (!V.T.is(Kind::Container) || !Root.IsParameter || Root.Stores != 1)
    Spelled.Hazard = "the name may not mean a container there";
  F.Containers.push_back(Id);
}

Value Lowering::attribute(const Value &Object, StringRef Name, const Node &N) {
  return forEachAtom(Object, [&](Atom A, const Value &V) -> Value {
    switch (A.K) {
    case Kind::Library:
      return library(W.word(A) + "." + Name);
    case Kind::Package:
      return loadFromPackage(A, Name);
    case Kind::Class:
      if (const DefinitionId Method =
              W.findMethod(A.id<ClassDefinition>(), Name))
        return W.bindingOf(Method) == FunctionInfo::ClassMethod
                   ? Atom(Kind::Method, Method, A.Detail)
                   : Atom(Kind::Function, Method);
      if (const Type Shared =
              findClassVariable(W, A.id<ClassDefinition>(), Name);
          !Shared.empty())
        return Shared;
      return Name == "apply" ? library("torch.autograd.Function.apply")
                             : Value(Kind::Unknown);
    case Kind::Instance:
      return attributeOfInstance(A, V, Name, N);
    case Kind::Tensor:
    case Kind::Opaque:
      return attributeOfTensor(*this, V, Name);
    case Kind::Layer:
      if (Name == "weight" || Name == "bias")
        return parameterOf(*this, V);
      // Other names lead to the weights too, unseen.
      if (LayerKind(A.Detail) == LayerKind::Unknown
              ? !isModelPart(Name) &&
                    !isOneOf(Name, "config device dtype training")
              : Name.starts_with("_") || Name.contains("weight"))
        escape(V);
      if (LayerKind(A.Detail) != LayerKind::Unknown || Name == "training")
        return Kind::Plain;
      break;
    case Kind::Container:
      if (const std::optional<unsigned> Position =
              positionOfLabel(W.shape(A).Labels, Name))
        return getEntry(A, V, keyOf(*Position));
      if (const Shape &S = W.shape(A);
          S.Form == Shape::Tuple && (Name == "values" || Name == "indices"))
        return getEntry(A, V, keyOf(unsigned(Name == "indices")));
      if (W.shape(A).Form == Shape::NamedLayers)
        return getEntry(A, V, keyOf(Name));
      if (W.shape(A).Form == Shape::Distribution)
        return partOf(*this, getEntry(A, V, keyOf(0U)));
      if (Name == "maxlen")
        return Kind::Plain;
      Blame = {};
      escape(V);
      return Kind::Unknown;
    case Kind::Function:
    case Kind::Closure:
    case Kind::Method:
      // A decorator would pass on only these.
      if (!isOneOf(Name, "__name__ __qualname__ __module__ __doc__"))
        escape(V);
      break;
    case Kind::Plain:
    case Kind::Inert:
      return A;
    default:
      break;
    }
    if (Name == "grad")
      return attributeOfTensor(*this, V, Name);
    if (Name == "dtype" || Name == "device" || Name == "shape")
      return Name == "dtype"    ? Kind::Dtype
             : Name == "device" ? Kind::Device
                                : Kind::Plain;
    W.set(W.looseAttribute(Name));
    return W.Names.ModelAttributes.contains(Name) ||
                   (A.K == Kind::Layer && isModelPart(Name))
               ? Value(LayerKind::Unknown, V.Where)
               : Value(Kind::Unknown);
  });
}

/// Runs the setter of the property \p Name, if it is sure to be that one.
bool Lowering::callSetter(Atom A, const Value &Object, StringRef Name,
                          const Arguments &Args) {
  const auto Class = A.id<ClassDefinition>();
  const DefinitionId Getter = W.findMethod(Class, Name);
  if (!Getter || W.findMethod(Class, "__setattr__"))
    return false;
  const ClassDefinitionId Owner = W.Names.Definitions[Getter].Owner;
  const DefinitionId Setter = W.Names.Classes[Owner].Setters.lookup(Name);
  auto Overrides = [&](ClassDefinitionId Sub) {
    return W.findMethod(Sub, Name) != Getter;
  };
  if (!Setter || (A.Second && any_of(W.subclassesOf(Class), Overrides)))
    return false;
  callBound(Setter, A, Object, Args);
  return true;
}

void Lowering::storeAttribute(const Value &Object, StringRef Name,
                              const Value &Stored, const Node *Target) {
  if (Stored.T.empty())
    return;
  HasAlteredModule |= Name == "forward";
  forEachAtom(Object, [&](Atom A, const Value &Holder) -> Value {
    Blame = {};
    noteReplacement(A, Name, Stored);
    if (A.K != Kind::Instance) {
      if (!storeOnTensor(*this, Holder, Name, Stored, Target)) {
        read(UseKind::Metadata, Holder, Access::Any);
        escape(Stored);
      }
      if (A.K == Kind::Layer)
        escape(Holder);
      else if (Stored.T.has(Kind::Container))
        W.set(W.looseAttribute(Name));
      return Kind::None;
    }
    // A `del` comes here as a store of None, and runs no setter.
    if (Target && !Stored.T.is(Kind::None) &&
        callSetter(A, Holder, Name, Arguments(*Target, Stored)))
      return Kind::None;
    // These give the object other members, or other ways to its own.
    if (isOneOf(Name, "__dict__ __class__")) {
      use(UseKind::Escape, placeOf(Holder));
      noteUnnamedReplacement(A);
      escape(Stored);
      return Kind::None;
    }
    const auto Class = A.id<ClassDefinition>();
    const Value V =
        W.Names.ModelAttributes.contains(Name) ? asModel(Stored) : Stored;
    Member &M = W.member(Class, Name);
    M.IsStored = true;
    W.write(M.Value, W.withoutConstants(V.T));
    if (V.T.isTracked())
      W.set(M.IsTracked);

    const Type Held = W.read(M.IsTracked) ? W.read(M.Value) : Type();
    // A setter, or a reader that is out of sight, may do anything with it.
    if (W.findMethod(Class, Name) || W.findMethod(Class, "__setattr__") ||
        W.Descriptors.contains(Name) || !Holder.Where) {
      escape(V);
      use(UseKind::Unfollowed);
    }
    if (!Held.isTracked() || !Holder.Where)
      return Kind::None;
    const Place Cell = memberOf(*this, Holder, Name);
    auto Storage = [&] { return memberOf(*this, Holder, Name, true); };
    if (Instruction *Store = storeAtHome(Cell, Storage, Held, V, Name, {});
        Store && Store->Kind == Opcode::Copy) {
      Store->Target = Target ? nameFor(*Target, Cell) : NameId();
    }
    if (!Held.mayBeTensor() && !Held.has(Kind::Container))
      return Kind::None;
    appendMissing(W.classInfo(Class).TensorMembers, ArrayRef(Name));
    if (W.read(W.looseAttribute(Name)) || W.read(M.IsExposed)) {
      const Value Member = loadFromHome(Held, Cell, Storage, Name, {});
      if (!any_of(Held, [&](Atom Part) {
            return Part.K == Kind::Container && W.shape(Part).isModule();
          }))
        use(UseKind::EscapeMutable, Member.Where);
    }
    return Kind::None;
  });
}

Value Lowering::callBound(DefinitionId Method, Atom A, const Value &Object,
                          const Arguments &Args) {
  switch (W.bindingOf(Method)) {
  case FunctionInfo::Static:
    return invoke(Method, {}, Args);
  case FunctionInfo::ClassMethod:
    return invoke(Method, {}, Args.withFirst(Atom(Kind::Class, A.Detail)));
  default:
    return invoke(Method, {}, Args.withFirst(Value(A, Object.Where)));
  }
}

std::optional<Value> Lowering::callSpecial(Atom A, const Value &Object,
                                           StringRef Name,
                                           const Arguments &Args) {
  if (!W.findMethod(A.id<ClassDefinition>(), Name))
    return std::nullopt;
  return callOnInstance(A, Object, Name, Args);
}

/// For a method that no class of the project's has.
Value Lowering::callInherited(Atom A, const Value &Object, StringRef Name,
                              const Arguments &Args) {
  const auto Class = A.id<ClassDefinition>();
  if (const Type Alias = findClassVariable(W, Class, Name);
      Alias.is(Kind::Function)) {
    // Later stores to a class variable are not followed.
    doubtCall(Args);
    return call(Alias, Args.withFirst(Object));
  }
  if (W.isModule(Class)) {
    if (Name == "forward")
      return runLayer(*this,
                      W.hasLibraryBase(Class, isMetricBase)
                          ? LayerKind::Guarded
                          : LayerKind::Unknown,
                      Object, Args);
    if (is_contained({"register_buffer", "register_parameter", "add_module"},
                     Name))
      if (const Atom *Word = Args[0].T.sole(Kind::Text);
          Word && Args.Positional.size() > 1) {
        storeAttribute(Object, W.word(*Word), Args[1], nullptr);
        return Kind::None;
      }
    if (const std::optional<Value> Result =
            callOnModule(*this, Object, Name, Args))
      return *Result;
  }
  if (Name.starts_with("assertRaises") &&
      Args.Positional.size() <= 1U + Name.ends_with("Regex"))
    return Atom(Kind::Inert, true);
  if (!isSpecialName(Name))
    lookUpMissing(A, Object, Name, Args.At);
  if (A.Second || W.findMethod(Class, "__getattr__"))
    noteLooseCall(Name);
  if (!isLoggingMethod(Name))
    return callUnknown({Doubt::NoModel, Name.str()}, Args, Object);
  read(UseKind::Export, Args.all(), Access::GradFlag);
  return Kind::None;
}

Value Lowering::callOnInstance(Atom A, const Value &Object, StringRef Name,
                               const Arguments &Args) {
  constexpr size_t OverriderLimit = 4;
  const auto Class = A.id<ClassDefinition>();
  SmallVector<std::pair<DefinitionId, Atom>, 2> Targets;
  if (const DefinitionId Own = W.findMethod(Class, Name);
      Own && !(A.Second && W.Names.Definitions[Own].IsAbstract))
    Targets.emplace_back(Own, A);
  bool HasOthers = false;
  if (A.Second) {
    const size_t Known = Targets.size();
    for (const ClassDefinitionId Sub : W.subclassesOf(Class))
      if (const DefinitionId Overrider =
              W.Names.Classes[Sub].Methods.lookup(Name))
        Targets.emplace_back(Overrider, Atom(Kind::Instance, Sub, true));
    HasOthers = Targets.size() > Known + OverriderLimit;
    // Of many, only a few that train or evaluate are worth their steps.
    if (HasOthers) {
      const auto *Rest = std::stable_partition(
          Targets.begin() + Known, Targets.end(), [&](const auto &Target) {
            const Definition &Overrider = W.Names.Definitions[Target.first];
            return Overrider.Trains || Overrider.Evaluates;
          });
      Targets.truncate(
          std::min<size_t>(Rest - Targets.begin(), Known + 2 * OverriderLimit));
    }
  }
  return oneOf(Targets.size() + (HasOthers || Targets.empty()),
               [&](unsigned Index) {
                 return Index < Targets.size()
                            ? callBound(Targets[Index].first,
                                        Targets[Index].second, Object, Args)
                            : callInherited(A, Object, Name, Args);
               });
}

Value Lowering::callSuper(StringRef Name, const Arguments &Args) {
  DefinitionId Method = Self.Of;
  while (Method && !W.Names.Definitions[Method].Owner)
    Method = W.Names.Definitions[Method].Parent;
  if (!Method || W.Names.Definitions[Method].Parameters.empty())
    return callUnknown({Doubt::Indirect}, Args);
  const ClassDefinitionId Owner = W.Names.Definitions[Method].Owner;
  return forEachAtom(load(W.Names.Definitions[Method].Parameters[0].Name),
                     [&](Atom A, const Value &Object) {
                       if (A.K != Kind::Instance)
                         return callUnknown({Doubt::Indirect}, Args, Object);
                       if (Name == "__init__") {
                         initialise(A, Object, Args, Owner);
                         return Value(Kind::None);
                       }
                       const DefinitionId Next =
                           W.findMethod(A.id<ClassDefinition>(), Name, Owner);
                       return Next ? callBound(Next, A, Object, Args)
                                   : callInherited(A, Object, Name, Args);
                     });
}

Value Lowering::callMethod(const Value &Object, StringRef Name,
                           const Arguments &Args) {
  return forEachAtom(Object, [&](Atom A, const Value &V) -> Value {
    if (A.K == Kind::Library || A.K == Kind::Package || A.K == Kind::Class)
      return call(attribute(V, Name, Args.At), Args);
    if (A.K == Kind::Container)
      return callOnContainer(*this, A, V, Name, Args);
    if (A.K != Kind::Instance)
      return callOnForeign(*this, A, V, Name, Args);

    const auto Class = A.id<ClassDefinition>();
    const DefinitionId Method = W.findMethod(Class, Name);
    if (Method && W.bindingOf(Method) != FunctionInfo::Property)
      return callOnInstance(A, V, Name, Args);
    Slot &Stored = W.member(Class, Name).Value;
    W.watch(Stored);
    const bool IsOwn = any_of(W.lineageOf(Class), [&](ClassDefinitionId Next) {
      return W.Names.Classes[Next].Stored.contains(Name);
    });
    if (!Method && !IsOwn && Stored.Held.empty())
      return callOnInstance(A, V, Name, Args);
    // What a module keeps and calls with tensors is one of its layers.
    Value Callee = attributeOfInstance(A, V, Name, Args.At);
    if (Callee.T.has(Kind::Unknown) && W.isModule(Class) && (IsOwn || Method) &&
        !Callee.T.has(Kind::Function) &&
        any_of(Args.all(), [](const Value &Arg) {
          return Arg.T.mayBeTensor() || Arg.T.has(Kind::Unknown);
        })) {
      (Callee.T = Callee.T.without(Kind::Unknown)).add(LayerKind::Unknown);
      Callee.Where = Callee.Where ? Callee.Where : V.Where;
    }
    return call(Callee, Args);
  });
}

} // namespace tensorlife::python
