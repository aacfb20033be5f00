//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A quick pass over a translation unit, to find the functions worth lowering.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_SURVEY_SURVEY_H
#define TENSORLIFE_FRONTEND_CXX_SURVEY_SURVEY_H

#include "frontend/cxx/survey/Bindings.h"
#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace tensorlife {

class UnitSurvey {
public:
  /// Ordered so that a caller has at least its callee's.
  enum Relevance : uint8_t {
    Irrelevant,
    CallsOtherFiles, ///< Or calls through a pointer.
    Relevant         ///< It touches libtorch or CUDA.
  };
  struct Definition {
    llvm::SmallVector<const clang::FunctionDecl *, 2> Callers;
    Relevance Level = Irrelevant;
    bool Throws = false; ///< Its own body has a throw.
  };

  UnitSurvey(clang::ASTContext &AST, TypeClassifier &Types,
             const Vocabulary &Words);

  Relevance relevanceOf(const clang::FunctionDecl *Function) const {
    const auto *Known = Definitions.find(Function);
    return Known == Definitions.end() ? Irrelevant : Known->second.Level;
  }

  bool throws(const clang::FunctionDecl *Function) const {
    const auto *Known = Definitions.find(Function);
    return Known != Definitions.end() && Known->second.Throws;
  }

  llvm::MapVector<const clang::FunctionDecl *, Definition> Definitions;
  /// Canonical declarations.
  llvm::SetVector<const clang::FunctionDecl *> AddressTaken;
  std::vector<Binding> Bindings;
  llvm::DenseSet<const clang::CXXRecordDecl *> RelevantClasses;
  llvm::DenseMap<clang::SourceLocation, unsigned> Instantiations;
  /// The canonical types of all that the unit assigns to.
  llvm::DenseSet<const clang::Type *> AssignedTypes;
  /// Whether the file declares another file's function by hand. That file may
  /// then declare our globals in the same way.
  bool LinksWithoutHeaders = false;
  /// Whether some scope gives its own meaning to a name such as `torch`.
  bool HidesLibtorch = false;
  bool KnowsCuda = false; ///< It declares the CUDA runtime's allocator.

private:
  void collect(const clang::DeclContext *DC);
  void collect(const clang::Decl *D);
  void scan(const clang::Stmt *Root, const clang::FunctionDecl *Within);
  void mention(const clang::FunctionDecl *Callee,
               const clang::FunctionDecl *Within);
  bool raise(const clang::FunctionDecl *Function, Relevance Level);
  void noteName(const clang::Decl *D);
  void spreadRelevance();

  TypeClassifier &Types;
  const Vocabulary &Words;
  llvm::DenseSet<const clang::Decl *> Collected;
};

/// The definition of \p Function, if it is one that we read.
const clang::FunctionDecl *userDefinition(const clang::FunctionDecl *Function);

/// Whether \p Function is the project's own, with a body in another file.
bool isDefinedElsewhere(const clang::FunctionDecl *Function);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_SURVEY_SURVEY_H
