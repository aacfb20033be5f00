//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Turns a parse into the facts of a unit, for the plugin and the command.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_UNITRECORDER_H
#define TENSORLIFE_FRONTEND_CXX_UNITRECORDER_H

#include "frontend/UnitFacts.h"
#include "frontend/cxx/lowering/SourceMap.h"

namespace clang {
class ASTContext;
class Preprocessor;
} // namespace clang

namespace tensorlife {

struct Vocabulary;

class LostCode;

class UnitRecorder {
public:
  /// Must be made before \p PP reads the file, and outlive that.
  explicit UnitRecorder(clang::Preprocessor &PP);

  UnitFacts lower(clang::ASTContext &AST, const Vocabulary &Words);

  /// Lowers what Clang understood of a file whose flags were guessed, and takes
  /// the rest for unknown code. \p Errors are those in the user's files.
  UnitFacts lowerInPart(clang::ASTContext &AST, const Vocabulary &Words,
                        llvm::ArrayRef<clang::SourceLocation> Errors);

  /// The files that were read so far, apart from system headers.
  std::vector<clang::FileID> userFiles() const;

  /// Lists the files that were read, for a unit that has no facts.
  UnitFacts withoutFacts();

  /// The files of the last result, by real path.
  const llvm::StringMap<clang::FileID> &files() const { return Files; }

private:
  UnitFacts withFacts(const clang::ASTContext &AST, const Vocabulary &Words);
  size_t timesRead(FileId File);
  std::string addSource(clang::FileID File, UnitFacts &Unit);

  const clang::Preprocessor &PP;
  Program Facts;
  SourceMap Sources;
  llvm::StringMap<clang::FileID> Files;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_UNITRECORDER_H
