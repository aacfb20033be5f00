//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What each libtorch operator does to storage, graph and shape.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_MATCHERS_OPERATORS_H
#define TENSORLIFE_MATCHERS_OPERATORS_H

#include "llvm/ADT/BitmaskEnum.h"
#include "llvm/ADT/StringRef.h"
#include <cstdint>

namespace tensorlife {

/// How a result relates to the storage of the first tensor argument.
enum class Aliasing : uint8_t { Copy, View, MayAlias, InPlace };

/// What decides the shape of a result.
enum class ResultShape : uint8_t {
  Factory,
  Like,
  Pointwise,
  Reduction,
  Loss,
  Join,
  Other
};

LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

/// What a call may do with a tensor beyond reading its shape and its values.
enum class Access : uint8_t {
  None = 0,
  Layout = 1,   ///< Reads its strides, or the storage around it.
  GradFlag = 2, ///< Reads whether it requires a gradient.
  Identity = 4, ///< Depends on where it lies, or on when it is freed.
  Write = 8,
  Any = 15,
  LLVM_MARK_AS_BITMASK_ENUM(Write)
};

struct OperatorInfo {
  llvm::StringLiteral Name;
  unsigned Results;
  Aliasing Alias;
  unsigned NoGraphMask;
  ResultShape Shape;

  bool carriesGraph(unsigned Result) const {
    return !(NoGraphMask >> Result & 1);
  }
};

/// Finds the overloads of \p Name that return \p Results tensors, or null.
const OperatorInfo *findOperator(llvm::StringRef Name, unsigned Results);

} // namespace tensorlife

#endif // TENSORLIFE_MATCHERS_OPERATORS_H
