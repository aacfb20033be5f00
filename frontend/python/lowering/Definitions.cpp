//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The statements that define functions and classes, with their decorators.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"

using namespace llvm;

namespace tensorlife::python {

/// The table's name for the function of a decorator, with or without a call.
static StringRef libraryName(World &W, const Value &V) {
  const Atom *Named = V.T.sole(Kind::Library);
  return Named ? W.word(*Named) : "";
}

static const Node *withoutCall(const Node *N) {
  return N->is(Syntax::Call) ? &(*N)[Role::Function] : N;
}

void Lowering::decorate(DefinitionId Id) {
  const Node *Decorated = W.Names.Definitions[Id].Decorated;
  if (!Decorated)
    return;
  FunctionInfo &Info = W.function(Id);
  auto Summary = [&] {
    return std::tuple(Info.Binding, Info.Guard, Info.IsContextManager,
                      Info.Autocasts, Info.CachesResult,
                      Info.HasUnknownDecorator);
  };
  const auto Before = Summary();
  for (const Node &Decorator : Decorated->children()) {
    if (!Decorator.is(Syntax::Decorator) || !Decorator.first())
      continue;
    const Node &Written = *Decorator.first();
    escapeNamed(Written);
    const Value Callee = evaluate(*withoutCall(&Written));
    const StringRef Name = libraryName(W, Callee);
    const Behaviour Does =
        Name.empty() ? Behaviour::Unknown : behaviourOf(Name);
    Info.IsScripted |= Does == Behaviour::Scripts;
    Info.Autocasts |= Does == Behaviour::Autocast;
    if (Callee.T.empty() || Does == Behaviour::Autocast ||
        Does == Behaviour::Wraps || Does == Behaviour::Scripts ||
        Does == Behaviour::NoEffect)
      continue;
    if (is_contained(
            {Behaviour::NoGrad, Behaviour::EnableGrad, Behaviour::SetGrad},
            Does)) {
      const Arguments Args = Written.is(Syntax::Call)
                                 ? evaluateArguments(Written)
                                 : Arguments(Written);
      Info.Guard = modeSetBy(Does, Args);
      continue;
    }
    switch (decorationOf(Name)) {
    case Decoration::Static:
      Info.Binding = FunctionInfo::Static;
      break;
    case Decoration::ClassMethod:
      Info.Binding = FunctionInfo::ClassMethod;
      break;
    case Decoration::CachedProperty:
      Info.CachesResult = true;
      [[fallthrough]];
    case Decoration::Property:
      Info.Binding = FunctionInfo::Property;
      break;
    case Decoration::ContextManager:
      Info.IsContextManager = true;
      break;
    case Decoration::Memoise:
      Info.IsMemoised = Info.CachesResult = Info.HasUnknownDecorator = true;
      break;
    case Decoration::Transparent:
      break;
    default:
      // It is taken to call the function as it is called itself.
      Info.HasUnknownDecorator = true;
      // It may also add the function to a class that it is given.
      for (const Node &Given : Written.subtree())
        if (Given.is(Syntax::Name) && Given.As == Role::None)
          noteUnnamedReplacement(load(text(Given)).T);
      if (Callee.T.has(Kind::Guard) || any_of(Callee.T, [&](Atom A) {
            if (A.K != Kind::Function && A.K != Kind::Closure &&
                A.K != Kind::Class)
              return false;
            const bool IsClass = A.K == Kind::Class;
            const Definition &Around =
                W.Names.Definitions
                    [IsClass ? W.Names.Classes[A.id<ClassDefinition>()].Parent
                             : A.id<Definition>()];
            const StringRef Text = W.Names.text(
                Around.File,
                IsClass ? *W.Names.Classes[A.id<ClassDefinition>()].Whole
                        : *Around.Whole);
            return Text.contains("no_grad") ||
                   Text.contains("inference_mode") ||
                   Text.contains("set_grad_enabled");
          }))
        Info.Guard = Mode::Unknown;
    }
  }
  if (Before != Summary())
    W.notify(Info);
}

void Lowering::defineFunction(const Node &N) {
  const DefinitionId Id = W.Names.DefinitionAt.lookup(&N);
  decorate(Id);
  for (const Parameter &P : W.Names.Definitions[Id].Parameters) {
    if (P.Default && P.Default->contains(Syntax::Name))
      escape(evaluate(*P.Default));
    if (P.Annotation)
      escapeNamed(*P.Annotation);
  }
  // The result's annotation and the type parameters have no role.
  for (const Node &Part : N.children())
    if (Part.As == Role::None)
      escapeNamed(Part);
  if (!W.Names.Definitions[Id].Owner)
    store(W.Names.Definitions[Id].Name, closureOf(Id));
}

void Lowering::defineClass(const Node &N, const Node *Decorated) {
  const ClassDefinitionId Id = W.Names.ClassAt.lookup(&N);
  auto NoteRecord = [&](const Value &V) {
    const bool IsRecord = decorationOf(libraryName(W, V)) == Decoration::Record;
    if (IsRecord && !std::exchange(W.classInfo(Id).IsRecord, true))
      W.notify(W.classInfo(Id));
    return IsRecord;
  };
  for (const Node &Base : N[Role::Superclasses].children()) {
    escapeNamed(Base);
    if (Base.is(Syntax::Keyword))
      continue;
    const Value V =
        evaluate(Base.is(Syntax::Subscript) ? Base[Role::Value] : Base);
    if (!NoteRecord(V))
      for (const Atom A : V.T)
        W.addBase(Id, A);
  }
  if (Decorated)
    for (const Node &Decorator : Decorated->children())
      if (Decorator.is(Syntax::Decorator) && Decorator.first()) {
        escapeNamed(Decorator);
        const Value Callee = evaluate(*withoutCall(Decorator.first()));
        NoteRecord(Callee);
        // The project's own decorator shows what it does to the class.
        if (any_of(Callee.T, [&](Atom A) { return W.isFunction(A); }))
          call(evaluate(*Decorator.first()),
               Arguments(Decorator, Value(Atom(Kind::Class, Id))));
      }

  for (const Node &S : N[Role::Body].subtree().drop_front())
    if (S.is(Syntax::Function) &&
        W.Names.Definitions[W.Names.DefinitionAt.lookup(&S)].Owner == Id)
      defineFunction(S);
  noteReplacementsIn(Id, N[Role::Body]);
  for (const Node &S : N[Role::Body].children()) {
    if (const Node *Inner = S.is(Syntax::Class) ? &S : S.child(Syntax::Class))
      defineClass(*Inner, Inner == &S ? nullptr : &S);
    else if (!S.contains(Syntax::Function))
      escapeNamed(S);
    const Node *Assignment =
        S.is(Syntax::Expression) ? S.child(Syntax::Assignment) : nullptr;
    if (!Assignment || !Assignment->child(Role::Right))
      continue;
    // What all instances share is not followed.
    const Node &Source = (*Assignment)[Role::Right];
    const StringRef Name = text((*Assignment)[Role::Left]);
    const Value V = evaluate(Source);
    escape(V);
    const bool IsProperty = text(*withoutCall(&Source)) == "property";
    if (IsProperty)
      W.set(W.AltersModules);
    if (IsProperty || V.T.has(Kind::Instance))
      W.Descriptors.insert(Name);
    W.write(W.classVariable(Id, Name), V.T.isTracked() ? Kind::Unknown : V.T);
  }
  if (Def.Bound.count(W.Names.Classes[Id].Name))
    store(W.Names.Classes[Id].Name, Atom(Kind::Class, Id));
}

} // namespace tensorlife::python
