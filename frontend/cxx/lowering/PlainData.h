//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Records what a function's conditions depend on.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_LOWERING_PLAINDATA_H
#define TENSORLIFE_FRONTEND_CXX_LOWERING_PLAINDATA_H

#include "frontend/cxx/lowering/SourceMap.h"
#include "clang/AST/Expr.h"
#include "llvm/ADT/SetVector.h"

namespace tensorlife {

/// Gives the variables, members and functions that an expression names their
/// entries in Function::Data.
class PlainData {
public:
  PlainData(const clang::FunctionDecl *Definition, SourceMap &Sources,
            Function &F)
      : Definition(Definition), Sources(Sources), F(F) {}

  /// Notes that \p Target gets its value from \p Value. All such calls come
  /// before the others.
  void noteFlow(const clang::ValueDecl *Target, const clang::Expr *Value);

  ThinVector<DatumId> namedIn(const clang::Expr *E);
  /// The Instruction::Passes of a call, whose receiver counts as nothing.
  DatumId passedBy(llvm::ArrayRef<const clang::Expr *> Args);

private:
  using Declarations = llvm::SmallSetVector<const clang::ValueDecl *, 4>;

  DatumId add(const clang::ValueDecl *D);

  const clang::FunctionDecl *Definition;
  SourceMap &Sources;
  Function &F;
  llvm::DenseMap<const clang::ValueDecl *, Declarations> Flows;
  llvm::DenseMap<const clang::ValueDecl *, DatumId> Ids;
  llvm::SmallVector<const clang::ValueDecl *> Unrelated;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_LOWERING_PLAINDATA_H
