//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Appends instructions and blocks to a function.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_BUILDER_H
#define TENSORLIFE_IR_BUILDER_H

#include "ir/Program.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace tensorlife {

class Builder {
public:
  /// Gives the empty function \p F its entry, its exit and its result.
  explicit Builder(Function &F);

  Function &F;

  /// Stamped on each instruction and temporary.
  BlockId Current = Function::Entry;
  ScopeId In;
  StatementId Of;
  Location At;
  FunctionId Assumes;
  bool IfDefined = false;
  Doubt Blame; ///< Stamped on those that stand for unknown code.

  Place variable(Storage Kind, llvm::StringRef Name = "");
  Place temporary() { return variable(Storage::Temporary); }

  /// Whether \p P is part of a temporary, and not just reached through one.
  bool isTemporary(const Place &P) const;

  BlockId newBlock() { return F.Blocks.add({}); }
  void link(BlockId From, BlockId To);

  /// Ends the current block and goes on in a new one.
  BlockId fallThrough();

  /// Emits a loop, of zero or more iterations, around what \p Body emits.
  void loop(Scope::KindType Kind, llvm::function_ref<void()> Body);

  /// Emits a branch that takes one of \p Count arms.
  void choose(unsigned Count, llvm::function_ref<void(unsigned)> Arm);

  Instruction &emit(Opcode Kind, Place Dest = {},
                    llvm::ArrayRef<Place> Args = {});
  Instruction &use(UseKind Kind, llvm::ArrayRef<Place> Args = {});
  Instruction &compute(Place Dest, Operation Op,
                       llvm::ArrayRef<Place> Args = {});

  /// These return a new temporary.
  Place value(Origin From);
  Place addressOf(const Place &Target);
  Place allocate();
};

} // namespace tensorlife

#endif // TENSORLIFE_IR_BUILDER_H
