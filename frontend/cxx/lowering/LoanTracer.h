//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows a loan through the syntax of its function. A loan is a reference, a
/// pointer or a view of plain data that lies in or about a tracked value.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_LOWERING_LOANTRACER_H
#define TENSORLIFE_FRONTEND_CXX_LOWERING_LOANTRACER_H

#include "clang/AST/ParentMap.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include <memory>

namespace clang {
class FunctionDecl;
class ParmVarDecl;
class VarDecl;
} // namespace clang

namespace tensorlife {

/// Where a loan goes. One that goes nowhere is used up in its own expression.
struct Fate {
  llvm::SmallSetVector<const clang::VarDecl *, 2> Holders; ///< Locals.
  llvm::SmallVector<const clang::Expr *, 2> Reads; ///< The holders' mentions.
  llvm::SmallVector<const clang::Expr *, 1> Calls; ///< Those that it lasts for.
  bool IsReturned = false;
  bool IsKept = false;       ///< Stored outside the function's locals.
  bool IsHandedOver = false; ///< Given to code that may store it.

  bool goesAnywhere() const {
    return IsKept || IsReturned || !Holders.empty() || !Calls.empty();
  }
};

/// Whether the result of \p E can carry a loan.
bool mayBeLoan(const clang::Expr *E);

class LoanTracer {
public:
  LoanTracer();
  ~LoanTracer();

  Fate trace(const clang::FunctionDecl *Within, const clang::Expr *Loan);

private:
  struct Body;
  class Walk;

  const Body &bodyOf(const clang::FunctionDecl *Definition);
  const Fate &fateOf(const clang::FunctionDecl *Definition, unsigned Parameter);

  llvm::DenseMap<const clang::FunctionDecl *, std::unique_ptr<Body>> Bodies;
  llvm::DenseMap<const clang::ParmVarDecl *, std::unique_ptr<Fate>> Parameters;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_LOWERING_LOANTRACER_H
