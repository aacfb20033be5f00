//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds what tree-sitter's grammar accepts and Python refuses.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_SYNTAX_VALIDATION_H
#define TENSORLIFE_FRONTEND_PYTHON_SYNTAX_VALIDATION_H

#include "frontend/python/syntax/Tree.h"

namespace tensorlife::python {

/// Turns each token or form that Python lacks into an Error node. \p Text is as
/// the user wrote it, and \p Nodes must have no error yet.
void rejectForms(llvm::StringRef Text, Tree &Nodes);

/// Puts an Error node at each line that is wrongly indented or broken off.
/// \p Text is what was parsed, and \p Nodes must have no error yet.
void rejectLines(llvm::StringRef Text, Tree &Nodes);

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_SYNTAX_VALIDATION_H
