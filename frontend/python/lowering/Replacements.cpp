//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stores that put other code in the place of a function or a method.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"

using namespace llvm;

namespace tensorlife::python {

/// The module's functions get the value's type, but not its place.
void Lowering::storeInModule(DefinitionId Module, StringRef Name,
                             const Value &V) {
  if (Module)
    W.write(W.variable(Module, Name).Value,
            V.T.isTracked() ? Kind::Unknown : V.T);
}

void Lowering::noteReplacement(Atom Holder, StringRef Name, const Value &V) {
  if (Holder.K == Kind::Package)
    return storeInModule(runModule(W, W.word(Holder)), Name, V);
  if (Holder.K == Kind::Library)
    return W.set(W.replacement(W.save(W.word(Holder) + "." + Name)));
  if (Holder.K != Kind::Class && Holder.K != Kind::Instance) {
    if (any_of(V.T, [&](Atom A) { return W.isFunction(A); }))
      W.set(W.replacement(Name));
    return;
  }
  const auto Class = Holder.id<ClassDefinition>();
  DefinitionId Method = W.findMethod(Class, Name);
  // A module's own __call__ is what would run its forward.
  if (!Method && Name == "__call__")
    Method = W.findMethod(Class, "forward");
  if (Method && W.bindingOf(Method) != FunctionInfo::Property)
    W.set(W.function(Method).IsReplaced);
  // No lookup finds a special method that is stored and not defined.
  if (!Method && isSpecialName(Name) && any_of(V.T, [&](Atom A) {
        return W.isFunction(A) || A.K == Kind::Library;
      }))
    W.set(W.classInfo(Class).IsIntercepted);
}

void Lowering::noteUnnamedReplacement(const Type &Holder) {
  for (const Atom A : Holder)
    if (A.K == Kind::Class || A.K == Kind::Instance)
      for (const ClassDefinitionId Class : W.lineageOf(A.id<ClassDefinition>()))
        for (const auto &[Name, Method] : W.Names.Classes[Class].Methods)
          if (Name != "__init__")
            W.set(W.function(Method).MayBeReplaced);
}

/// A class's body may bind a name again, or one that a base has.
void Lowering::noteReplacementsIn(ClassDefinitionId Class, const Node &Part) {
  const Atom Holder(Kind::Class, Class);
  if (Part.is(Syntax::Assignment) && Part.child(Role::Right))
    return noteReplacement(Holder, text(Part[Role::Left]), Kind::Unknown);
  if (Part.is(Syntax::Function)) {
    const DefinitionId Id = W.Names.DefinitionAt.lookup(&Part);
    const Definition &Own = W.Names.Definitions[Id];
    if (!Own.IsAbstract && W.findMethod(Class, Own.Name) != Id)
      noteReplacement(Holder, Own.Name, Kind::Unknown);
  } else if (!Part.is(Syntax::Class) && !Part.is(Syntax::Lambda)) {
    for (const Node &Inner : Part.children())
      noteReplacementsIn(Class, Inner);
  }
}

void Lowering::doubtCall(const Arguments &Args) {
  runHiddenCode();
  for (const Value &Arg : Args.all())
    read(UseKind::Glimpse, Arg);
}

Value Lowering::invoke(DefinitionId Id, const Value &Closure,
                       const Arguments &Args, bool Resumes) {
  if (W.read(W.function(Id).IsReplaced))
    return oneOf(2, [&](unsigned Way) {
      return Way ? callUnknown({Doubt::Indirect}, Args)
                 : invokeAsWritten(Id, Closure, Args, Resumes);
    });
  // These stores mostly mean something else.
  if (W.read(W.function(Id).MayBeReplaced) ||
      W.read(W.replacement(W.Names.Definitions[Id].Name)))
    doubtCall(Args);
  return invokeAsWritten(Id, Closure, Args, Resumes);
}

} // namespace tensorlife::python
