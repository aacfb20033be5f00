//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The lexical structure of a function, which its CFG has lost.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_LOWERING_OUTLINE_H
#define TENSORLIFE_FRONTEND_CXX_LOWERING_OUTLINE_H

#include "frontend/cxx/lowering/PlainData.h"
#include "frontend/cxx/lowering/SourceMap.h"
#include "clang/AST/Expr.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/ADT/DenseSet.h"

namespace tensorlife {

/// Whether \p S, which may be null, or any part of it \p Matches.
bool anyWithin(const clang::Stmt *S,
               llvm::function_ref<bool(const clang::Stmt *)> Matches);

/// Adds the scopes and statements of a body to its function.
class Outline {
public:
  struct Position {
    StatementId Of;
    ScopeId In{0};
  };

  Outline(const clang::FunctionDecl *Definition, SourceMap &Sources,
          Function &F);

  PlainData Data;
  llvm::DenseMap<const clang::Stmt *, Position> Positions;
  llvm::DenseMap<const clang::Stmt *, ScopeId> ScopeOf; ///< Loops and tries.
  llvm::DenseMap<StatementId, const clang::Stmt *> Nodes;

  /// Each local's scope, and the text in which its name can be used.
  llvm::DenseMap<const clang::VarDecl *, std::pair<ScopeId, Range>> Locals;

  /// The variable that a construction initialises, or its new-expression.
  llvm::DenseMap<const clang::Expr *, const clang::VarDecl *> Initialises;
  llvm::DenseMap<const clang::Expr *, const clang::Expr *> AllocatedBy;
  /// The reference that an expression initialises.
  llvm::DenseMap<const clang::Expr *, const clang::VarDecl *> Binds;

  bool isAssignedTo(const clang::Expr *E) const { return Targets.contains(E); }
  bool isDiscarded(const clang::Expr *E) const { return Discarded.contains(E); }
  /// An expression that the local \p D gets its value from, if there is one.
  const clang::Expr *sourceOf(const clang::ValueDecl *D) const {
    return D ? Definitions.lookup(D) : nullptr;
  }
  bool isMovedFrom(const clang::ValueDecl *D) const {
    return Moved.contains(D);
  }
  bool onlyCountsUp(const clang::ValueDecl *D) const {
    return Incremented.contains(D) && !Assigned.contains(D);
  }
  bool isModified(const clang::ValueDecl *D) const {
    return Incremented.contains(D) || Assigned.contains(D) ||
           Referenced.contains(D);
  }

  /// Whether \p D is a local to which no pointer or reference is ever bound.
  bool isOnlyReachedByName(const clang::ValueDecl *D) const;
  bool isOnlyRead(const clang::Expr *Name) const {
    return Loaded.contains(Name) || Name->getType().isConstQualified();
  }

  llvm::DenseSet<const clang::VarDecl *>
      RangeIterators; ///< Of range-for loops.

  /// The OpenMP directives that start threads, with their first statements.
  llvm::DenseMap<const clang::Stmt *, StatementId> Forks;

  /// The for loops whose header counts up a variable that nothing else changes.
  llvm::SmallVector<std::pair<ScopeId, const clang::ValueDecl *>>
  counters() const;

  llvm::SmallVector<const clang::VarDecl *, 1>
  localsNamed(clang::DeclarationName Name) const {
    return LocalsByName.lookup(Name);
  }

  /// The scopes of the locals within \p Where that hide \p D.
  llvm::SmallVector<Range, 0> shadowsOf(const clang::NamedDecl *D,
                                        Range Where) const;

private:
  void visit(const clang::Stmt *S, Position Here);
  StatementId visitStatement(const clang::Stmt *S, Position Outer,
                             clang::SourceLocation Previous, bool NeedsBraces);
  StatementId visitWritten(const clang::Stmt *S, Position Outer,
                           clang::SourceLocation Previous, bool NeedsBraces,
                           bool StartsThreads);
  void visitLoop(const clang::Stmt *Loop, const clang::Stmt *Body,
                 llvm::ArrayRef<const clang::Stmt *> Before, Position Here);
  void visitIf(const clang::IfStmt *If, Position Here);
  void noteAccess(const clang::Stmt *S);
  void define(const clang::ValueDecl *D, const clang::Expr *Value) {
    Definitions[D] = Value;
    Data.noteFlow(D, Value);
  }
  void describeTest(const clang::Expr *Test, Statement &S);
  Condition classify(const clang::Expr *Test) const;
  void describeDeclaration(const clang::DeclStmt *Declaration,
                           Statement &S) const;

  SourceMap &Sources;
  Function &F;
  unsigned BlockEnd = 0;
  bool HasLabels = false;
  bool InCollapsedLoops = false;
  llvm::DenseMap<clang::DeclarationName,
                 llvm::SmallVector<const clang::VarDecl *, 1>>
      LocalsByName;
  llvm::DenseMap<const clang::ValueDecl *, unsigned> Increments;
  llvm::SmallVector<std::pair<ScopeId, const clang::ValueDecl *>> Counters;
  llvm::DenseSet<const clang::Expr *> Targets, Loaded, Overwritten, Discarded;
  llvm::DenseSet<const clang::ValueDecl *> Incremented, Assigned, Referenced,
      Aliased, Moved;
  llvm::DenseMap<const clang::ValueDecl *, const clang::Expr *> Definitions;
  llvm::SmallVector<const clang::Expr *> Tests; ///< Those in force.
  llvm::SmallVector<std::pair<StatementId, const clang::Expr *>> Guarded;
  /// The statements that test something, and their conditions.
  llvm::SmallVector<std::pair<StatementId, const clang::Expr *>> Deciding;
};

/// The variable or the member that \p E names, if it is no more than a name.
const clang::ValueDecl *namedValue(const clang::Expr *E);

/// Whether an error has left \p E without a meaning.
bool isBroken(const clang::Expr *E);

/// Strips the nodes around \p E that only manage a temporary's lifetime.
const clang::Expr *ignoreTemporaries(const clang::Expr *E);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_LOWERING_OUTLINE_H
