//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The statement that defines a function, with its decorators.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"

using namespace llvm;

namespace tensorlife::python {

/// Whether \p Decorator is the project's, and its text names a guard.
static bool namesGuard(const Index &Names, Atom Decorator) {
  StringRef Text;
  if (Decorator.K == Kind::Class) {
    const ClassDefinition &Class =
        Names.Classes[Decorator.id<ClassDefinition>()];
    Text = Names.text(Names.Definitions[Class.Parent].File, *Class.Whole);
  } else if (Decorator.K == Kind::Function || Decorator.K == Kind::Closure) {
    const Definition &Function = Names.Definitions[Decorator.id<Definition>()];
    Text = Names.text(Function.File, *Function.Whole);
  }
  return Text.contains("no_grad") || Text.contains("inference_mode") ||
         Text.contains("set_grad_enabled");
}

void Lowering::decorate(DefinitionId Id) {
  const Node *Decorated = W.Names.Definitions[Id].Decorated;
  if (!Decorated)
    return;
  FunctionInfo &Info = W.function(Id);
  auto Summary = [&] {
    return std::tuple(Info.Binding, Info.Guard, Info.IsContextManager,
                      Info.Autocasts, Info.SharesResult, Info.ReplacesResult,
                      Info.HasUnknownDecorator);
  };
  const auto Before = Summary();
  for (const Node &Decorator : Decorated->children()) {
    if (!Decorator.is(Syntax::Decorator) || !Decorator.first())
      continue;
    const Node &Written = *Decorator.first();
    if (W.Names.Definitions[Id].Owner && text(Written[Role::Name]) == "setter")
      continue;
    escapeNamed(Written);
    const Value Callee = evaluate(Written.withoutCall());
    const StringRef Name = libraryName(Callee);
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
      Info.SharesResult = true;
      [[fallthrough]];
    case Decoration::Property:
      Info.Binding = FunctionInfo::Property;
      break;
    case Decoration::ContextManager:
      Info.IsContextManager = true;
      break;
    case Decoration::Memoise:
      Info.IsMemoised = Info.SharesResult = Info.HasUnknownDecorator = true;
      break;
    case Decoration::Dispatch:
      W.set(Info.IsReplaced);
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
      for (const Atom A : Callee.T) {
        if (A.K == Kind::Guard || namesGuard(W.Names, A))
          Info.Guard = Mode::Unknown;
        if (is_contained({Kind::Function, Kind::Closure, Kind::Method}, A.K) &&
            W.Names.takesResult(A.id<Definition>()))
          Info.SharesResult = Info.ReplacesResult = true;
      }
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

} // namespace tensorlife::python
