//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Integers that stand for device memory, or for the outcome of its allocation.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_SURVEY_HANDLES_H
#define TENSORLIFE_FRONTEND_CXX_SURVEY_HANDLES_H

#include "frontend/cxx/lowering/Emitter.h"

namespace tensorlife {

/// The facts have no plain integers, so they would miss such a handle that is
/// copied. This gives a place to the local variable \p Handle only if it never
/// is, and its type does not make it an address anyway.
Place followHandle(Emitter &Out, const clang::ValueDecl *Handle);

/// The variable that the result of \p Call initialises or is assigned to.
const clang::ValueDecl *receiverOf(Emitter &Out, const clang::Expr *Call);

/// Notes the tests of the status of \p Call, which fills \p Pointer. Success is
/// true, or else zero.
void followStatus(Emitter &Out, const clang::Expr *Call, const Place &Pointer);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_SURVEY_HANDLES_H
