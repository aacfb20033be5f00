//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the functions that matter, and describes who can call them.
///
//===----------------------------------------------------------------------===//

#include "analysis/lowering/Unit.h"
#include "analysis/lowering/Emitter.h"
#include "analysis/lowering/Lower.h"
#include "matchers/Library.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace clang;

namespace tensorlife {

static const FunctionDecl *userDefinition(const FunctionDecl *Function) {
  const FunctionDecl *Definition = nullptr;
  if (!Function || isLibrary(Function) || !Function->hasBody(Definition) ||
      !Definition->getBody() || Definition->isDependentContext() ||
      Definition->isInvalidDecl() || Definition->hasAttr<CUDAGlobalAttr>())
    return nullptr;
  return Definition;
}

void Unit::collect(const DeclContext *DC) {
  for (const Decl *D : DC->decls())
    if (!D->isImplicit() && !isLibrary(D))
      collect(D);
}

void Unit::collect(const Decl *D) {
  if (const auto *Function = dyn_cast<FunctionDecl>(D)) {
    LinksWithoutHeaders |= !Function->isDefined() &&
                           !isa<CXXMethodDecl>(Function) &&
                           !isDeclaredInHeader(Function);
    D = userDefinition(Function);
  }
  if (!D || !Collected.insert(D).second)
    return;
  if (const auto *Function = dyn_cast<FunctionDecl>(D)) {
    Definitions[Function].IsRelevant |=
        Types.involvesTorch(Function->getReturnType());
    ++Instantiations[Function->getLocation()];
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
      for (const CXXCtorInitializer *Initializer : Constructor->inits())
        scan(Initializer->getInit(), Function);
    scan(Function->getBody(), Function);
  } else if (const auto *Template = dyn_cast<FunctionTemplateDecl>(D)) {
    for (const FunctionDecl *Instance : Template->specializations())
      collect(static_cast<const Decl *>(Instance));
  } else if (const auto *Template = dyn_cast<ClassTemplateDecl>(D)) {
    for (const CXXRecordDecl *Instance : Template->specializations())
      collect(static_cast<const Decl *>(Instance));
  } else if (const auto *Friend = dyn_cast<FriendDecl>(D)) {
    if (const Decl *Befriended = Friend->getFriendDecl())
      collect(Befriended);
  } else if (const auto *Var = dyn_cast<VarDecl>(D)) {
    if (!Var->getDeclContext()->isDependentContext() && !Var->isTemplated())
      scan(Var->getInit(), nullptr);
  } else if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(D)) {
    collect(cast<DeclContext>(D));
  }
}

/// Notes what \p Within mentions. It is null in a global's initializer.
void Unit::scan(const Stmt *S, const FunctionDecl *Within) {
  auto Mention = [&](const FunctionDecl *Callee) {
    if (!Callee)
      return;
    if (Within && nameOf(Callee).starts_with("cuda"))
      Definitions[Within].IsRelevant = true;
    if (const FunctionDecl *Definition = userDefinition(Callee))
      Definitions[Definition].Callers.push_back(Within);
  };
  llvm::SmallPtrSet<const Stmt *, 8> Callees;
  for (SmallVector<const Stmt *> Pending{S}; !Pending.empty();) {
    if (!(S = Pending.pop_back_val()))
      continue;
    if (const auto *E = dyn_cast<Expr>(S);
        E && Within && Types.involvesTorch(E->getType()))
      Definitions[Within].IsRelevant = true;

    if (const auto *Call = dyn_cast<CallExpr>(S)) {
      Callees.insert(Call->getCallee()->IgnoreParenImpCasts());
      Mention(Call->getDirectCallee());
      // make_unique() and its like construct out of our sight.
      if (Types.kindOf(Call->getType()) == TypeKind::Owner)
        if (const CXXRecordDecl *Made =
                heldType(Call->getType())->getAsCXXRecordDecl();
            Made && Made->hasDefinition())
          for (const CXXConstructorDecl *Constructor : Made->ctors())
            Mention(Constructor);
    } else if (const auto *Construct = dyn_cast<CXXConstructExpr>(S)) {
      Mention(Construct->getConstructor());
    } else if (const auto *Ref = dyn_cast<DeclRefExpr>(S)) {
      const auto *Function = dyn_cast<FunctionDecl>(Ref->getDecl());
      if (Function && !Callees.contains(S)) {
        AddressTaken.insert(Function->getCanonicalDecl());
        Mention(Function);
      }
      if (Within && isTorch(Ref->getDecl()))
        Definitions[Within].IsRelevant = true;
    } else if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S)) {
      Pending.push_back(Default->getExpr());
    } else if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
      for (const Decl *D : Declarations->decls())
        if (isa<CXXRecordDecl>(D))
          collect(D);
    } else if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      if (const Decl *Generic = Lambda->getDependentCallOperator())
        collect(Generic);
      else
        collect(static_cast<const Decl *>(Lambda->getCallOperator()));
      Mention(Lambda->getCallOperator());
      append_range(Pending, Lambda->capture_inits());
      continue;
    }
    append_range(Pending, S->children());
  }
}

void Unit::spreadRelevance() {
  SmallVector<const FunctionDecl *> Pending;
  for (const auto &[Function, Info] : Definitions)
    if (Info.IsRelevant)
      Pending.push_back(Function);
  while (!Pending.empty()) {
    const FunctionDecl *Function = Pending.pop_back_val();
    if (const auto *Method = dyn_cast<CXXMethodDecl>(Function))
      RelevantClasses.insert(Method->getParent());
    for (const FunctionDecl *Caller : Definitions[Function].Callers)
      if (Caller && !std::exchange(Definitions[Caller].IsRelevant, true))
        Pending.push_back(Caller);
  }
}

FunctionId Unit::schedule(const FunctionDecl *Definition) {
  FunctionId &Id = Definitions[Definition].Lowered;
  if (!Id) {
    Id = P.Functions.add({});
    Scheduled.push_back(Definition);
  }
  return Id;
}

FunctionId Unit::functionFor(const FunctionDecl *Callee) {
  const FunctionDecl *Definition = userDefinition(Callee);
  if (!Definition)
    return {};
  const auto *Method = dyn_cast<CXXMethodDecl>(Definition);
  const bool MayMatter =
      Definitions[Definition].IsRelevant ||
      (Method &&
       (Method->getParent()->isLambda() ||
        RelevantClasses.contains(Method->getParent()) ||
        Types.involvesTorch(Method->getFunctionObjectParameterType()))) ||
      llvm::any_of(Definition->parameters(), [&](const ParmVarDecl *Parameter) {
        return Types.involvesTorch(Parameter->getType()) ||
               Types.kindOf(Parameter->getType()) == TypeKind::Callable;
      });
  return MayMatter ? schedule(Definition) : FunctionId();
}

static bool overrides(const CXXMethodDecl *Method, const CXXMethodDecl *Base) {
  return Method->getCanonicalDecl() == Base->getCanonicalDecl() ||
         llvm::any_of(
             Method->overridden_methods(),
             [&](const CXXMethodDecl *M) { return overrides(M, Base); });
}

SmallVector<FunctionId> Unit::overridersOf(const CXXMethodDecl *Method) {
  SmallVector<FunctionId> Found;
  for (const auto &Entry : Definitions)
    if (const auto *Candidate = dyn_cast<CXXMethodDecl>(Entry.first);
        Candidate && Candidate->isVirtual() && overrides(Candidate, Method))
      Found.push_back(schedule(Candidate));
  return Found;
}

GlobalId Unit::globalFor(const VarDecl *Var, FunctionId User) {
  GlobalId &Id = Globals[Var->getCanonicalDecl()];
  if (!Id)
    Id = P.Globals.add(
        {nameOf(Var).str(),
         !Var->isStaticLocal() &&
             (isDeclaredInHeader(Var) || !Var->getDefinition() ||
              (LinksWithoutHeaders && Var->isExternallyVisible())),
         !Var->isStaticLocal() && Var->isExternallyVisible(),
         {}});
  P.Globals[Id].Users.push_back(User);
  return Id;
}

void Unit::describe(const CXXRecordDecl *Record, Class &C) {
  // Other files can instantiate a header's templates, and define its friends.
  C.HasUnseenMethods |= C.InHeader && Record->hasFriends();
  for (const Decl *Member : Record->decls()) {
    if (const auto *Field = dyn_cast<FieldDecl>(Member)) {

      if (Field->getAccess() != AS_private && Types.isTracked(Field->getType()))
        C.ExposedFields.push_back(P.field(nameOf(Field)));
    } else if (const auto *Method = dyn_cast<CXXMethodDecl>(Member)) {
      C.HasUnseenMethods |=
          Method->isUserProvided() && !Method->hasBody() &&
          !Method->isPureVirtual() && !Method->isStatic() &&
          (C.InHeader || !Method->getTemplateInstantiationPattern());
    } else {
      C.HasUnseenMethods |= C.InHeader && isa<FunctionTemplateDecl>(Member);
    }
  }
  // A base's own methods are not among those that the driver calls.
  for (const CXXBaseSpecifier &Base : Record->bases())
    if (const CXXRecordDecl *Parent = Base.getType()->getAsCXXRecordDecl();
        Parent && !isLibrary(Parent))
      describe(Parent, C);
}

ClassId Unit::classFor(const CXXRecordDecl *Record) {
  ClassId &Id = Classes[Record];
  if (!Id) {
    Class C;
    C.InHeader = isDeclaredInHeader(Record);
    C.IsModule = isModuleClass(Record);
    describe(Record, C);
    Id = P.Classes.add(std::move(C));
  }
  return Id;
}

void Unit::describe(const FunctionDecl *Definition, Function &F) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Definition);
  F.Spelling = Definition->getNameAsString();
  F.Text = Sources.cover(Definition->getSourceRange());
  F.Instantiations = Instantiations.lookup(Definition->getLocation());
  for (const DeclContext *DC = Definition; DC; DC = DC->getParent())
    if (const auto *Enclosing = dyn_cast<FunctionDecl>(DC))
      F.IsTemplate |= Enclosing->isTemplateInstantiation();
  F.IsConstructor = isa<CXXConstructorDecl>(Definition);
  F.IsDestructor = isa<CXXDestructorDecl>(Definition);
  F.IsLambda = Method && Method->getParent()->isLambda();
  F.IsPrivate = Definition->getAccess() == AS_private;
  F.InHeader = isDeclaredInHeader(Definition);
  F.HasHiddenCallers = AddressTaken.contains(Definition->getCanonicalDecl()) ||
                       (Definition->isExternC() && !Definition->isMain()) ||
                       (Method && llvm::any_of(Method->overridden_methods(),
                                               isDeclaredInHeader));
  F.RunsOnce = Definition->isMain() || (!Method && Definition->param_empty() &&
                                        !F.InHeader && !F.HasHiddenCallers);
  if (Method && Method->isInstance() && !F.IsLambda)
    F.Owner = classFor(Method->getParent());
}

void Unit::lower() {
  collect(static_cast<const DeclContext *>(AST.getTranslationUnitDecl()));
  spreadRelevance();
  for (const auto &[Definition, Info] : Definitions)
    if (Info.IsRelevant)
      schedule(Definition);
  // Lowering a function schedules its callees.
  for (unsigned Index = 0; Index != Scheduled.size(); ++Index) {
    Function F;
    describe(Scheduled[Index], F);
    lowerFunction(*this, Scheduled[Index], FunctionId(Index), F);
    P.Functions[FunctionId(Index)] = std::move(F);
  }
}

void lowerTranslationUnit(ASTContext &AST, SourceMap &Sources, Program &P) {
  Unit(AST, Sources, P).lower();
}

} // namespace tensorlife
