//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Where an integer handle that counts as an address differs from a pointer.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LOWERING_HANDLETYPES_H
#define TENSORLIFE_ANALYSIS_LOWERING_HANDLETYPES_H

#include "analysis/lowering/Emitter.h"

namespace tensorlife {

/// Returns \p Value, which is that of \p E, or for a handle of zero the null
/// pointer. A handle escapes where it goes on as a plain integer, which takes
/// no cast.
Operand adjustHandle(Emitter &Out, const clang::Expr *E, Operand Value);

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LOWERING_HANDLETYPES_H
