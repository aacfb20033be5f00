//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Gives a value to each loan that outlasts its expression, so that its reads
/// are reads of what it points into.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/Emitter.h"
#include "matchers/Library.h"

using namespace clang;

namespace tensorlife {

/// The tracked values that the plain result of \p E may point into.
static SmallVector<Place, 2> lendersOf(Emitter &Out, const Expr *E,
                                       bool &LendsData) {
  if (const Place Returned = Out.PlainResults.lookup(E))
    return {Returned};
  if (isa<DeclRefExpr, MemberExpr, CallExpr>(E) && Out.place(E))
    return {Out.place(E)};

  SmallVector<const Stmt *> Parts(E->children());
  if (const auto *Call = dyn_cast<CXXMemberCallExpr>(E))
    Parts.push_back(Call->getImplicitObjectArgument());
  SmallVector<Place, 2> Lenders;
  for (const Stmt *Child : Parts) {
    const auto *Part = dyn_cast_or_null<Expr>(Child);
    if (!Part || !Out.place(Part) ||
        llvm::is_contained(
            {TypeKind::Untracked, TypeKind::Settings, TypeKind::Callable},
            Out.kindOf(Part)))
      continue;
    // A cast to a base is the same object, which the engine follows.
    const bool IsAddress = Out.kindOf(Part) == TypeKind::Address;
    if (isa<CastExpr>(E) && !IsAddress)
      continue;
    LendsData |= IsAddress;
    Lenders.push_back(Out.place(Part));
  }
  return Lenders;
}

/// The places behind \p E if it is a reference that libtorch returns, such as
/// grad()'s, which the facts treat as a copy.
static SmallVector<Place, 2> lendersOfTensor(Emitter &Out, const Expr *E) {
  const auto *Call = dyn_cast<CallExpr>(E);
  const auto *Method =
      Call ? dyn_cast_or_null<CXXMethodDecl>(Call->getDirectCallee()) : nullptr;
  if (!Method || Method->isStatic() || !E->isLValue() || !isLibrary(Method) ||
      !Out.place(E) || !Out.isTemporary(Out.place(E)))
    return {};
  const auto *Member = dyn_cast<CXXMemberCallExpr>(Call);
  const Place Object =
      Out.place(Member ? Member->getImplicitObjectArgument() : Call->getArg(0));
  if (!Object || Out.isTemporary(Object))
    return {};
  if (nameOf(Method) == "grad")
    return {Object, Object / Gradient};
  return {Object};
}

/// Whether \p Holder carries its value into the next iteration of a loop that
/// is running. Its reads there have been lowered already.
static bool outlivesIteration(Emitter &Out, const VarDecl *Holder) {
  const auto Local = Out.Shape.Locals.find(Holder);
  const ScopeId Home =
      Local == Out.Shape.Locals.end() ? ScopeId(0) : Local->second.first;
  for (ScopeId S = Out.In; S && S != Home; S = Out.F.Scopes[S].Parent)
    if (Out.F.Scopes[S].Kind == Scope::Loop)
      return true;
  return false;
}

void lowerLoans(Emitter &Out, const Expr *E) {
  for (const Emitter::LoanUse &Later : Out.LoanUses.lookup(E))
    Out.use(Later.How, Later.Loan).Accesses = Later.Accesses;
  // A binding's hidden variable is no part of the text. Its name is the loan.
  if (isBroken(E) || (!Out.Shape.Positions.contains(E) && !Out.F.IsConstructor))
    return;
  bool LendsData = Out.isTracked(E);
  const SmallVector<Place, 2> Lenders =
      Out.isTracked(E) ? lendersOfTensor(Out, E) : lendersOf(Out, E, LendsData);
  if (Lenders.empty() || !mayBeLoan(E))
    return;
  const Fate Goes = Out.U.Loans.trace(Out.Definition, E);
  if (!Goes.goesAnywhere())
    return;

  Operation Op{Origin::Loan, Aliasing::View};
  Op.CutsGraph = true;
  const Place Loan = Out.temporary();
  for (const Place &Lender : Lenders)
    Out.compute(Loan, Op, Lender);
  if (Goes.IsReturned)
    Out.compute({Out.F.Result, {}}, Op, Loan);
  if (Goes.IsKept || any_of(Goes.Holders, [&](const VarDecl *Holder) {
        return outlivesIteration(Out, Holder);
      }))
    Out.use(UseKind::Keep, Loan);
  for (const Expr *Read : Goes.Reads)
    Out.LoanUses[Read].push_back(
        {Loan, LendsData ? UseKind::Data : UseKind::Metadata, Access::None});
  for (const Expr *Call : Goes.Calls)
    Out.LoanUses[Call].push_back(
        {Loan, UseKind::Lend,
         Goes.IsHandedOver ? Access::Identity : Access::None});
}

} // namespace tensorlife
