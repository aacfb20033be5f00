//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Where a grad-mode guard could stand without taking a gradient from any
/// context.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_GUARDPLACES_H
#define TENSORLIFE_CHECKS_GUARDPLACES_H

#include "analysis/Contexts.h"
#include "checks/Finding.h"
#include <map>
#include <set>

namespace tensorlife {

class GuardPlaces {
public:
  explicit GuardPlaces(const Contexts &All);

  /// Whether the graph of \p V is never differentiated, and never leaves our
  /// sight unless the code shows that it is inference.
  bool isWasted(const Context &C, ValueId V) const;

  /// Whether no context records a graph that it needs, in \p S or its callees.
  bool isFree(const Statement &S) const {
    return need(S).Level != Need::Certain;
  }
  bool isFree(const Function &F) const { return !Needing.count(F.Text.Begin); }

  /// The same for the one call that is written at \p Call.
  bool isFree(Location Call) const { return !Needing.count(Call); }

  /// Why autograd may be needed in \p S all the same; empty if it is not.
  llvm::StringRef hazard(const Statement &S) const { return need(S).Reason; }

  /// \p First and the statements after it in its block, up to and with the
  /// first one that is not free.
  llvm::SmallVector<const Statement *> reachOf(const Function &F,
                                               const Statement &First) const;

  /// The edit that guards the statements \p Runs of \p F, which are free, in
  /// order and in one block. \p Covered gets all that it would guard.
  Edits guard(const Program &P, const Function &F, llvm::StringRef Guard,
              llvm::ArrayRef<const Statement *> Runs,
              llvm::SmallVectorImpl<const Statement *> &Covered) const;

private:
  struct Need {
    enum LevelType : uint8_t { None, Possible, Certain };
    LevelType Level = None;
    llvm::StringRef Reason;
  };

  Need need(const Statement &S) const;
  Need needOf(const Context &C, StepId S,
              const llvm::BitVector &MayRecord) const;
  void record(const Context &C);
  void recordTrainers(const Context &C);

  /// By the statement's text, which instantiations share.
  std::map<std::pair<Location, unsigned>, Need> Needs;
  std::set<Location> Needing; ///< The functions and calls with a certain need.
  /// The entries that call eval(), where nothing is trained.
  llvm::DenseSet<std::pair<const Context *, StepId>> Inferences;
};

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_GUARDPLACES_H
