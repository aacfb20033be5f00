//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the code shows of a tensor's axes and of its part in a model.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_MODELS_TRAITS_H
#define TENSORLIFE_FRONTEND_PYTHON_MODELS_TRAITS_H

#include "llvm/ADT/BitmaskEnum.h"
#include "llvm/ADT/StringRef.h"

namespace tensorlife::python {

LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

struct Arguments;

/// These follow a value through the expressions and the variables of one
/// function. They are evidence of size, and no proof relies on them.
enum class Trait : uint16_t {
  None = 0,
  Weight = 1 << 0,
  Bias = 1 << 1,
  Logits = 1 << 2,     ///< The scores in a transformers output.
  Regrouped = 1 << 3,  ///< Its axes have been merged or moved.
  Transposed = 1 << 4, ///< A batch of matrices, with their two axes swapped.
  Column = 1 << 5,     ///< Its last axis has one entry.
  Rows = 1 << 6,       ///< A matrix into which all leading axes are merged.
  Flat = 1 << 7,       ///< A vector into which all axes are merged.
  OfLanguageModel = 1 << 8, ///< The whole output of one.
  Normalised = 1 << 9,      ///< The result of a softmax, or its logarithm.
  LLVM_MARK_AS_BITMASK_ENUM(Normalised)
};

/// For the attribute \p Name of a value that has \p OfObject.
Trait traitsOfAttribute(llvm::StringRef Name, Trait OfObject);
/// For the result of an operator, whose tensor is the first of \p Args.
Trait traitsOfResult(llvm::StringRef Operator, const Arguments &Args);

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_MODELS_TRAITS_H
