//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Look-up in the generated operator table.
///
//===----------------------------------------------------------------------===//

#include "matchers/Operators.h"
#include "llvm/ADT/STLExtras.h"

namespace tensorlife {

static constexpr OperatorInfo Operators[] = {
#define TENSOR_OPERATOR(Name, Results, Alias, NoGraphMask, Shape)              \
  {Name, Results, Aliasing::Alias, NoGraphMask, ResultShape::Shape},
#include "matchers/OperatorTable.inc"
#undef TENSOR_OPERATOR
};

const OperatorInfo *findOperator(llvm::StringRef Name, unsigned Results) {
  const OperatorInfo *Row =
      llvm::partition_point(Operators, [&](const OperatorInfo &Info) {
        return Info.Name != Name ? Info.Name < Name : Info.Results < Results;
      });
  if (Row == std::end(Operators) || Row->Name != Name ||
      Row->Results != Results)
    return nullptr;
  return Row;
}

} // namespace tensorlife
