//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Walks a body once for its statements, scopes and assignments.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Outline.h"
#include "matchers/Library.h"
#include "matchers/Lifetimes.h"
#include "matchers/Types.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tensorlife {

const ValueDecl *namedValue(const Expr *E) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Ref = dyn_cast<DeclRefExpr>(E))
    return Ref->getDecl();
  const auto *Member = dyn_cast<MemberExpr>(E);
  return Member ? Member->getMemberDecl() : nullptr;
}

bool isBroken(const Expr *E) {
  return isa<RecoveryExpr>(E) || E->getType().isNull() ||
         (E->containsErrors() && E->isTypeDependent());
}

const Expr *ignoreTemporaries(const Expr *E) {
  while (true) {
    if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(E))
      E = Default->getExpr();
    else if (const auto *Cast = dyn_cast<CastExpr>(E);
             Cast && (Cast->getCastKind() == CK_NoOp ||
                      Cast->getCastKind() == CK_ConstructorConversion))
      E = Cast->getSubExpr();
    else if (isa<FullExpr, CXXBindTemporaryExpr, MaterializeTemporaryExpr,
                 ParenExpr>(E))
      E = cast<Expr>(*E->child_begin());
    else
      return E;
  }
}

Outline::Outline(const FunctionDecl *Definition, SourceMap &Sources,
                 Function &F)
    : Data(Definition, Sources, F), Sources(Sources), F(F) {
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Definition))
    for (const CXXCtorInitializer *Init : Constructor->inits()) {
      Data.noteFlow(Init->getMember(), Init->getInit());
      anyWithin(Init->getInit(), [&](const Stmt *Part) {
        noteAccess(Part);
        return false;
      });
    }
  visit(Definition->getBody(), {});
  for (auto [Id, Test] : Deciding)
    describeTest(Test, F.Statements[Id]);
  // Whether a flag is ever set is known only now.
  for (auto [Id, Test] : Guarded) {
    Condition &Runs = F.Statements[Id].Runs;
    Runs = std::min(Runs == Condition::Always ? Condition::Sometimes : Runs,
                    classify(Test));
  }
  for (auto [Id, Node] : Nodes) {
    if (const auto *Declaration = dyn_cast<DeclStmt>(Node))
      describeDeclaration(Declaration, F.Statements[Id]);
    if (HasLabels)
      F.Statements[Id].Block = {};
  }
}

SmallVector<std::pair<ScopeId, const ValueDecl *>> Outline::counters() const {
  return to_vector(make_filter_range(Counters, [&](auto Counter) {
    return onlyCountsUp(Counter.second) && !Aliased.contains(Counter.second) &&
           Increments.lookup(Counter.second) == 1;
  }));
}

bool Outline::isOnlyReachedByName(const ValueDecl *D) const {
  const auto *Var = dyn_cast<VarDecl>(D);
  return Var && Var->hasLocalStorage() && !Var->getType()->isReferenceType() &&
         (isa<ParmVarDecl>(Var) || Locals.contains(Var)) &&
         !Aliased.contains(D);
}

bool anyWithin(const Stmt *S, llvm::function_ref<bool(const Stmt *)> Matches) {
  if (const auto *Region = dyn_cast_or_null<CapturedStmt>(S))
    return anyWithin(Region->getCapturedStmt(), Matches);
  return S && (Matches(S) || any_of(S->children(), [&](const Stmt *Child) {
                 return anyWithin(Child, Matches);
               }));
}

void Outline::describeDeclaration(const DeclStmt *Declaration,
                                  Statement &S) const {
  const auto *Var = Declaration->isSingleDecl()
                        ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                        : nullptr;
  if (!Var || !Var->getInit() || !Var->hasLocalStorage() || Var->isConstexpr())
    return;
  const Expr *Init = Var->getInit()->IgnoreUnlessSpelledInSource();
  if (const auto *List = dyn_cast<InitListExpr>(Init);
      List && List->isTransparent())
    Init = List->getInit(0)->IgnoreUnlessSpelledInSource();
  // As in `Tensor copy(original)`.
  if (const auto *Copy = dyn_cast<CXXConstructExpr>(Init);
      Copy && Copy->getConstructor()->isCopyOrMoveConstructor())
    Init = Copy->getArg(0)->IgnoreUnlessSpelledInSource();
  // The temporaries end with the lambda, which returns a copy.
  if (isa<InitListExpr, CXXParenListInitExpr>(Init) ||
      (isa<CXXConstructExpr>(Init) && !isa<CXXTemporaryObjectExpr>(Init)) ||
      mayRefer(Init->getType()) ||
      (!Init->isPRValue() &&
       (mayRefer(Var->getType()) || className(Init->getType()) != "Tensor")))
    return;
  // These mean something else in a lambda. C++17 can't capture a binding.
  if (!anyWithin(Init, [&](const Stmt *Part) {
        const auto *Ref = dyn_cast<DeclRefExpr>(Part);
        const auto *Default = dyn_cast<CXXDefaultArgExpr>(Part);
        return isa<PredefinedExpr, SourceLocExpr, StmtExpr>(Part) ||
               (Default &&
                (isa<SourceLocExpr>(Default->getExpr()) ||
                 className(Default->getType()) == "source_location")) ||
               (Ref && isa<BindingDecl>(Ref->getDecl()));
      }))
    S.Initializer = Sources.editable(Init->getSourceRange()).value_or(Range());
}

void Outline::describeTest(const Expr *Test, Statement &S) {
  // Whether a call fails says nothing of its arguments.
  S.TestsStatus |= anyWithin(Test, [](const Stmt *Part) {
    const auto *E = dyn_cast<Expr>(Part);
    return E && isCudaStatus(E->getType());
  });
  if (S.TestsStatus)
    return;
  appendMissing(S.Tested, Data.namedIn(Test));
  if (const auto *Not = dyn_cast<UnaryOperator>(Test->IgnoreParenImpCasts()))
    Test = Not->getSubExpr();
  S.TestsFlag |= S.Kind == Statement::Branch && namedValue(Test);
}

static Statement::KindType kindOf(const Stmt *S) {
  switch (S->getStmtClass()) {
  case Stmt::DeclStmtClass:
    return Statement::Declaration;
  case Stmt::IfStmtClass:
    return Statement::Branch;
  case Stmt::ReturnStmtClass:
    return Statement::Return;
  case Stmt::BreakStmtClass:
    return Statement::Break;
  case Stmt::ContinueStmtClass:
    return Statement::Continue;
  default:
    return isa<Expr>(S) ? Statement::Expression : Statement::Other;
  }
}

/// A flag that the function sets, or a test for one value, is how
/// code makes something happen once.
Condition Outline::classify(const Expr *Test) const {
  Test = ignoreTemporaries(Test)->IgnoreParenCasts();
  if (const auto *Hint = dyn_cast<CallExpr>(Test);
      Hint && Hint->getBuiltinCallee() == Builtin::BI__builtin_expect)
    return classify(Hint->getArg(0));
  if (const auto *Not = dyn_cast<UnaryOperator>(Test))
    return isa<CallExpr>(Not->getSubExpr()->IgnoreParenCasts())
               ? Condition::IfMissing
               : classify(Not->getSubExpr());
  if (const auto *Binary = dyn_cast<BinaryOperator>(Test)) {
    if (Binary->getOpcode() == BO_LAnd)
      return std::min(classify(Binary->getLHS()), classify(Binary->getRHS()));
    const Expr *Tested = Binary->getLHS()->IgnoreParenImpCasts();
    const ValueDecl *Named = namedValue(Tested);
    const bool Advances = Named ? Incremented.contains(Named) ||
                                      Assigned.contains(Named) ||
                                      isa<ParmVarDecl>(Named)
                                : !isa<BinaryOperator>(Tested);
    return Binary->getOpcode() == BO_EQ && Advances ? Condition::Once
                                                    : Condition::Sometimes;
  }
  const ValueDecl *Flag = namedValue(Test);
  if (const auto *Var = dyn_cast_or_null<VarDecl>(Flag);
      Var && Locals.contains(Var) && Var->getInit() &&
      !Assigned.contains(Var) &&
      Var->getInit()->getEndLoc() < Test->getBeginLoc())
    return classify(Var->getInit());
  return Flag && Assigned.contains(Flag) ? Condition::Once
                                         : Condition::Sometimes;
}

SmallVector<Range, 0> Outline::shadowsOf(const NamedDecl *D,
                                         Range Where) const {
  SmallVector<Range, 0> Shadows;
  const auto Namesakes = LocalsByName.find(D->getDeclName());
  if (Namesakes == LocalsByName.end())
    return Shadows;
  // They are in the order of their text.
  const auto ScopeOfLocal = [&](const VarDecl *Var) {
    return Locals.lookup(Var).second;
  };
  for (const VarDecl *Other : llvm::make_range(
           partition_point(Namesakes->second,
                           [&](const VarDecl *Var) {
                             return ScopeOfLocal(Var).Begin.Offset <
                                    Where.Begin.Offset;
                           }),
           Namesakes->second.end())) {
    if (!Where.contains(ScopeOfLocal(Other).Begin))
      break;
    if (Other != D)
      Shadows.push_back(ScopeOfLocal(Other));
  }
  return Shadows;
}

StatementId Outline::visitStatement(const Stmt *S, Position Outer,
                                    SourceLocation Previous, bool NeedsBraces) {
  if (!S)
    return {};
  if (const auto *Case = dyn_cast<SwitchCase>(S))
    return visitStatement(Case->getSubStmt(), Outer, Case->getColonLoc(),
                          NeedsBraces);
  const auto *Directive = dyn_cast<OMPExecutableDirective>(S);
  if (!Directive || Directive->isStandaloneDirective())
    return visitWritten(S, Outer, Previous, NeedsBraces, false);

  // A directive is no statement of its own, since it is only a comment to a
  // build with no OpenMP.
  const OpenMPDirectiveKind Kind = Directive->getDirectiveKind();
  const bool StartsThreads =
      isOpenMPParallelDirective(Kind) || isOpenMPTaskingDirective(Kind);
  const StatementId First(F.Statements.size());
  const Stmt *Body = Directive->getRawStmt();
  const StatementId Id =
      isa<OMPExecutableDirective>(Body) && !StartsThreads
          ? visitStatement(Body, Outer, Previous, NeedsBraces)
          : visitWritten(Body, Outer, Previous, NeedsBraces, StartsThreads);
  if (Id && Directive->getBeginLoc().isMacroID())
    F.Statements[Id].Editable = false;
  if (StartsThreads && First.index() != F.Statements.size())
    Forks[Directive] = First;
  return Id;
}

/// The text of the OpenMP pragmas in \p Gap, and what follows them.
static StringRef pragmasIn(StringRef Gap) {
  const size_t Pragma = Gap.find_insensitive("pragma");
  return Gap.substr(Gap.find("omp ", Pragma));
}

StatementId Outline::visitWritten(const Stmt *S, Position Outer,
                                  SourceLocation Previous, bool NeedsBraces,
                                  bool StartsThreads) {
  HasLabels |= isa<LabelStmt>(S);
  Statement New;
  New.Text = Sources.cover(S->getSourceRange());
  const Range Before = Sources.cover(Previous);
  // A statement that starts with a macro is fine, one inside a macro is not.
  New.Editable = New.Text.Begin && Before.Begin.File == New.Text.Begin.File &&
                 Before.End <= New.Text.Begin.Offset &&
                 (!NeedsBraces || S->getBeginLoc().isFileID());

  const StringRef Pragmas =
      New.Editable
          ? pragmasIn(Sources.text({Before.end(), New.Text.Begin.Offset}))
          : "";
  const ScopeId Inside =
      StartsThreads || Pragmas.contains("parallel")
          ? F.Scopes.add({Scope::Parallel, Outer.In, New.Text.Begin})
          : Outer.In;
  // Nothing may stand between sections, or between loops that are merged.
  New.Editable &=
      !Pragmas.contains("section") && !(InCollapsedLoops && isa<ForStmt>(S));
  const llvm::SaveAndRestore Collapsed(
      InCollapsedLoops, InCollapsedLoops || Pragmas.contains("collapse"));

  if (isa<OMPExecutableDirective>(S) &&
      !cast<OMPExecutableDirective>(S)->isStandaloneDirective()) {
    visitStatement(S, {Outer.Of, Inside}, S->getBeginLoc(), NeedsBraces);
    return {};
  }
  if (isa<CompoundStmt, LabelStmt>(S) || !New.Text.Begin || New.Text.End == 0) {
    visit(S, {Outer.Of, Inside});
    return {};
  }
  New.Kind = kindOf(S);
  New.Parent = Outer.Of;
  if (!isa<DeclStmt>(S))
    New.Text = Sources.withSemicolon(New.Text);
  New.PreviousEnd = Before.End;
  New.HeaderStart =
      Outer.Of ? F.Statements[Outer.Of].Text.Begin.Offset : Before.End;
  New.In = Outer.In;
  New.NeedsBraces = NeedsBraces;
  const StatementId Id = F.Statements.add(New);
  Nodes[Id] = S;
  if (const auto *E = dyn_cast<Expr>(S))
    Discarded.insert(ignoreTemporaries(E));
  for (const Expr *Test : Tests)
    Guarded.emplace_back(Id, Test);
  visit(S, {Id, Inside});
  return Id;
}

static SourceLocation endOfHeader(const Stmt *Loop) {
  if (const auto *For = dyn_cast<ForStmt>(Loop))
    return For->getRParenLoc();
  if (const auto *For = dyn_cast<CXXForRangeStmt>(Loop))
    return For->getRParenLoc();
  if (const auto *While = dyn_cast<WhileStmt>(Loop))
    return While->getRParenLoc();
  return Loop->getBeginLoc();
}

void Outline::visitLoop(const Stmt *Loop, const Stmt *Body,
                        ArrayRef<const Stmt *> Before, Position Here) {
  const llvm::SaveAndRestore Inside(BlockEnd,
                                    Sources.cover(Loop->getEndLoc()).End);
  const ScopeId Inner = ScopeOf[Loop] =
      F.Scopes.add({Scope::Loop, Here.In, Sources.locate(Loop->getBeginLoc())});
  for (const Stmt *Child : Loop->children()) {
    if (Child == Body)
      visitStatement(Child, {Here.Of, Inner}, endOfHeader(Loop), true);
    else
      visit(Child, {Here.Of, is_contained(Before, Child) ? Here.In : Inner});
  }
  const auto *For = dyn_cast<ForStmt>(Loop);
  if (const auto *Step =
          For ? dyn_cast_or_null<UnaryOperator>(For->getInc()) : nullptr)
    Counters.emplace_back(Inner, namedValue(Step->getSubExpr()));
  if (const auto *Block = dyn_cast<CompoundStmt>(Body);
      Block && !Block->body_empty())
    if (const StatementId Last = Positions.lookup(Block->body_back()).Of;
        Last != Here.Of)
      F.Scopes[Inner].Last = Last;
}

void Outline::visitIf(const IfStmt *If, Position Here) {
  if (Here.Of && Nodes.lookup(Here.Of) == If && If->getCond())
    Deciding.emplace_back(Here.Of, If->getCond());
  const llvm::SaveAndRestore Inside(BlockEnd,
                                    Sources.cover(If->getEndLoc()).End);
  for (const Stmt *Child : If->children())
    if (Child != If->getThen() && Child != If->getElse())
      visit(Child, Here);
  const size_t Outer = Tests.size();
  if (If->getCond())
    Tests.push_back(If->getCond());
  visitStatement(If->getThen(), Here, If->getRParenLoc(), true);
  visitStatement(If->getElse(), Here, If->getElseLoc(), true);
  Tests.truncate(Outer);
}

/// Clang ends a directive with its pragma, and not with its statement.
static SourceLocation endOf(const Stmt *S) {
  const auto *Directive = dyn_cast<OMPExecutableDirective>(S);
  return Directive && !Directive->isStandaloneDirective()
             ? endOf(Directive->getRawStmt())
             : S->getEndLoc();
}

static bool endsInReturn(const Stmt *S) {
  const auto *Block = dyn_cast<CompoundStmt>(S);
  return isa_and_nonnull<ReturnStmt>(Block ? Block->body_back() : S);
}

void Outline::noteAccess(const Stmt *S) {
  if (isa<DeclRefExpr, MemberExpr>(S) &&
      Sources.SM.isMacroBodyExpansion(cast<Expr>(S)->getExprLoc()))
    if (const ValueDecl *Named = namedValue(cast<Expr>(S));
        Named && !isLibrary(Named))
      appendMissing(F.NamesInMacros, ArrayRef(nameOf(Named).str()));
  if (const auto *Unary = dyn_cast<UnaryOperator>(S)) {
    if (Unary->isIncrementDecrementOp())
      (Unary->isIncrementOp() ? Incremented : Assigned)
          .insert(namedValue(Unary->getSubExpr()));
    if (Unary->isIncrementDecrementOp())
      Overwritten.insert(Unary->getSubExpr());
    Increments[namedValue(Unary->getSubExpr())] += Unary->isIncrementOp();
  } else if (const auto *Binary = dyn_cast<BinaryOperator>(S)) {
    if (Binary->getOpcode() == BO_Assign)
      define(namedValue(Binary->getLHS()), Binary->getRHS());
    if (Binary->isAssignmentOp())
      (Binary->getOpcode() == BO_AddAssign ? Incremented : Assigned)
          .insert(namedValue(Binary->getLHS()));
    if (Binary->isAssignmentOp()) {
      Overwritten.insert(Binary->getLHS());
      // A marker that is set under a condition stands for that condition.
      for (const Expr *Test : Tests)
        Data.noteFlow(namedValue(Binary->getLHS()), Test);
    }
    if (Binary->getOpcode() == BO_AddAssign)
      ++Increments[namedValue(Binary->getLHS())];
  } else if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(S)) {
    if (Call->getOperator() == OO_Equal)
      Targets.insert(Call->getArg(0)->IgnoreParenImpCasts());
  } else if (const auto *Move = dyn_cast<CallExpr>(S)) {
    if (Move->isCallToStdMove() && namedValue(Move->getArg(0)))
      Moved.insert(namedValue(Move->getArg(0)));
  } else if (const auto *Cast = dyn_cast<ImplicitCastExpr>(S)) {
    // A flag rules code out, so not even a const_cast may get at it.
    if (Cast->getCastKind() == CK_LValueToRValue ||
        (Cast->getType().isConstQualified() &&
         !Cast->getType()->isBooleanType()))
      Loaded.insert(Cast->getSubExpr()->IgnoreParens());
  } else if (const auto *Ref = dyn_cast<DeclRefExpr>(S)) {
    if (!isOnlyRead(Ref))
      Referenced.insert(Ref->getDecl());
    if (!isOnlyRead(Ref) && !Overwritten.contains(Ref))
      Aliased.insert(Ref->getDecl());
  } else if (const auto *New = dyn_cast<CXXNewExpr>(S)) {
    if (New->getInitializer())
      AllocatedBy[ignoreTemporaries(New->getInitializer())] = New;
  }
}

void Outline::visit(const Stmt *S, Position Here) {
  if (!S)
    return;
  Positions[S] = Here;
  noteAccess(S);
  if (const auto *Switch = dyn_cast<SwitchStmt>(S);
      Switch && Here.Of && Switch->getCond())
    Deciding.emplace_back(Here.Of, Switch->getCond());

  if (const auto *Block = dyn_cast<CompoundStmt>(S)) {
    const llvm::SaveAndRestore Inside(BlockEnd,
                                      Sources.cover(Block->getRBracLoc()).End);
    const size_t Outer = Tests.size();
    SourceLocation Previous = Block->getLBracLoc();
    const Range Braces =
        any_of(Block->body(), llvm::IsaPred<SwitchCase>)
            ? Range()
            : Sources.editable(Block->getSourceRange()).value_or(Range());
    for (const Stmt *Child : Block->body()) {
      if (const StatementId Id = visitStatement(Child, Here, Previous, false))
        F.Statements[Id].Block = Braces;
      Previous = endOf(Child);
      if (const auto *If = dyn_cast<IfStmt>(Child); If && If->getCond() &&
                                                    namedValue(If->getCond()) &&
                                                    endsInReturn(If->getThen()))
        Tests.push_back(If->getCond());
    }
    Tests.truncate(Outer);
  } else if (const auto *Choice = dyn_cast<ConditionalOperator>(S);
             Choice && Choice->getType()->isPointerType() && Here.Of) {
    // `p = big ? allocate() : nullptr` pairs with a later `if (big)`.
    Deciding.emplace_back(Here.Of, Choice->getCond());
    for (const Stmt *Child : S->children())
      visit(Child, Here);
  } else if (const auto *If = dyn_cast<IfStmt>(S)) {
    visitIf(If, Here);
  } else if (const auto *For = dyn_cast<ForStmt>(S)) {
    visitLoop(S, For->getBody(), For->getInit(), Here);
  } else if (const auto *For = dyn_cast<CXXForRangeStmt>(S)) {
    if (const DeclStmt *Begin = For->getBeginStmt())
      RangeIterators.insert(cast<VarDecl>(Begin->getSingleDecl()));
    visitLoop(S, For->getBody(),
              {For->getInit(), For->getRangeStmt(), For->getBeginStmt(),
               For->getEndStmt()},
              Here);
  } else if (const auto *While = dyn_cast<WhileStmt>(S)) {
    visitLoop(S, While->getBody(), {}, Here);
  } else if (const auto *Do = dyn_cast<DoStmt>(S);
             Do && !isa<IntegerLiteral, CXXBoolLiteralExpr>(
                       Do->getCond()->IgnoreParenImpCasts())) {
    visitLoop(S, Do->getBody(), {}, Here);
  } else if (const auto *Try = dyn_cast<CXXTryStmt>(S)) {
    const ScopeId Inner = ScopeOf[S] = F.Scopes.add({Scope::Try, Here.In, {}});
    for (const Stmt *Child : Try->children())
      visit(Child, {Here.Of, Child == Try->getTryBlock() ? Inner : Here.In});
  } else if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
    for (const Expr *Captured : Lambda->capture_inits())
      visit(Captured, Here);
  } else {
    if (const auto *Declarations = dyn_cast<DeclStmt>(S))
      for (const Decl *D : Declarations->decls())
        if (const auto *Var = dyn_cast<VarDecl>(D)) {
          const Range Text = Sources.cover(Var->getEndLoc());
          define(Var, Var->getInit());
          LocalsByName[Var->getDeclName()].push_back(Var);
          Locals[Var] = {Here.In, {Text.Begin, BlockEnd}};
          if (Var->getInit())
            (Var->getType()->isReferenceType()
                 ? Binds
                 : Initialises)[ignoreTemporaries(Var->getInit())] = Var;
        }
    for (const Stmt *Child : S->children())
      visit(Child, Here);
  }
}

} // namespace tensorlife
