//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Collects the user's definitions, and notes what each one mentions.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/survey/Survey.h"
#include "matchers/Allocators.h"
#include "matchers/Effects.h"
#include "matchers/Library.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace clang;

namespace tensorlife {

const FunctionDecl *userDefinition(const FunctionDecl *Function) {
  const FunctionDecl *Definition = nullptr;
  if (!Function || isLibrary(Function) || !Function->hasBody(Definition) ||
      !Definition->getBody() || Definition->isDependentContext() ||
      Definition->isInvalidDecl() || Definition->hasAttr<CUDAGlobalAttr>() ||
      (Definition->hasAttr<CUDADeviceAttr>() &&
       !Definition->hasAttr<CUDAHostAttr>()))
    return nullptr;
  return Definition;
}

bool isDefinedElsewhere(const FunctionDecl *Function) {
  // A template with no body here is instantiated in the file that has one.
  const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern();
  return !isLibrary(Function) && !Function->isDefined() &&
         !Function->isDefaulted() && !Function->getBuiltinID() &&
         Function->isExternallyVisible() &&
         !Function->hasAttr<CUDAGlobalAttr>() &&
         (!Pattern || !Pattern->isDefined());
}

UnitSurvey::UnitSurvey(ASTContext &AST, TypeClassifier &Types,
                       const Vocabulary &Words)
    : Types(Types), Words(Words) {
  KnowsCuda = !AST.getTranslationUnitDecl()
                   ->lookup(&AST.Idents.get("cudaMalloc"))
                   .empty();
  collect(static_cast<const DeclContext *>(AST.getTranslationUnitDecl()));
  spreadRelevance();
}

/// Returns whether \p Function has become more relevant.
bool UnitSurvey::raise(const FunctionDecl *Function, Relevance Level) {
  if (!Function)
    return false;
  Relevance &Known = Definitions[Function].Level;
  return std::exchange(Known, std::max(Known, Level)) < Level;
}

void UnitSurvey::collect(const DeclContext *DC) {
  for (const Decl *D : DC->decls())
    if (!D->isImplicit() && !isLibrary(D))
      collect(D);
}

void UnitSurvey::noteName(const Decl *D) {
  HidesLibtorch |= isa<NamespaceDecl, NamespaceAliasDecl, TypeDecl>(D) &&
                   !D->getDeclContext()->isTranslationUnit() &&
                   isOneOf(nameOf(cast<NamedDecl>(D)), {"torch", "at", "c10"});
}

void UnitSurvey::collect(const Decl *D) {
  noteName(D);
  if (const auto *Function = dyn_cast<FunctionDecl>(D)) {
    LinksWithoutHeaders |= !Function->isDefined() &&
                           !isa<CXXMethodDecl>(Function) &&
                           !isDeclaredInHeader(Function);
    D = userDefinition(Function);
  }
  if (!D || !Collected.insert(D).second)
    return;
  if (const auto *Function = dyn_cast<FunctionDecl>(D)) {
    raise(Function, Types.involvesTorch(Function->getReturnType())
                        ? Relevant
                        : Irrelevant);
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

void UnitSurvey::mention(const FunctionDecl *Callee,
                         const FunctionDecl *Within) {
  if (!Callee)
    return;
  auto IsHandle = [&](const ValueDecl *D) {
    return Types.isHandle(D->getType());
  };
  if (nameOf(Callee).starts_with("cuda") ||
      nameOf(Callee).starts_with("PyGC_") || findAllocator(Callee) ||
      isDeallocator(Callee) || isTorchShim(Callee) ||
      (Callee->isExternC() && any_of(Callee->parameters(), IsHandle)) ||
      isListed(Callee, Words.AllocationFunctions) ||
      isListed(Callee, Words.DeallocationFunctions))
    raise(Within, Relevant);
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  if (isDefinedElsewhere(Callee) ||
      (Method && Method->isVirtual() && !isLibrary(Method)))
    raise(Within, CallsOtherFiles);
  if (const FunctionDecl *Definition = userDefinition(Callee))
    Definitions[Definition].Callers.push_back(Within);
  // What the compiler writes for a plain class runs its members' initialisers.
  // For a class with tensors, that is lowered in any case.
  if (Method && Method->isImplicit() && Method->isInstance() &&
      !Types.isTracked(Method->getFunctionObjectParameterType()))
    collect(static_cast<const Decl *>(Method));
}

/// libtorch's assertions, logging and string helpers also serve code that has
/// no tensors.
static bool isUtility(const Decl *D) { return isDeclaredIn(D, {"c10/util/"}); }

/// Whether \p Call runs a function that only its run can tell.
static bool isIndirect(const CallExpr *Call) {
  const FunctionDecl *Callee = Call->getDirectCallee();
  return !Callee || (isa<CXXOperatorCallExpr>(Call) &&
                     Callee->getOverloadedOperator() == OO_Call &&
                     isOneOf(className(Call->getArg(0)->getType()),
                             {"function", "packaged_task"}));
}

/// What \p S assigns to, if it is an assignment.
static const Expr *assignedBy(const Stmt *S) {
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(S))
    return Call->getOperator() == OO_Equal ? Call->getArg(0) : nullptr;
  const auto *Binary = dyn_cast<BinaryOperator>(S);
  return Binary && Binary->isAssignmentOp() ? Binary->getLHS() : nullptr;
}

/// Notes what \p Within mentions. It is null in a global's initializer.
void UnitSurvey::scan(const Stmt *Root, const FunctionDecl *Within) {
  auto Mention = [&](const FunctionDecl *Callee) { mention(Callee, Within); };
  llvm::SmallPtrSet<const Stmt *, 8> Callees;
  // What a thread is given to run is called in our sight.
  auto StartThread = [&](auto Args) {
    for (const Expr *Arg : Args) {
      Arg = Arg->IgnoreUnlessSpelledInSource();
      if (const auto *Address = dyn_cast<UnaryOperator>(Arg))
        Arg = Address->getSubExpr();
      if (const auto *Ref = dyn_cast<DeclRefExpr>(Arg);
          Ref && Within && isa<FunctionDecl>(Ref->getDecl())) {
        Callees.insert(Ref);
        return Mention(cast<FunctionDecl>(Ref->getDecl()));
      }
    }
  };
  for (SmallVector<const Stmt *> Pending{Root}; !Pending.empty();) {
    const Stmt *S = Pending.pop_back_val();
    if (!S)
      continue;
    if (const auto *E = dyn_cast<Expr>(S);
        E && Types.involvesTorch(E->getType()))
      raise(Within, Relevant);
    if (const Expr *Target = assignedBy(S);
        Target && !Target->getType().isNull())
      AssignedTypes.insert(
          Target->getType()->getCanonicalTypeUnqualified().getTypePtr());
    if (const auto *Call = dyn_cast<CallExpr>(S)) {
      Callees.insert(Call->getCallee()->IgnoreParenImpCasts());
      Mention(Call->getDirectCallee());
      if (isIndirect(Call))
        raise(Within, CallsOtherFiles);
      if (startsThread(Call))
        StartThread(Call->arguments());
      if (const Binding Bound = bindingOf(Call, Types); Bound.Function)
        Bindings.push_back(Bound);
      // make_unique() and its like construct out of our sight.
      if (Types.kindOf(Call->getType()) == TypeKind::Owner)
        if (const CXXRecordDecl *Made =
                heldType(Call->getType())->getAsCXXRecordDecl();
            Made && Made->hasDefinition())
          for (const CXXConstructorDecl *Constructor : Made->ctors())
            Mention(Constructor);
    } else if (const auto *Construct = dyn_cast<CXXConstructExpr>(S)) {
      Mention(Construct->getConstructor());
      if (isThread(Construct->getType()))
        StartThread(Construct->arguments());
    } else if (const auto *Ref = dyn_cast<DeclRefExpr>(S)) {
      const auto *Function = dyn_cast<FunctionDecl>(Ref->getDecl());
      if (Function && !Callees.contains(S)) {
        AddressTaken.insert(Function->getCanonicalDecl());
        Mention(Function);
      }
      if (isTorch(Ref->getDecl()) && !isUtility(Ref->getDecl()))
        raise(Within, Relevant);
    } else if (isa<CXXThrowExpr>(S) && Within) {
      Definitions[Within].Throws = true;
    } else if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S)) {
      Pending.push_back(Default->getExpr());
    } else if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
      for (const Decl *D : Declarations->decls())
        if (isa<TypeDecl, NamespaceAliasDecl>(D))
          collect(D);
    } else if (const auto *Region = dyn_cast<CapturedStmt>(S)) {
      Pending.push_back(Region->getCapturedStmt());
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

void UnitSurvey::spreadRelevance() {
  SmallVector<const FunctionDecl *> Pending;
  for (const auto &[Function, Info] : Definitions)
    if (Info.Level)
      Pending.push_back(Function);
  while (!Pending.empty()) {
    const FunctionDecl *Function = Pending.pop_back_val();
    const Definition Info = Definitions[Function];
    if (const auto *Method = dyn_cast<CXXMethodDecl>(Function);
        Method && Info.Level == Relevant)
      RelevantClasses.insert(Method->getParent());
    for (const FunctionDecl *Caller : Info.Callers)
      if (raise(Caller, Info.Level))
        Pending.push_back(Caller);
  }
}

} // namespace tensorlife
