//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Converts between Clang's source locations and our own.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_LOWERING_SOURCEMAP_H
#define TENSORLIFE_FRONTEND_CXX_LOWERING_SOURCEMAP_H

#include "ir/Program.h"
#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/DenseMap.h"
#include <optional>

namespace clang {
class LangOptions;
} // namespace clang

namespace tensorlife {

class SourceMap {
public:
  SourceMap(Program &P, const clang::SourceManager &SM,
            const clang::LangOptions &Language);

  /// Where the user wrote \p Loc: a macro's argument, or else its use.
  Location locate(clang::SourceLocation Loc);

  /// The text that the tokens \p Tokens expand from.
  Range cover(clang::SourceRange Tokens);

  /// The text of \p Tokens, unless a macro has a part in it.
  std::optional<Range> editable(clang::SourceRange Tokens);

  /// The text of \p Tokens, if it is all within one argument of a macro.
  std::optional<Range> macroArgument(clang::SourceRange Tokens);

  /// Extends a statement over the semicolon after it.
  Range withSemicolon(Range Statement) const;

  llvm::StringRef text(Range R) const { return P.text(R); }
  clang::SourceLocation toClang(Location L) const;

  const clang::SourceManager &SM;
  const clang::LangOptions &Language;

private:
  std::optional<Range> inFile(clang::CharSourceRange Text);

  Program &P;
  llvm::DenseMap<clang::FileID, FileId> Ids;
  llvm::StringMap<FileId> IdsByPath;
  std::vector<clang::FileID> ClangIds;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_LOWERING_SOURCEMAP_H
