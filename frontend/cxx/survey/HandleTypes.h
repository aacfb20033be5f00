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

#ifndef TENSORLIFE_FRONTEND_CXX_SURVEY_HANDLETYPES_H
#define TENSORLIFE_FRONTEND_CXX_SURVEY_HANDLETYPES_H

#include "frontend/cxx/lowering/Emitter.h"

namespace tensorlife {

/// Returns \p Value, which is that of \p E, or for a handle of zero the null
/// pointer. A handle escapes where it goes on as a plain integer, which takes
/// no cast.
Operand adjustHandle(Emitter &Out, const clang::Expr *E, Operand Value);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_SURVEY_HANDLETYPES_H
