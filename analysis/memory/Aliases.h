//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The values that may share a tensor's storage, and the loans among them.
/// DeviceAndSize asks for evidence of sharing; this asks for proof of the
/// opposite.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_MEMORY_ALIASES_H
#define TENSORLIFE_ANALYSIS_MEMORY_ALIASES_H

#include "analysis/Context.h"

namespace tensorlife {

class Aliases {
public:
  Aliases(const Context &Ctx, llvm::ArrayRef<ValueId> Of);
  /// Of all that \p Holder holds, the plain data in it included.
  Aliases(const Context &Ctx, CellId Holder);

  /// The given values, and those that they may have their storage from.
  const ValueSet &sources() const { return Sources; }
  const ValueSet &all() const { return All; }

  /// The values that refer to the storage or the tensor, and do not own it.
  ValueList loans() const;

  /// A step that reads one of the values, and \p Matches.
  StepId findReader(StepPredicate Matches) const;
  StepId findAccess(Access Kinds) const;

private:
  const Context &Ctx;
  ValueSet Sources, All;
};

/// \p From, and the values that may have their storage from one of those.
ValueSet viewsOf(const Context &Ctx, llvm::ArrayRef<ValueId> From);

/// A step after which \p Loan may be used in a way that is not followed.
StepId findLossOf(const Context &Ctx, ValueId Loan);

/// Whether \p Reader, through \p Read, may meet a tensor that existed at
/// \p Earlier, and not only its successor from a later iteration.
bool meetsSameTensor(const Context &Ctx, StepId Earlier, StepId Reader,
                     ValueId Read);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_MEMORY_ALIASES_H
