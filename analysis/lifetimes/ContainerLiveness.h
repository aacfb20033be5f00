//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What one container holds, and for how long that is needed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LIFETIMES_CONTAINERLIVENESS_H
#define TENSORLIFE_ANALYSIS_LIFETIMES_CONTAINERLIVENESS_H

#include "analysis/Silence.h"

namespace tensorlife {

/// A store that puts new device tensors into a container in each iteration.
struct Fill {
  StepId Store;
  CellId Container;
  RegionId Loop;
  ValueList Owners;     ///< The allocations that the entries keep alive.
  bool Grows = false;   ///< Each iteration adds an entry.
  bool MayGrow = false; ///< So does each key of a map that has not come before.
};

std::vector<Fill> findFills(const Context &Ctx, Silences &Silent);

class ContainerLiveness {
public:
  ContainerLiveness(const Context &Ctx, CellId Container);

  /// Whether code that we can't see may need the container or its storage.
  bool isShared() const { return bool(Sharing); }
  Objection whyShared() const { return Sharing; }

  /// Whether asynchronous work, a raw pointer or a graph may need an entry
  /// after the iteration of \p Loop that made it.
  bool hasIndirectUses(RegionId Loop) const;

  bool hasUsesInFlight() const { return InFlight; }
  /// The steps that may use, release or drain the container.
  llvm::ArrayRef<StepId> relevantSteps() const {
    return Relevant.getArrayRef();
  }
  bool isUse(StepId S) const;

  /// Whether \p S drops every entry.
  bool isRelease(StepId S) const;

  /// Whether \p S drops some entries, or may drop all.
  bool isDrain(StepId S) const;

  /// Whether some path from \p S reaches a use before a release.
  bool isLive(StepId S) const;

  /// Whether another container holds the same storage just before \p S.
  bool hasTwinAt(StepId S) const;

  /// Whether \p V is stored in the container or in an object that it owns.
  bool holds(ValueId V) const { return Owned.contains(Ctx.Values[V].Cell); }

private:
  void followAliases();
  void share(Objection Why) { Sharing = Sharing ? Sharing : Why; }
  void findRelevantSteps();
  bool covers(llvm::ArrayRef<CellId> Cells) const;
  bool isInside(llvm::ArrayRef<CellId> Cells) const;

  const Context &Ctx;
  const CellId Container;
  const CellSet Owned;

  llvm::DenseSet<StepId> Indirect; ///< Uses through a pointer or a graph.
  mutable std::optional<llvm::DenseSet<StepId>> Live; ///< Found on demand.
  llvm::SetVector<StepId> Relevant;
  Objection Sharing;
  bool InFlight = false;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LIFETIMES_CONTAINERLIVENESS_H
