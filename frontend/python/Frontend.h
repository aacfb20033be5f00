//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Turns the Python files of a project into facts.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_FRONTEND_H
#define TENSORLIFE_FRONTEND_PYTHON_FRONTEND_H

#include "frontend/python/syntax/Tree.h"
#include "ir/Program.h"

namespace tensorlife::python {

struct ParsedFile {
  std::string Path;
  llvm::StringRef Text; ///< For a notebook, its code.
  llvm::ArrayRef<Node> Nodes;
};

/// What a function means depends on its callers and on its imports, so all of
/// \p Files are lowered together. The program's files come in the same order.
Program lower(llvm::ArrayRef<ParsedFile> Files);

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_FRONTEND_H
