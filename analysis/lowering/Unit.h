//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The state that the functions of one translation unit share.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_LOWERING_UNIT_H
#define TENSORLIFE_ANALYSIS_LOWERING_UNIT_H

#include "analysis/lowering/SourceMap.h"
#include "matchers/Types.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/MapVector.h"

namespace tensorlife {

class Unit {
public:
  Unit(clang::ASTContext &AST, SourceMap &Sources, Program &P)
      : AST(AST), Sources(Sources), P(P) {}

  void lower();

  /// The lowered form of \p Callee, or none if its body isn't ours to read.
  FunctionId functionFor(const clang::FunctionDecl *Callee);

  /// The methods with a body that a virtual call of \p Method may run.
  llvm::SmallVector<FunctionId>
  overridersOf(const clang::CXXMethodDecl *Method);

  GlobalId globalFor(const clang::VarDecl *Var, FunctionId User);

  clang::ASTContext &AST;
  SourceMap &Sources;
  Program &P;
  TypeClassifier Types;

private:
  struct Definition {
    llvm::SmallVector<const clang::FunctionDecl *, 2> Callers;
    bool IsRelevant = false;
    FunctionId Lowered;
  };

  void collect(const clang::DeclContext *DC);
  void collect(const clang::Decl *D);
  void scan(const clang::Stmt *S, const clang::FunctionDecl *Within);
  void spreadRelevance();
  FunctionId schedule(const clang::FunctionDecl *Definition);
  void describe(const clang::FunctionDecl *Definition, Function &F);
  ClassId classFor(const clang::CXXRecordDecl *Record);
  void describe(const clang::CXXRecordDecl *Record, Class &C);

  llvm::MapVector<const clang::FunctionDecl *, Definition> Definitions;
  llvm::DenseSet<const clang::Decl *> Collected, AddressTaken, RelevantClasses;
  llvm::DenseMap<clang::SourceLocation, unsigned> Instantiations;
  llvm::DenseMap<const clang::CXXRecordDecl *, ClassId> Classes;
  llvm::DenseMap<const clang::VarDecl *, GlobalId> Globals;
  std::vector<const clang::FunctionDecl *> Scheduled;

  /// Whether the file declares another file's function by hand. That file may
  /// then declare our globals in the same way.
  bool LinksWithoutHeaders = false;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_LOWERING_UNIT_H
