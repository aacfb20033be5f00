//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An assignment, the allocation that it stores, and the value that it
/// replaces.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LIFETIMES_REPLACEMENT_H
#define TENSORLIFE_ANALYSIS_LIFETIMES_REPLACEMENT_H

#include "analysis/Context.h"

namespace tensorlife {

/// What the code between an allocation and its assignment does with the old
/// value.
enum class Dependence : uint8_t { None, Metadata, Data };

class Replacement {
public:
  /// \p Allocation is a value that \p Assignment stores.
  Replacement(const Context &Ctx, StepId Assignment, ValueId Allocation);

  bool isWellFormed() const { return bool(Boundary); }
  bool showsLargeSize() const;
  /// Whether a variable gets a whole list of buffers, which a helper's loop
  /// makes on the device. Their number stands in for a size in Python.
  bool isBucket() const;
  bool isBatch() const;

  /// An earlier value that nothing but the target holds at the allocation.
  ValueId heldValue() const;
  Dependence dependence() const;

  /// Whether releasing the target just before the assignment's statement is
  /// the same as releasing it before the allocation.
  bool isOneStatement() const;

  const Context &Ctx;
  const StepId Assignment;
  const ValueId Allocation;
  const CellId Target;
  StepId Boundary; ///< Of the statement that allocates.

private:
  Condition runs() const {
    return Ctx.statementOf(Assignment) ? Ctx.statementOf(Assignment)->Runs
                                       : Condition::Always;
  }
  bool isSameEntry(StepId Stored) const;
  bool survives(ValueId Old) const;
  bool emptiesTarget(StepId S) const;
  const llvm::DenseSet<StepId> &releases() const;
  bool isRelease(StepId S) const { return releases().contains(S); }
  bool isInWindow(StepId S) const {
    return S && Ctx.precedes(Boundary, S) && Ctx.precedes(S, Assignment);
  }
  bool isInWindow(ValueId V) const { return isInWindow(Ctx.Values[V].Step); }
  /// Whether a step that \p Matches can run after Boundary, while the target
  /// has its old value.
  bool reaches(StepPredicate Matches) const;
  ValueSet aliasesOfOld() const;

  mutable std::optional<llvm::DenseSet<StepId>> Releases;
};

/// One for each allocation that the step \p S assigns.
std::vector<Replacement> replacementsAt(const Context &Ctx, StepId S);

/// How \p Assignment spells its target.
const Name &spellingOf(const Context &Ctx, StepId Assignment);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LIFETIMES_REPLACEMENT_H
