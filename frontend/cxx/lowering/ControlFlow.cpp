//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Walks Clang's CFG, and marks statements and iterations in it.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "frontend/cxx/survey/UnseenCode.h"
#include "matchers/Library.h"
#include "clang/AST/Attr.h"
#include "clang/Analysis/Analyses/PostOrderCFGView.h"
#include "clang/Analysis/CFG.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace tensorlife {

/// A function with more statements than this is reported, not analysed.
static constexpr unsigned StatementLimit = 30000;

namespace {

class ControlFlow {
public:
  ControlFlow(Emitter &Out, const CFG &Graph)
      : Out(Out), Graph(Graph), Started(Out.F.Statements.size()) {
    for (unsigned Index = 0; Index != Graph.getNumBlockIDs(); ++Index)
      Heads.push_back(Out.newBlock());
    for (auto [Synthetic, Original] : Graph.synthetic_stmts())
      Originals[Synthetic] = Original;
  }

  void lower();

private:
  void lowerElement(const CFGElement &Element);
  void lowerStatement(const Stmt *S);
  void start(StatementId Id);
  void linkSuccessors(const CFGBlock &Block);
  void linkHandlers();
  BlockId head(const CFGBlock &Block) const {
    return Heads[Block.getBlockID()];
  }

  Emitter &Out;
  const CFG &Graph;
  std::vector<BlockId> Heads;
  llvm::BitVector Started;
  llvm::DenseMap<const Stmt *, const Stmt *> Originals;
  llvm::DenseMap<const Stmt *, BlockId> LoopHeads;
  SmallVector<BlockId, 0> Resumptions; ///< Where a longjmp() arrives.
};

} // namespace

/// A loop with nothing before its head would run its boundary on each
/// iteration, so its back edge gets a head of its own.
static bool startsAtItsHead(const Stmt *S) {
  const auto *For = dyn_cast<ForStmt>(S);
  return isa<WhileStmt, DoStmt>(S) || (For && !For->getInit());
}

/// The mode that \p S was meant to set, if it is a guard with no effect:
/// `NoGradGuard{};` dies at once, and `NoGradGuard guard();` is a function.
static std::optional<Mode> idleGuardMode(Emitter &Out, const Stmt *S) {
  QualType Type;
  if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
    if (const auto *Function =
            dyn_cast<FunctionDecl>(*Declaration->decl_begin()))
      Type = Function->getReturnType();
  } else if (const auto *E = dyn_cast<Expr>(S); E && E->isPRValue()) {
    Type = E->getType();
    if (Out.kindOf(Type) == TypeKind::Guard && modeSetBy(Out, E) != Mode::Off)
      return std::nullopt;
  }
  if (Out.kindOf(Type) != TypeKind::Guard)
    return std::nullopt;
  // These do more than to switch autograd off.
  return isOneOf(className(Type),
                 {"InferenceMode", "AutoNonVariableTypeMode"}) ||
                 className(Type).starts_with("AutoDispatch")
             ? Mode::Unknown
             : Mode::Off;
}

void ControlFlow::start(StatementId Id) {
  if (!Id || Started.test(Id.index()))
    return;
  Started.set(Id.index());
  const Stmt *Node = Out.Shape.Nodes.lookup(Id);
  start(Out.F.Statements[Id].Parent);
  // The CFG leaves out the declaration of a function.
  if (const StatementId Previous(Id.index() - 1);
      Id.index() != 0 && isa<DeclStmt>(Out.Shape.Nodes.lookup(Previous)) &&
      idleGuardMode(Out, Out.Shape.Nodes.lookup(Previous)))
    start(Previous);
  Out.Of = Id;
  Out.In = Out.F.Statements[Id].In;
  Out.At = Out.F.Statements[Id].Text.Begin;
  Out.emit(Opcode::Boundary);
  if (const std::optional<Mode> Meant = idleGuardMode(Out, Node))
    Out.use(UseKind::IdleGuard).To = *Meant;
  // The grad mode is per thread.
  for (const StatementId First : make_second_range(Out.Shape.Forks))
    if (First == Id)
      Out.emit(Opcode::EnterGuard).To = Mode::On;
  if (startsAtItsHead(Node))
    LoopHeads[Node] = Out.fallThrough();
}

static bool returnsTwice(const Expr *E) {
  const auto *Call = dyn_cast<CallExpr>(E);
  return Call && Call->getDirectCallee() &&
         Call->getDirectCallee()->hasAttr<ReturnsTwiceAttr>();
}

void ControlFlow::lowerStatement(const Stmt *S) {
  const Stmt *Written = Originals.contains(S) ? Originals[S] : S;
  if (auto Known = Out.Shape.Positions.find(Written);
      Known != Out.Shape.Positions.end()) {
    start(Known->second.Of);
    Out.Of = Known->second.Of;
    Out.In = Known->second.In;
  }
  const auto *E = dyn_cast<Expr>(S);
  if (const Location At =
          Out.U.Sources.locate(E ? E->getExprLoc() : S->getBeginLoc()))
    Out.At = At;

  if (E) {
    Out.setOperand(E, lowerExpression(Out, E));
    lowerLoans(Out, E);
    if (returnsTwice(E))
      Resumptions.push_back(Out.fallThrough());
  } else if (Out.Shape.Forks.contains(S)) {
    Out.emit(Opcode::LeaveGuard).Of = {};
  } else if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Declarations->decls())
      if (const auto *Var = dyn_cast<VarDecl>(D))
        lowerDeclaration(Out, Var);
  } else if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    if (Return->getRetValue())
      Out.initialise({Out.F.Result, {}}, Out.Definition->getReturnType(),
                     Return->getRetValue());
  } else if (const auto *Catch = dyn_cast<CXXCatchStmt>(S)) {
    if (const VarDecl *Caught = Catch->getExceptionDecl())
      lowerDeclaration(Out, Caught);
  }
}

void ControlFlow::lowerElement(const CFGElement &Element) {
  if (const auto S = Element.getAs<CFGStmt>())
    lowerStatement(S->getStmt());
  else if (const auto Init = Element.getAs<CFGInitializer>())
    lowerInitializer(Out, Init->getInitializer());
  else if (const auto End = Element.getAs<CFGLifetimeEnds>())
    lowerEndOfLife(Out, End->getVarDecl());
}

/// The place that is empty when \p Test evaluates to \p Outcome, if any.
static Place emptyWhen(Emitter &Out, const Expr *Test, bool Outcome) {
  Test = ignoreTemporaries(Test)->IgnoreParenCasts();
  if (const auto *Hint = dyn_cast<CallExpr>(Test);
      Hint && Hint->getBuiltinCallee() == Builtin::BI__builtin_expect)
    return emptyWhen(Out, Hint->getArg(0), Outcome);
  if (const Place Pointer = allocationBehind(Out, Test))
    return Outcome ? Pointer : Place();
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(Test))
    return emptyWhen(Out, Rewritten->getSemanticForm(), Outcome);
  if (const auto *Not = dyn_cast<UnaryOperator>(Test);
      Not && Not->getOpcode() == UO_LNot)
    return emptyWhen(Out, Not->getSubExpr(), !Outcome);
  if (const auto *Call = dyn_cast<CXXMemberCallExpr>(Test)) {
    const CXXMethodDecl *Method = Call->getMethodDecl();
    const Expr *Object = Call->getImplicitObjectArgument();
    if (!Method || !isLibrary(Method) || Object->getType()->isPointerType())
      return {};
    const bool TestsPresence =
        isa<CXXConversionDecl>(Method) ||
        isOneOf(nameOf(Method), {"defined", "has_value", "get"});
    const bool TestsAbsence =
        nameOf(Method) == "empty" && !isContainerHandle(Out.kindOf(Object));
    return (Outcome ? TestsAbsence : TestsPresence) ? Out.place(Object)
                                                    : Place();
  }

  const Expr *Left = nullptr, *Right = nullptr;
  bool Equal = true;
  if (const auto *Binary = dyn_cast<BinaryOperator>(Test);
      Binary && Binary->isEqualityOp())
    std::tie(Left, Right, Equal) = std::tuple(
        Binary->getLHS(), Binary->getRHS(), Binary->getOpcode() == BO_EQ);
  else if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(Test);
           Call && (Call->getOperator() == OO_EqualEqual ||
                    Call->getOperator() == OO_ExclaimEqual))
    std::tie(Left, Right, Equal) = std::tuple(
        Call->getArg(0), Call->getArg(1), Call->getOperator() == OO_EqualEqual);
  if (Left) {
    if (Out.operand(Left).Empty || constantOf(Out, Left))
      std::swap(Left, Right);
    // Success is the status 0.
    if (const Place Pointer = allocationBehind(Out, Left))
      return (Equal == Outcome) != (constantOf(Out, Right) == 0) ? Pointer
                                                                 : Place();
    const bool IsNull =
        Out.operand(Right).Empty ||
        (Out.U.Types.isHandle(Left->getType()) && constantOf(Out, Right) == 0);
    return Equal == Outcome && IsNull ? Out.place(Left) : Place();
  }
  const QualType Tested = Test->getType();
  return !Outcome && (Tested->isPointerType() || Out.U.Types.isHandle(Tested))
             ? Out.place(Test)
             : Place();
}

/// The CFG leaves out a branch that a constant rules out; another build won't.
static void recordDeadBranch(Emitter &Out, const IfStmt *If) {
  bool Taken = false;
  if (!If->getCond() || If->getCond()->isValueDependent() ||
      !If->getCond()->EvaluateAsBooleanCondition(Taken, Out.U.AST))
    return;
  if (const Stmt *Dead = Taken ? If->getElse() : If->getThen())
    if (const Range Text = Out.U.Sources.cover(Dead->getSourceRange());
        Text.Begin)
      recordUnseenCode(Out.U.P, Out.U.Sources, Text);
}

/// A caller's constant rules one arm out, as when a function both trains and
/// evaluates.
static void assumeFlag(Emitter &Out, const Expr *Test, bool Outcome) {
  if (const auto *Not = dyn_cast<UnaryOperator>(Test->IgnoreParenImpCasts());
      Not && Not->getOpcode() == UO_LNot)
    return assumeFlag(Out, Not->getSubExpr(), !Outcome);
  const ValueDecl *Flag = namedValue(Test);
  if (!isa_and_nonnull<ParmVarDecl>(Flag) ||
      !Flag->getType()->isBooleanType() || !Out.isSameInEveryBuild(Test))
    return;
  const VariableId Key = Out.keyOf(Flag);
  Out.fallThrough();
  Instruction &Assume = Out.emit(Opcode::Assume);
  Assume.Key = Key;
  Assume.To = Outcome ? Mode::On : Mode::Off;
}

void ControlFlow::linkSuccessors(const CFGBlock &Block) {
  const Stmt *Loop = Block.getLoopTarget();
  if (const ScopeId Repeated = Out.Shape.ScopeOf.lookup(Loop)) {
    Out.In = Repeated;
    Out.emit(Opcode::NextIteration);
  }
  if (const BlockId Head = LoopHeads.lookup(Loop))
    return Out.link(Out.Current, Head);
  // No state reaches the caller from a throw or from exit().
  if (Block.hasNoReturnElement() || (!Block.empty() && [&] {
        const auto Last = Block.back().getAs<CFGStmt>();
        return Last && isa<CXXThrowExpr>(Last->getStmt());
      }()))
    return;

  const Stmt *Terminator = Block.getTerminatorStmt();
  const Expr *Test = Block.succ_size() == 2 && Terminator &&
                             !isa<SwitchStmt, CXXTryStmt>(Terminator)
                         ? Block.getLastCondition()
                         : nullptr;
  if (const auto *If = dyn_cast_or_null<IfStmt>(Terminator))
    recordDeadBranch(Out, If);
  const BlockId Tail = Out.Current;
  for (auto [Index, Adjacent] : llvm::enumerate(Block.succs())) {
    const CFGBlock *Successor = Adjacent.getReachableBlock();
    if (!Successor || (isa_and_nonnull<CXXTryStmt>(Terminator) &&
                       Successor == &Graph.getExit()))
      continue;
    Out.Current = Tail;
    if (const Place Empty = Test ? emptyWhen(Out, Test, Index == 0) : Place()) {
      Out.fallThrough();
      Out.emit(Opcode::Clear, Empty).Assumed = true;
    }
    if (Test)
      assumeFlag(Out, Test, Index == 0);
    Out.link(Out.Current, head(*Successor));
  }
}

/// Any block of a try may throw, so each gets an edge to the handlers.
void ControlFlow::linkHandlers() {
  for (const CFGBlock *Dispatch : Graph.try_blocks()) {
    const ScopeId Try = Out.Shape.ScopeOf.lookup(Dispatch->getTerminatorStmt());
    auto IsInTry = [&](const Instruction &I) {
      ScopeId S = I.In;
      while (S && S != Try)
        S = Out.F.Scopes[S].Parent;
      return bool(S);
    };
    for (const BlockId B : Out.F.Blocks.ids())
      if (llvm::any_of(Out.F.Blocks[B].Instructions, IsInTry))
        Out.link(B, head(*Dispatch));

    SmallVectorImpl<Instruction> &Arrival =
        Out.F.Blocks[head(*Dispatch)].Instructions;
    Instruction &Catch = *Arrival.insert(Arrival.begin(), Instruction());
    Catch.Kind = Opcode::Catch;
    Catch.In = Try;
  }
}

void ControlFlow::lower() {
  // A member guard may or may not have been made on this thread.
  const auto *Method = dyn_cast<CXXMethodDecl>(Out.Definition);
  const bool HasGuard =
      Method && Method->isInstance() &&
      Out.U.Types.holdsGuard(Method->getFunctionObjectParameterType());
  if (HasGuard)
    Out.emit(Opcode::EnterGuard);
  lowerLostUses(Out);
  Out.link(Out.Current, head(Graph.getEntry()));

  // Reverse post-order meets each operand before its user. Clang's CFG has no
  // edge into most handlers, so each starts a walk of its own.
  SmallVector<const CFGBlock *> Starts{&Graph.getEntry()};
  append_range(Starts, Graph.try_blocks());
  llvm::SmallPtrSet<const CFGBlock *, 32> Seen{nullptr};
  for (const CFGBlock *Start : Starts) {
    SmallVector<const CFGBlock *> Blocks;
    llvm::copy(llvm::post_order_ext(Start, Seen), std::back_inserter(Blocks));
    for (const CFGBlock *Block : llvm::reverse(Blocks)) {
      Out.Current = head(*Block);
      for (const CFGElement &Element : *Block)
        lowerElement(Element);
      if (const Stmt *Jump = Block->getTerminatorStmt();
          isa_and_nonnull<BreakStmt, ContinueStmt, GotoStmt>(Jump))
        start(Out.Shape.Positions.lookup(Jump).Of);
      linkSuccessors(*Block);
    }
  }
  linkHandlers();
  for (const BlockId Resumption : Resumptions)
    for (const BlockId B :
         drop_begin(Out.F.Blocks.ids(), Function::Exit.index() + 1))
      Out.link(B, Resumption);
  Out.link(head(Graph.getExit()), Function::Exit);
  Out.Current = Function::Exit;
  Out.In = ScopeId(0);
  Out.Of = {};
  for (const ParmVarDecl *Parameter : Out.Definition->parameters())
    lowerEndOfLife(Out, Parameter);
  if (HasGuard)
    Out.emit(Opcode::LeaveGuard);
}

void lowerFunction(Unit &U, const FunctionDecl *Definition, FunctionId Self,
                   Function &F) {
  Emitter Out(U, Definition, Self, F);
  if (F.Statements.size() > StatementLimit) {
    F.NotAnalysed =
        "it has more than " + std::to_string(StatementLimit) + " statements";
    return;
  }
  CFG::BuildOptions Options;
  Options.setAllAlwaysAdd();
  Options.AddInitializers = true;
  Options.AddLifetime = true;
  Options.AddCXXDefaultInitExprInCtors = true;
  const std::unique_ptr<CFG> Graph =
      CFG::buildCFG(Definition, Definition->getBody(), &U.AST, Options);
  if (!Graph || isa<CoroutineBodyStmt>(Definition->getBody())) {
    F.NotAnalysed = "its control flow is of a kind that is not supported";
    return;
  }
  ControlFlow(Out, *Graph).lower();
}

} // namespace tensorlife
