//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Climbs from a loan to the expressions around it, until one makes a plain
/// value of it.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/LoanTracer.h"
#include "frontend/cxx/lowering/Outline.h"
#include "frontend/cxx/survey/Survey.h"
#include "matchers/Library.h"
#include "matchers/Lifetimes.h"
#include "matchers/Types.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace tensorlife {

bool mayBeLoan(const Expr *E) {
  // A stream copies what it is given.
  return !isBroken(E) && !className(E->getType()).ends_with("stream") &&
         (E->isGLValue() || mayRefer(E->getType()));
}

struct LoanTracer::Body {
  explicit Body(const FunctionDecl *Definition)
      : Parents(Definition->getBody()) {
    for (const ParmVarDecl *Parameter : Definition->parameters())
      Mentions[Parameter];
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Definition))
      for (const CXXCtorInitializer *Init : Constructor->inits()) {
        Parents.addStmt(Init->getInit());
        collectMentions(Init->getInit());
      }
    collectMentions(Definition->getBody());
  }

  void collectMentions(const Stmt *Root) {
    anyWithin(Root, [&](const Stmt *S) {
      if (const auto *Declarations = dyn_cast<DeclStmt>(S))
        for (const Decl *D : Declarations->decls())
          if (const auto *Var = dyn_cast<VarDecl>(D);
              Var && Var->hasLocalStorage())
            Mentions[Var];
      if (const auto *Ref = dyn_cast<DeclRefExpr>(S)) {
        const auto *Binding = dyn_cast<BindingDecl>(Ref->getDecl());
        const auto Local = Mentions.find(Binding ? Binding->getDecomposedDecl()
                                                 : Ref->getDecl());
        if (Local != Mentions.end())
          Local->second.push_back(Ref);
      }
      return false;
    });
  }

  ParentMap Parents;
  /// Has an entry for each of the function's own variables.
  llvm::DenseMap<const ValueDecl *, SmallVector<const Expr *, 2>> Mentions;
};

class LoanTracer::Walk {
public:
  Walk(LoanTracer &Tracer, const Body &Within, Fate &Result)
      : Tracer(Tracer), Within(Within), Result(Result) {}

  void follow(const Expr *Loan);
  void hold(const VarDecl *Var);

private:
  void leaveExpression(const Expr *Loan, const Stmt *Parent);
  void storeIn(const Expr *Target);
  void pass(const Expr *Loan, const Expr *Call, const FunctionDecl *Callee,
            const Expr *Receiver, ArrayRef<const Expr *> Args);
  void pass(const Expr *Loan, const CallExpr *Call);

  LoanTracer &Tracer;
  const Body &Within;
  Fate &Result;
};

void LoanTracer::Walk::hold(const VarDecl *Var) {
  const auto Local = Within.Mentions.find(Var);
  if (Local == Within.Mentions.end()) {
    Result.IsKept = true;
  } else if (Result.Holders.insert(Var)) {
    for (const Expr *Mention : Local->second) {
      Result.Reads.push_back(Mention);
      follow(Mention);
    }
  }
}

void LoanTracer::Walk::storeIn(const Expr *Target) {
  const Expr *Whole = Target->IgnoreParenImpCasts();
  while (const auto *Member = dyn_cast<MemberExpr>(Whole)) {
    if (Member->isArrow() ||
        Member->getMemberDecl()->getType()->isReferenceType())
      break;
    Whole = Member->getBase()->IgnoreParenImpCasts();
  }
  const auto *Var = dyn_cast_or_null<VarDecl>(namedValue(Whole));
  if (Var && !Var->getType()->isReferenceType())
    hold(Var);
  else
    Result.IsKept = true;
}

void LoanTracer::Walk::leaveExpression(const Expr *Loan, const Stmt *Parent) {
  // Only a member's initializer has no parent.
  Result.IsKept |= !Parent;
  Result.IsReturned |= isa_and_nonnull<ReturnStmt>(Parent);
  if (const auto *Declarations = dyn_cast_or_null<DeclStmt>(Parent))
    for (const Decl *D : Declarations->decls())
      if (const auto *Var = dyn_cast<VarDecl>(D); Var && Var->getInit() == Loan)
        hold(Var);
}

/// Whether a callee can store a pointer through \p Arg, as strtod() does.
static bool canReceivePointer(const Expr *Arg) {
  const QualType Slot = Arg->getType()->getPointeeType();
  return !Slot.isNull() && Slot->isPointerType() && !Slot.isConstQualified() &&
         !isa<CXXNullPtrLiteralExpr, GNUNullExpr>(Arg->IgnoreParenImpCasts());
}

void LoanTracer::Walk::pass(const Expr *Loan, const Expr *Call,
                            const FunctionDecl *Callee, const Expr *Receiver,
                            ArrayRef<const Expr *> Args) {
  const size_t Index = find(Args, Loan) - Args.begin();
  if (Index == Args.size())
    return;
  const bool IsDeclared = Callee && Index < Callee->getNumParams();
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  // libtorch copies the lists that it is given, but from_blob() keeps a
  // pointer.
  if (Callee &&
      (isStd(Callee) || Callee->isDefaulted() ||
       (isLibrary(Callee) && Callee->isExternC() && Callee->getBuiltinID()) ||
       (isTorch(Callee) && !Loan->getType()->isPointerType()))) {
    if (Receiver && !Method->isConst() &&
        !className(Receiver->getType()).ends_with("stream") &&
        mayRefer(Receiver->IgnoreParenImpCasts()->getType()))
      storeIn(Receiver);
    Result.IsKept |= isOneOf(nameOf(Callee), {"swap", "exchange", "strtok"}) &&
                     mayRefer(Loan->getType());
    // An algorithm, such as fill(), may store it through another argument.
    const bool IsAlgorithm = isStd(Callee) && (!Method || Method->isConst());
    Result.IsKept |= any_of(Args, [&](const Expr *Other) {
      return Other != Loan &&
             (canReceivePointer(Other) ||
              (IsAlgorithm && !holdsReferrers(Loan->getType()) &&
               holdsReferrers(Other->getType())));
    });
    return;
  }
  Result.Calls.push_back(Call);
  const FunctionDecl *Definition = userDefinition(Callee);
  if (!Definition || !IsDeclared || (Method && Method->isVirtual())) {
    Result.IsHandedOver = true;
    return;
  }
  const Fate &Inside = Tracer.fateOf(Definition, Index);
  Result.IsKept |= Inside.IsKept;
  Result.IsHandedOver |= Inside.IsHandedOver;
}

void LoanTracer::Walk::pass(const Expr *Loan, const CallExpr *Call) {
  const FunctionDecl *Callee = Call->getDirectCallee();
  ArrayRef<const Expr *> Args(Call->getArgs(), Call->getNumArgs());
  const Expr *Receiver = nullptr;
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(Call)) {
    Receiver = Member->getImplicitObjectArgument();
  } else if (isa<CXXOperatorCallExpr>(Call) &&
             isa_and_nonnull<CXXMethodDecl>(Callee)) {
    Receiver = Args.front();
    Args = Args.drop_front();
  }
  pass(Loan, Call, Callee, Receiver, Args);
}

void LoanTracer::Walk::follow(const Expr *Loan) {
  while (true) {
    const Stmt *Parent = Within.Parents.getParent(Loan);
    const auto *Around = dyn_cast_or_null<Expr>(Parent);
    if (!Around)
      return leaveExpression(Loan, Parent);

    const auto *Cast = dyn_cast<CastExpr>(Around);
    const auto *Binary = dyn_cast<BinaryOperator>(Around);
    if (isa<LambdaExpr, CXXNewExpr, CXXThrowExpr>(Around) || isBroken(Around) ||
        (Cast && Cast->getCastKind() == CK_PointerToIntegral))
      Result.IsKept = true;
    else if (Binary && Binary->getOpcode() == BO_Assign &&
             Binary->getRHS() == Loan)
      storeIn(Binary->getLHS());
    else if (const auto *Call = dyn_cast<CallExpr>(Around))
      pass(Loan, Call);
    else if (const auto *Construct = dyn_cast<CXXConstructExpr>(Around))
      pass(Loan, Construct, Construct->getConstructor(), nullptr,
           {Construct->getArgs(), Construct->getNumArgs()});

    if (!mayBeLoan(Around) &&
        !Around->hasPlaceholderType(BuiltinType::BoundMember))
      return;
    Loan = Around;
  }
}

LoanTracer::LoanTracer() = default;
LoanTracer::~LoanTracer() = default;

const LoanTracer::Body &LoanTracer::bodyOf(const FunctionDecl *Definition) {
  std::unique_ptr<Body> &Known = Bodies[Definition];
  if (!Known)
    Known = std::make_unique<Body>(Definition);
  return *Known;
}

const Fate &LoanTracer::fateOf(const FunctionDecl *Definition,
                               unsigned Parameter) {
  const ParmVarDecl *Holder = Definition->getParamDecl(Parameter);
  auto [Known, IsNew] = Parameters.try_emplace(Holder);
  if (!IsNew)
    return *Known->second;
  Known->second = std::make_unique<Fate>();
  // A recursive call, which asks before the answer is known, gets this.
  Fate &Answer = *Known->second;
  Answer.IsHandedOver = true;
  Fate Found;
  Walk(*this, bodyOf(Definition), Found).hold(Holder);
  return Answer = std::move(Found);
}

Fate LoanTracer::trace(const FunctionDecl *Within, const Expr *Loan) {
  Fate Found;
  Walk(*this, bodyOf(Within), Found).follow(Loan);
  return Found;
}

} // namespace tensorlife
