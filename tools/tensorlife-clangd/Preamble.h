//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Keeps what the checks need in clangd's precompiled preambles.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_CLANGD_PREAMBLE_H
#define TENSORLIFE_TOOLS_TENSORLIFE_CLANGD_PREAMBLE_H

namespace clang {
class ASTContext;
} // namespace clang

namespace tensorlife {

/// Whether the code that was parsed so far includes libtorch, CUDA or Python.
bool includesCheckedLibrary(clang::ASTContext &AST);

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_CLANGD_PREAMBLE_H
