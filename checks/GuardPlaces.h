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

#include "analysis/Context.h"
#include "checks/Finding.h"
#include <map>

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
  bool isFree(const Function &F) const;

  /// Why autograd may be needed in \p S all the same; empty if it is not.
  llvm::StringRef hazard(const Statement &S) const { return need(S).Reason; }

  /// The edit that guards the statements \p Runs of \p F, which are free, in
  /// order and in one block. \p Covered gets all that it would guard.
  Edits guard(const Program &P, const Function &F,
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

  /// By the statement's text, which instantiations share.
  std::map<std::pair<Location, unsigned>, Need> Needs;
  llvm::DenseSet<const Context *> Inferences;
};

/// \p First and the statements after it in its block.
llvm::SmallVector<const Statement *> restOfBlock(const Function &F,
                                                 const Statement &First);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_GUARDPLACES_H
