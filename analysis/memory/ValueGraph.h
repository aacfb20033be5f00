//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which stored value each step reads, and what each is made from.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_MEMORY_VALUEGRAPH_H
#define TENSORLIFE_ANALYSIS_MEMORY_VALUEGRAPH_H

#include "analysis/Dataflow.h"
#include "analysis/memory/Memory.h"
#include "support/SparseBits.h"

namespace tensorlife {

using ValueId = Id<struct Value>;
using ValueList = llvm::SmallVector<ValueId, 2>;
using ValueSet = llvm::SmallSetVector<ValueId, 8>;

/// What one step stores in one leaf cell, or the change that a Mutate makes.
/// Where many stores reach a read, its operand is one *merge* of them, which
/// acts as a copy of their cell into itself.
struct Value {
  StepId Step;      ///< None for what a cell holds at the entry.
  CellId Cell;      ///< None for a change.
  unsigned Bit = 0; ///< Its number among those that are not in a temporary.
  bool IsMerge = false;
  /// For each operand, the values that may reach it.
  llvm::SmallVector<ValueList, 1> Operands;
  ValueList Settings;
  ValueList Changes; ///< In-place changes of this tensor, through any handle.
  ValueList Users;   ///< The values that have this one in one of those lists.
  llvm::SmallVector<StepId, 1> Readers; ///< The steps that read it.
};

/// Links reads to stores by reaching definitions.
class ValueGraph {
public:
  /// It gives up after its steps have read about \p Budget cells.
  ValueGraph(const Expansion &Flow, const Memory &Mem,
             llvm::ArrayRef<StepId> Order, size_t Budget = SIZE_MAX);
  /// If not, nothing else may be asked.
  bool isSolved() const { return Links / LinksPerCell + CellsRead <= Budget; }

  const Value &operator[](ValueId V) const { return All[V]; }
  unsigned size() const { return All.size(); }
  auto ids() const { return All.ids(); }
  const Instruction &instruction(ValueId V) const;

  llvm::ArrayRef<ValueId> definedBy(StepId S) const {
    return Effects[S.index()].Defines;
  }
  llvm::ArrayRef<ValueId> readBy(StepId S) const {
    return Effects[S.index()].Reads;
  }
  llvm::ArrayRef<ValueId> storedIn(CellId C) const { return ByCell[C.index()]; }

  /// The values that cells other than temporaries may hold just before \p S.
  ValueList heldBefore(StepId S) const;
  bool isHeldBefore(StepId S, ValueId V) const {
    return All[V].Cell && !isTemporary(All[V].Cell) && !All[V].IsMerge &&
           Solution->before(S).test(All[V].Bit);
  }

  /// \p From, and all that is found by going to the first operand of each
  /// value for which \p Continues holds.
  ValueSet upstream(llvm::ArrayRef<ValueId> From,
                    llvm::function_ref<bool(ValueId)> Continues) const;

  /// \p From, and every user for which \p Includes holds, transitively.
  ValueSet downstream(llvm::ArrayRef<ValueId> From,
                      llvm::function_ref<bool(ValueId)> Includes) const;

  bool isCopy(ValueId V) const { return instruction(V).Kind == Opcode::Copy; }

  /// A part is an entry or a member of a bundle of unknown layout.
  bool isCopyOrPart(ValueId V) const {
    return isCopy(V) || instruction(V).Op.IsPart;
  }
  /// Whether \p V may be its first operand, or a view that autograd ties to it.
  bool sharesGraph(ValueId V) const;

private:
  static constexpr size_t LinksPerCell = 10;
  /// Past this, N stores and N reads get 2N links instead of N * N.
  static constexpr size_t MostUnmerged = 32;

  using Bits = SparseBits;
  struct Effect {
    ValueList Defines, Reads;
    CellList Kills;
  };
  struct ReachingDefinitions {
    using State = Bits;
    static bool join(State &Into, const State &From) { return Into.add(From); }
    void transfer(StepId S, State &Now) const;
    const ValueGraph *Values;
  };

  ValueId define(StepId S, CellId C);
  void defineUnknown(StepId S, CellId C);
  void collectEffects(StepId S);
  void connect(StepId S, const Bits &Now);
  void connectCopy(StepId S, const Bits &Now);
  ValueList read(StepId S, llvm::ArrayRef<CellId> From, const Bits &Now);
  ValueId merge(llvm::ArrayRef<ValueId> Stores);
  void attachChanges();
  bool isTemporary(CellId C) const { return Mem[C].Kind == Cell::Temporary; }

  const Expansion &Flow;
  const Memory &Mem;
  const size_t Budget;
  size_t CellsRead = 0, Links = 0;
  IdVector<Value> All;
  /// By the merges' own operands, which are too long to move with them.
  llvm::DenseMap<llvm::ArrayRef<ValueId>, ValueId> Merges;
  std::vector<Effect> Effects;
  std::vector<ValueList> ByCell;
  llvm::DenseMap<CellId, std::pair<unsigned, ValueId>> Unknowns;
  ValueList Lasting; ///< By their bits.
  std::optional<Dataflow<ReachingDefinitions>> Solution;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_MEMORY_VALUEGRAPH_H
