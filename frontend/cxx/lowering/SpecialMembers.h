//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The project's constructors, assignments and conversions that run with no
/// call in sight, as when a vector copies its entries.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_LOWERING_SPECIALMEMBERS_H
#define TENSORLIFE_FRONTEND_CXX_LOWERING_SPECIALMEMBERS_H

#include "frontend/cxx/lowering/Emitter.h"

namespace tensorlife {

/// Whether \p Code, which may be null, may do more than pass handles on.
bool computesWithTensors(Emitter &Out, const clang::Stmt *Code);

/// For a call of the standard library, or of an implicit assignment.
void noteSpecialMembers(Emitter &Out, const CallSite &C);
/// For a constructor that the library or the compiler wrote.
void noteSpecialMembers(Emitter &Out, const clang::CXXConstructExpr *E,
                        Exprs Args);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_LOWERING_SPECIALMEMBERS_H
