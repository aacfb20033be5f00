//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows one block of raw memory along each path, until it is freed or lost.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LIFETIMES_OWNERSHIP_H
#define TENSORLIFE_ANALYSIS_LIFETIMES_OWNERSHIP_H

#include "analysis/calls/Pairing.h"

namespace tensorlife {

/// How the last pointer to a block goes.
struct Loss {
  StepId At;
  CellId Holder;
  bool Overwritten = false;
  StepId Cause; ///< The last jump or throw on the way there, if any.
};

struct Losses {
  /// The shortest comes first. Each jump or throw that loses the block has one.
  llvm::SmallVector<Loss, 1> Paths;
  /// There were too many paths to follow them all.
  bool IsCutShort = false;
};

class Ownership {
public:
  Ownership(const Context &Ctx, ValueId Block);

  /// The paths on which the block is lost while the program goes on.
  /// \p IsFreedElsewhere says whether code in any context frees a member.
  Losses findLosses(llvm::function_ref<bool(Selector)> IsFreedElsewhere) const;

  /// The steps that free the block or give it a deleter.
  llvm::ArrayRef<StepId> frees() const { return Frees; }
  /// A from_blob() that wraps the block, if there is one.
  StepId borrower() const { return Borrower; }

  /// Whether unknown code may take the block over at \p S.
  bool mayHandOver(StepId S) const;

private:
  /// A point on a path, and the cells that hold the address there.
  struct State {
    StepId At;
    CellList Holders;
    Loss Last;
  };

  llvm::SmallVector<StepId> findFrees();
  bool advance(State &Now) const;
  StepId exceptionTarget(StepId S) const;
  void unwind(State &Now, StepId Handler) const;
  Losses search(llvm::function_ref<bool(Selector)> IsFreedElsewhere,
                bool FindsAll) const;

  const Context &Ctx;
  const ValueId Block;
  const StepId Malloc;
  const ValueSet Aliases;
  StepId Borrower;
  bool IsFreedThroughView = false;
  const llvm::SmallVector<StepId> Frees;
  const Pairing Pair;
  llvm::DenseSet<StepId> BeforeFree; ///< The steps from which one is reached.
};

/// The innermost named member that \p Part is in, if any.
Selector memberOf(const Context &Ctx, CellId Part);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LIFETIMES_OWNERSHIP_H
