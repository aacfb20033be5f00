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
