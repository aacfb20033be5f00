//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What all of a program does with the pointers that its classes hold.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LIFETIMES_MEMBERFATES_H
#define TENSORLIFE_ANALYSIS_LIFETIMES_MEMBERFATES_H

#include "ir/Program.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace tensorlife {

/// An object may be made in one context and die in another, or inside a
/// library. So this ignores objects and paths, and follows each member through
/// the facts of every function.
class MemberFates {
public:
  explicit MemberFates(const Program &P);

  /// Whether any code frees what \p Member holds, or stores it out of sight.
  bool isFreed(Selector Member) const { return of(Member).IsFreed; }
  /// Whether unknown code gets it as more than a loan.
  bool escapes(Selector Member) const { return of(Member).Escapes; }
  /// Whether that happens where other members are freed, or in a destructor.
  bool escapesInTeardown(Selector Member) const {
    return of(Member).EscapesInTeardown;
  }

  /// The functions that name \p Member to free it.
  llvm::ArrayRef<FunctionId> freersOf(Selector Member) const {
    return of(Member).Freers;
  }
  /// The classes whose destructors free \p Member, or give it to unknown code.
  llvm::ArrayRef<ClassId> destroyersOf(Selector Member) const {
    return of(Member).Destroyers;
  }

  /// Whether \p Function may free members without naming them in our sight.
  bool hidesFrees(FunctionId Function) const;
  /// Whether that goes for the destructor of \p C, or a method has no body.
  bool hidesFrees(ClassId C) const;

private:
  struct Fate {
    bool IsFreed = false, Escapes = false, EscapesInTeardown = false;
    llvm::SmallVector<FunctionId, 1> Freers;
    llvm::SmallVector<ClassId, 1> Destroyers;
  };

  const Fate &of(Selector Member) const { return Fates[Member.index()]; }

  const Program &P;
  std::vector<Fate> Fates;
  /// For each function, the classes whose destructors run it.
  std::vector<llvm::SmallVector<ClassId, 0>> RunBy;
  /// The functions that give unknown code an object which they were given.
  llvm::DenseSet<FunctionId> Hiding;
};

/// The innermost named member on the path of \p Where, if any.
Selector memberIn(const Program &P, const Place &Where);

/// Whether \p Escape, which follows \p Previous, leaves the memory with us.
bool isOnlyLent(const Instruction &Escape, const Instruction &Previous);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LIFETIMES_MEMBERFATES_H
