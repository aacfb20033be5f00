//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Marks the places where code runs that the facts do not describe. No edit
/// that such code could notice is proven safe.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "frontend/cxx/lowering/SpecialMembers.h"
#include "matchers/Effects.h"
#include "matchers/Library.h"
#include "matchers/Lifetimes.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tensorlife {

/// Whether an operator that touches tensors takes a \p Class without being its
/// member. A library's template finds those too.
static bool hasFreeOperator(Emitter &Out, const CXXRecordDecl *Class) {
  auto TakesIt = [&](const NamedDecl *Found) {
    const FunctionDecl *Operator = Found->getAsFunction();
    return Operator &&
           any_of(Operator->parameters(),
                  [&](const ParmVarDecl *P) {
                    return declaresSameEntity(classOf(P->getType()), Class);
                  }) &&
           (!Operator->hasBody() || Out.U.relevanceOf(Operator));
  };
  const DeclContext *Space = Class->getEnclosingNamespaceContext();
  return llvm::any_of(
      llvm::seq<int>(OO_Plus, NUM_OVERLOADED_OPERATORS), [&](int Kind) {
        return llvm::any_of(
            Space->lookup(Out.U.AST.DeclarationNames.getCXXOperatorName(
                OverloadedOperatorKind(Kind))),
            TakesIt);
      });
}

/// Whether copying, printing or adding a \p T, or the entries that it leads to,
/// may run the project's code on tensors.
static bool hasOperator(Emitter &Out, QualType T) {
  while (T->isPointerType() || T->isReferenceType())
    T = T->getPointeeType();
  const CXXRecordDecl *Class = classOf(T);
  if (!Class || isLibrary(Class))
    return any_of(typeArguments(T),
                  [&](QualType Part) { return hasOperator(Out, Part); });
  auto IsActive = [&](const CXXMethodDecl *Method) {
    if (Method->isImplicit() || !Method->isOverloadedOperator() ||
        Method->getOverloadedOperator() == OO_Call)
      return false;
    // A default comparison runs those of the members.
    if (Method->isDefaulted())
      return Method->getOverloadedOperator() != OO_Equal;
    return Method->hasBody() ? computesWithTensors(Out, Method->getBody())
                             : Method->isUserProvided();
  };
  return hasFreeOperator(Out, Class) ||
         (Class->hasDefinition() && !Class->isLambda() &&
          (any_of(Class->methods(), IsActive) ||
           any_of(Class->bases(), [&](const CXXBaseSpecifier &Base) {
             return !isLibrary(classOf(Base.getType())) &&
                    hasOperator(Out, Base.getType());
           })));
}

bool hasOperators(Emitter &Out, Exprs Args) {
  return any_of(
      Args, [&](const Expr *Arg) { return hasOperator(Out, Arg->getType()); });
}

void noteOperators(Emitter &Out, Exprs Args) {
  if (hasOperators(Out, Args))
    Out.use(UseKind::Unfollowed);
}

/// Whether a library that is given a \p T can reach the project's code by it.
static bool carriesCode(Emitter &Out, QualType T) {
  while (T->isPointerType() || T->isReferenceType())
    T = T->getPointeeType();
  const TypeKind Kind = Out.kindOf(T);
  if (Kind == TypeKind::Callable || Kind == TypeKind::Module)
    return true;
  const CXXRecordDecl *Class = classOf(T);
  if (!Class || isLibrary(Class))
    return any_of(typeArguments(T),
                  [&](QualType Part) { return carriesCode(Out, Part); });
  return Kind != TypeKind::Untracked || hasFreeOperator(Out, Class) ||
         (Class->hasDefinition() &&
          any_of(Class->methods(), [&](const CXXMethodDecl *Method) {
            return bool(Out.U.relevanceOf(Method));
          }));
}

void noteUnfollowedCall(Emitter &Out, const FunctionDecl *Callee, Exprs Args,
                        bool IsQuery) {
  if (!Callee || any_of(Args, [&](const Expr *Arg) {
        return carriesCode(Out, Arg->getType());
      })) {
    Out.use(UseKind::Unfollowed);
    return;
  }
  if (isLibrary(Callee)) {
    const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
    // An algorithm with no model may add or multiply the tensors that it gets.
    const bool MayCompute = isStd(Callee) && any_of(Args, [&](const Expr *Arg) {
                              return Out.U.Types.involvesTorch(Arg->getType());
                            });
    if (readsGradMode(Callee))
      Out.use(UseKind::ReadGradMode);
    else if (!ignoresGradMode(Callee) || MayCompute ||
             (Method &&
              carriesCode(Out, Method->getFunctionObjectParameterType())))
      Out.use(UseKind::Unfollowed);
  } else if (Out.Assumes) {
    // The choice of a device is taken not to depend on autograd.
    if (!IsQuery || Out.kindOf(Callee->getReturnType()) != TypeKind::Settings)
      Out.use(IsQuery ? UseKind::Query : UseKind::Unfollowed);
  } else if (!Callee->hasBody() && !Callee->getBuiltinID() &&
             !Callee->isDefaulted()) {
    Out.use(UseKind::Unfollowed);
  }
}

void noteDestructor(Emitter &Out, QualType Type, const Place &Object) {
  // The call that makes the object is not what goes unfollowed.
  const llvm::SaveAndRestore Blamed(Out.Blame, Doubt());
  if (Out.U.runsActiveDestructor(Type))
    Out.use(UseKind::Unfollowed, Object ? ArrayRef(Object) : ArrayRef<Place>());
}

/// A destructor will run \p Deferred, which is not followed there.
static void noteDeferredCode(Emitter &Out, const Expr *Deferred) {
  const Place Captures = Out.place(Deferred);
  Out.escape(Deferred);
  Out.use(UseKind::Unfollowed,
          Captures ? Captures : Out.value(Origin::Unknown));
}

/// Whether a deleter of type \p Given may touch a tensor, or what holds one.
static bool isActiveDeleter(Emitter &Out, QualType Given) {
  return !deleterOnlyFrees(Given) && carriesCode(Out, Given);
}

void noteDeleter(Emitter &Out, const Expr *Deleter) {
  if (isActiveDeleter(Out, Deleter->IgnoreUnlessSpelledInSource()->getType()))
    noteDeferredCode(Out, Deleter);
}

void noteKeptCallables(Emitter &Out, Exprs Args) {
  for (const Expr *Arg : Args)
    if (Out.kindOf(Arg) == TypeKind::Callable)
      noteDeferredCode(Out, Arg);
}

void noteHeapObject(Emitter &Out, QualType Type, Exprs Args) {
  const StringRef Class = className(Type);
  if (isOneOf(Class, {"shared_ptr", "unique_ptr"}) && Args.size() > 1)
    noteDeleter(Out, Args[1]);
  else if (Class == "unique_ptr" &&
           isActiveDeleter(Out, typeArguments(Type)[1]))
    Out.use(UseKind::Unfollowed, Out.value(Origin::Unknown));
  if (Class == "weak_ptr" ||
      (Class == "shared_ptr" && Args.size() > 1 &&
       !deleterOnlyFrees(Args[1]->getType())) ||
      runsDestructor(Type, [](const CXXDestructorDecl *) { return true; }))
    Out.use(UseKind::WatchLifetime);
}

void notePlainLoan(Emitter &Out, const CallSite &C) {
  if (Out.U.Types.isTracked(C.ObjectType) || !C.ObjectType.isDestructedType())
    return;
  // The data goes wherever its owner is moved or shared, perhaps into an entry.
  if (!Out.Shape.isMovedFrom(namedValue(C.Receiver)) &&
      className(C.ObjectType) != "shared_ptr")
    return;
  const bool Lends = C.Operator == OO_Arrow || C.Operator == OO_Star
                         ? Out.U.Loans.trace(Out.Definition, C.E).goesAnywhere()
                         : mayRefer(C.E->getType()) ||
                               (C.E->isGLValue() && !Out.Shape.isOnlyRead(C.E));
  if ((Lends && C.Operator != OO_Equal) || C.Name == "use_count")
    Out.use(UseKind::WatchLifetime);
}

void noteOverriders(Emitter &Out, const CallSite &C) {
  SmallVector<Place, 1> Modules;
  if (C.Receiver && isModuleClass(classOf(C.ObjectType)))
    Modules.push_back(C.Object);
  for (const Expr *Arg : C.Args)
    if (moduleClassOf(Out, Arg))
      Modules.push_back(Out.place(Arg));
  const StringRef Method = Modules.empty() ? "" : moduleMethodRunBy(C.Callee);
  if (Method.empty())
    return;
  // The linker drops these unless some class overrides the method.
  const llvm::SaveAndRestore Overridden(Out.Assumes,
                                        Out.U.moduleMethod(Method));
  const llvm::SaveAndRestore IfDefined(Out.IfDefined, true);
  for (const Place &Module : Modules)
    Out.read(UseKind::EscapeMutable, Module);
  Out.use(UseKind::Train);
  Out.use(UseKind::Unfollowed);
}

void noteDefaultMember(Emitter &Out, const Place &Object,
                       const FieldDecl *Field) {
  const Expr *Initializer = Field->getInClassInitializer();
  lowerUnvisited(Out, Initializer);
  if (!Object || !anyWithin(Initializer,
                            [](const Stmt *S) { return isa<CXXThisExpr>(S); }))
    return;
  Out.use(UseKind::Escape, Object);
  Out.use(UseKind::Unfollowed);
  // It may be made from any other member.
  if (Out.kindOf(Field->getType()) == TypeKind::Tensor)
    Out.compute(Out.placeOf(Object, Field), {Origin::Operator, Aliasing::View},
                Object)
        .Accesses = Access::Any;
}

static bool mayRecordGraph(Emitter &Out, const FunctionDecl *Callee) {
  if (isLibrary(Callee))
    return any_of(Callee->parameters(), [&](const ParmVarDecl *Parameter) {
      return Out.kindOf(Parameter->getType()) == TypeKind::Tensor;
    });
  return Out.kindOf(Callee->getReturnType()) != TypeKind::Settings &&
         (!Callee->hasBody() || Out.U.relevanceOf(Callee));
}

void lowerUnvisited(Emitter &Out, const Expr *E) {
  anyWithin(E, [&](const Stmt *Part) {
    if (const auto *Call = dyn_cast<CXXMemberCallExpr>(Part);
        Call && Out.U.Types.involvesTorch(Call->getObjectType()) &&
        Out.kindOf(Call->getObjectType()) != TypeKind::Settings)
      Out.use(UseKind::Unfollowed);
    const auto *Ref = dyn_cast<DeclRefExpr>(Part);
    if (!Ref)
      return false;
    const auto *Var = dyn_cast<VarDecl>(Ref->getDecl());
    const auto *Callee = dyn_cast<FunctionDecl>(Ref->getDecl());
    if (Var && Var->hasGlobalStorage() && !Var->getType().isConstQualified() &&
        Out.kindOf(Ref) != TypeKind::Settings)
      Out.read(UseKind::EscapeMutable, Out.placeOf(Var));
    else if (Callee && readsGradMode(Callee))
      Out.use(UseKind::ReadGradMode);
    else if (Callee && mayRecordGraph(Out, Callee))
      Out.use(UseKind::Unfollowed);
    return false;
  });
}

} // namespace tensorlife
