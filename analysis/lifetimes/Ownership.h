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
#include "analysis/lifetimes/MemberFates.h"

namespace tensorlife {

/// How the last pointer to a block goes.
struct Loss {
  StepId At;
  CellId Holder;
  bool Overwritten = false;
  StepId Cause; ///< The last jump or throw on the way there, if any.
  bool InConstructor = false; ///< That throw leaves the holder's constructor.
};

struct Losses {
  /// The shortest comes first. Each jump or throw that loses the block has one.
  llvm::SmallVector<Loss, 1> Paths;
  /// There were too many paths to follow them all.
  bool IsCutShort = false;
};

class Ownership {
public:
  Ownership(const Context &Ctx, ValueId Block, const MemberFates &Members);

  /// The paths on which the block is lost while the program goes on.
  Losses findLosses() const;

  /// The steps that free the block or give it a deleter.
  llvm::ArrayRef<StepId> frees() const { return Frees; }
  /// A from_blob() that wraps the block, if there is one.
  StepId borrower() const { return Borrower; }

  /// For the pointer to a new object: whether the object is reached only by
  /// copies of it, and so cannot be deleted in another way.
  bool isOnlyHandle() const;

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
  void findSweeps();
  bool leadsToFree(StepId S) const;
  bool isExposed(CellId Holder) const;
  bool hasSecondOwnerAt(StepId Release) const;
  bool mayBeFreedUnseen(const State &Now) const;
  bool isFreedOnDeath(CellId Holder) const;
  bool replaces(StepId S, CellId Holder) const;
  bool advance(State &Now) const;
  bool isUnderConstruction(CellId Holder, StepId S, StepId Handler) const;
  StepId exceptionTarget(const State &Now) const;
  void unwind(State &Now, StepId Handler) const;
  bool isLost(const State &Now) const;
  llvm::SmallVector<State, 1> starts() const;
  Losses search(bool FindsAll) const;

  const Context &Ctx;
  const MemberFates &Members;
  const ValueId Block;
  const StepId Malloc;
  const ValueSet Aliases;
  StepId Borrower;
  bool IsFreedThroughView = false;
  const llvm::SmallVector<StepId> Frees;
  const Pairing Pair;
  mutable llvm::BitVector BeforeFree; ///< The steps from which one is reached.
  llvm::DenseSet<StepId> Sweeps; ///< Where loops start that free a whole list.
};

/// The innermost named member that \p Part is in, if any.
Selector memberOf(const Context &Ctx, CellId Part);

/// The object that the method in \p F runs on, if \p Part is a part of it.
CellId receiverAround(const Context &Ctx, FrameId F, CellId Part);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LIFETIMES_OWNERSHIP_H
