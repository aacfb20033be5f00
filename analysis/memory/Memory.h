//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The abstract memory of an expansion, and what points where.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_MEMORY_MEMORY_H
#define TENSORLIFE_ANALYSIS_MEMORY_MEMORY_H

#include "analysis/calls/Expansion.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

namespace tensorlife {

using CellId = Id<struct Cell>;
using CellList = llvm::SmallVector<CellId, 2>;
using CellSet = llvm::SmallSetVector<CellId, 8>;

/// An object or a part of one. Parts come into being when code names them.
struct Cell {
  enum KindType : uint8_t {
    Named,
    Temporary,
    Global,
    Heap,
    Foreign, ///< Behind a pointer that came from unknown code.
    Callee
  };
  KindType Kind = Named; ///< Of the whole object.
  CellId Parent, Root;
  Selector From;
  uint8_t Depth = 0;
  llvm::SmallVector<std::pair<Selector, CellId>, 0> Parts;
  CellList Targets;

  const Variable *Declared = nullptr;
  FrameId Frame;
  RegionId Region; ///< Where the object is created.
  FunctionId Runs;

  bool IsPointer = false;
  bool Singular = true; ///< Stands for one object, so a store replaces it.
  bool Unknown = false; ///< May hold what unknown code put there.
  bool Pinned = false;  ///< Emptying it may leave a view dangling.
  bool Escaped =
      false; ///< Unknown code or another thread may read it at any time.
  bool Exposed = false; ///< Of the two, unknown code may.
  StepId GlimpsedAt;    ///< Where unknown code gets an object that leads to it.
  StepId EscapedAt;     ///< A step that lets them, if one does.
};

/// Solves a field-sensitive points-to problem, and on the way lets \p Flow
/// follow calls through callables.
class Memory {
public:
  /// It gives up after about \p Budget operations.
  explicit Memory(Expansion &Flow, size_t Budget = SIZE_MAX);
  /// If not, nothing else may be asked.
  bool isSolved() const { return Work <= Budget; }

  const Cell &operator[](CellId C) const { return All[C]; }
  unsigned size() const { return All.size(); }
  auto ids() const { return All.ids(); }

  /// The cells that \p P may denote in frame \p F. The pointers that are
  /// followed on the way go to \p Through.
  CellList find(FrameId F, const Place &P, CellList *Through = nullptr) const;
  CellId findPart(CellId C, Selector S) const;

  /// Whether \p Call, which is not followed, reaches no more of its receiver
  /// than the members that its callees name.
  bool isKnownByMembers(StepId Call) const {
    return isUntyped() && Flow[Call].Opaque && Flow.instruction(Call).Callee;
  }

  /// Whether \p S runs a holder's layers, and one of them is out of sight.
  bool runsUnknownLayer(StepId S) const;

  /// Whether \p Inner is \p Outer or one of its parts, at any depth.
  bool isPartOf(CellId Inner, CellId Outer) const;

  /// Whether \p C holds a value itself. A gradient is no part of its tensor.
  bool isLeaf(CellId C) const;
  CellList leaves(CellId C) const;

  /// \p From and its parts, and all that their pointers lead to.
  CellSet reachable(llvm::ArrayRef<CellId> From) const;

  /// Like reachable(), but follows only pointers to heap objects.
  CellSet owned(llvm::ArrayRef<CellId> From) const;

  /// The container that \p C is an entry of, or is part of an entry of.
  CellId containerOf(CellId C) const;

  bool outlives(CellId C, RegionId Loop) const {
    return !Flow.isWithin(All[C].Region, Loop);
  }

  /// The name by which the user knows \p C, if there is one.
  llvm::StringRef nameOf(CellId C) const;

private:
  /// Recursive types would otherwise have endless paths.
  static constexpr unsigned DepthLimit = 10;

  unsigned slotOf(FrameId F, VariableId V) const {
    return Flow.Frames[F].FirstVariable + V.index();
  }
  std::pair<FrameId, VariableId> bindingOf(FrameId F, VariableId V) const;
  CellId findVariable(FrameId F, VariableId V) const;
  CellList targetsOf(llvm::ArrayRef<CellId> Pointers) const;
  CellSet closure(llvm::ArrayRef<CellId> From, bool HeapOnly) const;

  // PointsTo.cpp
  void solve();
  bool followCallables();
  void apply(StepId S);
  void watch(CellId C) { Watchers[C.index()].push_back(Applying); }
  void noteChange(CellId C);
  CellList resolve(FrameId F, const Place &P);
  CellId variable(FrameId F, VariableId V);
  CellId object(Cell::KindType Kind, RegionId Region);
  CellId part(CellId C, Selector S);
  void markPointer(CellId C);
  void markUnknown(CellId C);
  void addTarget(CellId Pointer, CellId Target);
  void copy(CellId Dest, CellId Source);

  // Escapes.cpp
  void markEscapes();
  void markGlimpsed(CellList From, StepId At);
  void escapeNamedMembers();
  void markShared();
  void markShortLived();
  void escape(llvm::ArrayRef<CellId> From, bool Mutable, StepId At);

  /// Whether one variable may hold values of any shapes.
  bool isUntyped() const { return Flow.P.Written.IsUntyped; }

  Expansion &Flow;
  const size_t Budget;
  size_t Work = 0;
  IdVector<Cell> All;
  std::vector<CellId> Variables; ///< By slotOf().
  llvm::DenseMap<GlobalId, CellId> Globals;
  llvm::DenseMap<StepId, CellId> Created;
  llvm::DenseMap<CellId, CellId> ForeignTargets;

  /// While solving: the steps to apply again, and for each cell, the steps
  /// whose effect depends on it.
  llvm::BitVector Pending;
  std::vector<llvm::SmallVector<StepId, 2>> Watchers;
  StepId Applying;
  /// The escaped cells whose parts and targets have escaped too.
  llvm::BitVector Spread;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_MEMORY_MEMORY_H
