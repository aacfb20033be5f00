//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// How much a finding matters.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_IR_WEIGHT_H
#define TENSORLIFE_IR_WEIGHT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <cstdint>

namespace tensorlife {

enum class Weight : uint8_t {
  Minor,    ///< True, but hardly worth a change.
  Large,    ///< It holds a tensor or a block that is not known to be small.
  Unbounded ///< It holds more for as long as the program runs.
};

/// The least weight that is reported unless the user names another.
constexpr Weight DefaultMinWeight = Weight::Large;

llvm::StringRef spell(Weight W);
llvm::Expected<Weight> parseWeight(llvm::StringRef Name);

} // namespace tensorlife

#endif // TENSORLIFE_IR_WEIGHT_H
