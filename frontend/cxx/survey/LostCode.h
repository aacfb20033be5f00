//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The names that are written in the user's files, but missing from the AST.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_SURVEY_LOSTCODE_H
#define TENSORLIFE_FRONTEND_CXX_SURVEY_LOSTCODE_H

#include "frontend/cxx/lowering/SourceMap.h"
#include "llvm/ADT/StringSet.h"

namespace clang {
class ASTContext;
class FunctionDecl;
} // namespace clang

namespace tensorlife {

/// After an error Clang drops expressions, statements and whole functions,
/// often in silence. Their tokens are still there: a name that no part of the
/// AST accounts for is a use that we cannot see, and may do anything.
class LostCode {
public:
  struct Mention {
    Location At;
    llvm::StringRef Name;
  };

  /// \p Files are the user's, and \p P has their inactive branches.
  LostCode(clang::ASTContext &AST, SourceMap &Sources, const Program &P,
           llvm::ArrayRef<clang::FileID> Files,
           llvm::ArrayRef<clang::SourceLocation> Errors);

  /// The lost names in \p Text that this build compiles.
  llvm::ArrayRef<Mention> mentionsIn(Range Text) const;

  /// Whether \p Text has an error, or uses a stand-in.
  bool damages(Range Text) const;

  /// Whether lost code, or an inactive branch, may call a function \p Name.
  bool mayCall(llvm::StringRef Name) const { return Called.contains(Name); }
  bool mayUse(llvm::StringRef Name) const { return Used.contains(Name); }

  /// The user's functions, with or without a body.
  std::vector<const clang::FunctionDecl *> Functions;

private:
  class Accountant;

  std::vector<Mention> Mentions; ///< Sorted by place, as is the next.
  std::vector<Location> Damage;
  llvm::StringSet<> Called, Used;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_SURVEY_LOSTCODE_H
