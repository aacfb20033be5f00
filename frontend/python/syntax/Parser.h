//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Parses Python, with tree-sitter.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_SYNTAX_PARSER_H
#define TENSORLIFE_FRONTEND_PYTHON_SYNTAX_PARSER_H

#include "frontend/python/syntax/Tree.h"
#include "llvm/Support/Error.h"

namespace tensorlife::python {

constexpr size_t FileSizeLimit = size_t{16} << 20;
constexpr unsigned NestingLimit = 400;

/// A syntax error becomes an Error node, and the rest is parsed. It fails only
/// past a limit.
llvm::Expected<Tree> parse(llvm::StringRef Text);

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_SYNTAX_PARSER_H
