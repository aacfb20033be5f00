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

#ifndef TENSORLIFE_FRONTEND_CXX_LOWERING_UNIT_H
#define TENSORLIFE_FRONTEND_CXX_LOWERING_UNIT_H

#include "frontend/cxx/lowering/LoanTracer.h"
#include "frontend/cxx/lowering/SourceMap.h"
#include "frontend/cxx/survey/LostCode.h"
#include "frontend/cxx/survey/Survey.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"

namespace tensorlife {

/// A name for libtorch's no-grad guard that \p AST declares.
std::string guardTypeIn(clang::ASTContext &AST, bool FromGlobalScope);

class Unit {
public:
  Unit(clang::ASTContext &AST, SourceMap &Sources, Program &P,
       const Vocabulary &Words, const LostCode *Lost)
      : AST(AST), Sources(Sources), P(P), Words(Words), Lost(Lost),
        Types(AST, Words), Survey(AST, Types, Words) {}

  void lower();

  /// The lowered form of \p Callee, or its declaration if the body is in
  /// another file. None for a library's function, and for one that can't
  /// matter.
  FunctionId functionFor(const clang::FunctionDecl *Callee);

  UnitSurvey::Relevance relevanceOf(const clang::FunctionDecl *Function) const {
    return Survey.relevanceOf(userDefinition(Function));
  }
  bool throws(const clang::FunctionDecl *Function) const {
    return Survey.throws(userDefinition(Function));
  }

  /// Whether destroying a \p Type runs code that may touch tensors.
  bool runsActiveDestructor(clang::QualType Type) const;

  /// Whether only the linker can tell if a call of \p Callee is followed.
  bool awaitsLinker(FunctionId Callee) const;

  /// Whether lost code may call a function \p Name that may train a model.
  bool mayTrain(llvm::StringRef Name) const { return Trainers.contains(Name); }

  /// Whether any of the unit's code assigns to a \p Type.
  bool assigns(clang::QualType Type) const;

  /// What stands in every unit for the virtual \p Name of libtorch's modules.
  FunctionId moduleMethod(llvm::StringRef Name);

  /// Adds a function that has no text of its own.
  FunctionId addThunk(Function Thunk);

  Selector selectorFor(const clang::FieldDecl *Field);
  GlobalId globalFor(const clang::VarDecl *Var, FunctionId User);

  clang::ASTContext &AST;
  SourceMap &Sources;
  Program &P;
  const Vocabulary &Words;
  const LostCode *const Lost; ///< Null if the file's flags are known.
  TypeClassifier Types;
  LoanTracer Loans;

private:
  bool mayMatter(const clang::FunctionDecl *Function);
  bool mayGetBlock(clang::QualType T);
  FunctionId schedule(const clang::FunctionDecl *Function);
  void scheduleLostCallees();
  Linkage linkageOf(const clang::NamedDecl *D, const clang::Decl *Definition);
  void describe(const clang::FunctionDecl *Definition, Function &F);
  ClassId classFor(const clang::CXXRecordDecl *Record);
  void describe(const clang::CXXRecordDecl *Record, Class &C);

  const UnitSurvey Survey;
  const std::string GuardType = guardTypeIn(AST, Survey.HidesLibtorch);
  llvm::DenseMap<const clang::FunctionDecl *, FunctionId> Functions;
  llvm::DenseMap<const clang::CXXRecordDecl *, ClassId> Classes;
  llvm::DenseMap<const clang::VarDecl *, GlobalId> Globals;
  llvm::DenseMap<const clang::FieldDecl *, Selector> Selectors;
  std::vector<const clang::FunctionDecl *> Scheduled; ///< Null for a thunk.
  llvm::StringMap<FunctionId> ModuleMethods;
  llvm::StringSet<> Trainers;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_LOWERING_UNIT_H
