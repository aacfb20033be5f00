//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The statement that defines a class, and the making of its objects.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

void Lowering::noteMetaclass(ClassDefinitionId Class, const Value &Metaclass) {
  if (Metaclass.T.empty() || libraryName(Metaclass) == "abc.ABCMeta")
    return;
  const bool MakesObjects = any_of(Metaclass.T, [&](Atom A) {
    return A.K == Kind::Class &&
           W.findMethod(A.id<ClassDefinition>(), "__call__");
  });
  ClassInfo &Info = W.classInfo(Class);
  W.set(MakesObjects ? Info.IsIntercepted : Info.MayBeIntercepted);
}

/// The name goes on meaning the class, whatever the decorator returns.
void Lowering::decorateClass(ClassDefinitionId Class, const Node &Decorator) {
  escapeNamed(Decorator);
  const Value Callee = evaluate(Decorator.withoutCall());
  const Decoration Does = decorationOf(libraryName(Callee));
  if (Does == Decoration::Record)
    return defineRecord(Class, Decorator);
  if (Callee.T.empty() || Does == Decoration::Transparent)
    return;

  auto IsCallable = [&](Atom A) {
    return W.isFunction(A) || A.K == Kind::Instance;
  };
  // The project's own decorator shows what it does to the class.
  const Atom Given(Kind::Class, Class);
  const Type Result =
      Callee.T.has(Kind::Class) || any_of(Callee.T, IsCallable)
          ? call(evaluate(Decorator), Arguments(Decorator, Value(Given))).T
          : Kind::Unknown;
  ClassInfo &Info = W.classInfo(Class);
  if (Does == Decoration::Memoise || any_of(Result, IsCallable))
    W.set(Info.IsIntercepted);
  else if (!Result.empty() &&
           !(Result.is(Kind::Class) && is_contained(Result, Given)))
    W.set(Info.MayBeIntercepted);
}

/// What all instances share is not followed.
void Lowering::defineClassVariable(ClassDefinitionId Class,
                                   const Node &Assignment) {
  const Node &Source = Assignment[Role::Right];
  const StringRef Name = text(Assignment[Role::Left]);
  const DefinitionId Method =
      W.Names.Classes[Class].Methods.lookup(text(Source));
  const Value V = Method && W.bindingOf(Method) == FunctionInfo::Ordinary
                      ? Atom(Kind::Function, Method)
                      : evaluate(Source);
  escape(V);
  noteReplacement(Atom(Kind::Class, Class), Name, V);
  const bool IsProperty = text(Source.withoutCall()) == "property";
  if (IsProperty)
    W.set(W.AltersModules);
  if (IsProperty || V.T.has(Kind::Instance))
    W.Descriptors.insert(Name);
  if (IsProperty || any_of(V.T, [&](Atom A) {
        return A.K == Kind::Instance &&
               (W.findMethod(A.id<ClassDefinition>(), "__get__") ||
                W.findMethod(A.id<ClassDefinition>(), "__set__"));
      }))
    W.set(W.classInfo(Class).IsIntercepted);
  W.write(W.classVariable(Class, Name), V.T.isTracked() ? Kind::Unknown : V.T);
}

void Lowering::defineClass(const Node &N, const Node *Decorated) {
  const ClassDefinitionId Id = W.Names.ClassAt.lookup(&N);
  for (const Node &Base : N[Role::Superclasses].children()) {
    escapeNamed(Base);
    if (Base.is(Syntax::Keyword)) {
      if (text(Base[Role::Name]) == "metaclass")
        noteMetaclass(Id, evaluate(Base[Role::Value]));
      continue;
    }
    const Value V =
        evaluate(Base.is(Syntax::Subscript) ? Base[Role::Value] : Base);
    if (decorationOf(libraryName(V)) == Decoration::Record)
      defineRecord(Id, Base);
    else
      for (const Atom A : V.T)
        W.addBase(Id, A);
  }
  if (Decorated)
    for (const Node &Decorator : Decorated->children())
      if (Decorator.is(Syntax::Decorator) && Decorator.first())
        decorateClass(Id, *Decorator.first());
  for (const StringRef Name : make_first_range(W.Names.Classes[Id].Methods))
    if (isSpecialName(Name) && !isModelledMethod(Name))
      W.set(W.classInfo(Id).IsIntercepted);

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
    if (const Node *Assignment =
            S.is(Syntax::Expression) ? S.child(Syntax::Assignment) : nullptr;
        Assignment && Assignment->child(Role::Right))
      defineClassVariable(Id, *Assignment);
  }
  if (Def.Bound.count(W.Names.Classes[Id].Name))
    store(W.Names.Classes[Id].Name, Atom(Kind::Class, Id));
}

void Lowering::initialise(Atom A, const Value &Object, const Arguments &Args,
                          ClassDefinitionId After) {
  const auto Class = A.id<ClassDefinition>();
  const SmallVector<ClassDefinitionId> Lineage = W.lineageOf(Class);
  const auto *First = After ? find(Lineage, After) : Lineage.begin();
  for (const ClassDefinitionId Next : make_range(First, Lineage.end())) {
    if (Next == After)
      continue;
    if (const DefinitionId Constructor =
            W.Names.Classes[Next].Methods.lookup("__init__")) {
      callBound(Constructor, A, Object, Args);
      return;
    }
    if (W.classInfo(Next).IsRecord)
      return fillRecord(Next, A, Object, Args);
  }
  if (!After)
    callUnknown({Doubt::NoModel, W.Names.Classes[Class].Name.str()}, Args);
  else if (W.classInfo(Class).HasUnknownBase ||
           W.hasLibraryBase(Class, [](StringRef Base) {
             return behaviourOf(Base) != Behaviour::Layer;
           }))
    callUnknown({Doubt::NoModel, "__init__"}, Args);
}

Value Lowering::construct(ClassDefinitionId Class, const Arguments &Args) {
  W.classInfo(Class).IsConstructed = true;
  const Atom A(Kind::Instance, Class);
  const Value Object(A, allocate());
  auto Inherits = [&](Flag ClassInfo::*Which) {
    return any_of(W.lineageOf(Class), [&](ClassDefinitionId Next) {
      return W.read(W.classInfo(Next).*Which);
    });
  };
  // It may be an object that others have already, or one of another class.
  const bool IsIntercepted = Inherits(&ClassInfo::IsIntercepted);
  if (IsIntercepted || Inherits(&ClassInfo::MayBeIntercepted)) {
    doubtCall(Args);
    const SaveAndRestore Blamed(Blame, {Doubt::Indirect});
    use(IsIntercepted ? UseKind::Escape : UseKind::Glimpse, Object.Where);
  }
  if (IsIntercepted)
    noteUnnamedReplacement(A);
  initialise(A, Object, Args);
  return Object;
}

} // namespace tensorlife::python
