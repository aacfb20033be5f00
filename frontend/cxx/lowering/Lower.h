//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowers a translation unit to facts.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_LOWERING_LOWER_H
#define TENSORLIFE_FRONTEND_CXX_LOWERING_LOWER_H

#include "frontend/cxx/lowering/SourceMap.h"
#include "matchers/Vocabulary.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace tensorlife {

class LostCode;

/// Adds to \p P every function of the user's that touches libtorch or CUDA,
/// directly or through a callee, and every one that may do so through another
/// file. \p P then has to be linked. An \p AST with errors needs \p Lost.
void lowerTranslationUnit(clang::ASTContext &AST, SourceMap &Sources,
                          Program &P, const Vocabulary &Words,
                          const LostCode *Lost = nullptr);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_LOWERING_LOWER_H
