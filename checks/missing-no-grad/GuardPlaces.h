//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Where a grad-mode guard can stand in every context, and in which form.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_MISSING_NO_GRAD_GUARDPLACES_H
#define TENSORLIFE_CHECKS_MISSING_NO_GRAD_GUARDPLACES_H

#include "analysis/Contexts.h"
#include "checks/Finding.h"
#include "repair/Guard.h"
#include <map>
#include <set>

namespace tensorlife {

using Statements = llvm::SmallVector<const Statement *>;

/// The edits that put some runs under guards.
struct GuardPlan {
  Edits Changes;
  Statements Covered;
  Proof Safety;
};

class GuardPlaces {
public:
  explicit GuardPlaces(const Contexts &All);

  /// Whether no context is known to need autograd, in \p S or its callees.
  bool isFree(const Statement &S) const { return !need(S).Safety.isRefuted(); }
  bool isFree(const Function &F) const { return !Needing.count(F.Text.Begin); }

  /// The same for the one call that is written at \p Call.
  bool isFree(Location Call) const { return !Needing.count(Call); }

  /// \p First and the statements after it in its block, up to and with the
  /// first one that is not free.
  Statements reachOf(const Function &F, const Statement &First) const;

  /// For one guard over \p Covered, which follow each other.
  Proof prove(llvm::ArrayRef<const Statement *> Covered) const;

  /// Guards \p Runs, instructions of \p F in the order of their text, within
  /// the children of \p Parent. It takes the widest guards that are proven
  /// safe or, failing that, the widest that are free.
  GuardPlan plan(const Program &P, const Function &F, StatementId Parent,
                 llvm::ArrayRef<const Instruction *> Runs) const;

private:
  struct Need {
    Proof Safety;
    unsigned Until = 0; ///< A guard over the statement must also cover this.
  };
  using Key = std::pair<Location, unsigned>;
  static Key keyOf(const Statement &S) { return {S.Text.Begin, S.Text.End}; }

  Need need(const Statement &S) const;
  void record(const Context &Ctx, const GuardConditions &Guard);
  void recordCompanion(const Context &Ctx, StepId S, StepId Companion);
  void recordTrainers(const Context &Ctx);

  /// By the statement's text, which instantiations share.
  std::map<Key, Need> Needs;
  std::set<Location> Needing; ///< The functions and calls that are not free.
};

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_MISSING_NO_GRAD_GUARDPLACES_H
