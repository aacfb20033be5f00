//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which functions a guard of the project's may be open around.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_GUARDEDCODE_H
#define TENSORLIFE_FRONTEND_PYTHON_GUARDEDCODE_H

#include "frontend/python/types/World.h"

namespace tensorlife::python {

/// Whether \p Id may override a method of a library's class, which the library
/// then calls in a grad mode of its choice.
bool mayOverrideLibrary(World &W, DefinitionId Id);

/// The functions that may run with autograd off. A method that is called on an
/// object of unknown class stands for all the functions of its name.
llvm::DenseSet<DefinitionId> findGuardedCode(World &W);

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_GUARDEDCODE_H
