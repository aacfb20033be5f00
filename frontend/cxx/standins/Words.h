//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The tokens of the user's files, with a rough idea of their scopes.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_STANDINS_WORDS_H
#define TENSORLIFE_FRONTEND_CXX_STANDINS_WORDS_H

#include "clang/Basic/SourceLocation.h"
#include "clang/Basic/TokenKinds.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"
#include <vector>

namespace clang {
class Preprocessor;
} // namespace clang

namespace tensorlife {

struct Word {
  enum ScopeType : uint8_t { Namespace, Class, Code };

  clang::tok::TokenKind Kind = clang::tok::eof;
  llvm::StringRef Text;
  clang::SourceLocation At;
  ScopeType In = Namespace; ///< Within parentheses it is \c Code.
  bool IsMacro = false;

  bool is(clang::tok::TokenKind Other) const { return Kind == Other; }
  bool is(std::initializer_list<clang::tok::TokenKind> Kinds) const {
    return llvm::is_contained(Kinds, Kind);
  }
  bool isName() const { return is(clang::tok::identifier); }
  /// Whether it is a keyword such as int, void or auto.
  bool isBuiltinType() const;
  /// Whether it is spelt as macros and constants are.
  bool isInCapitals() const;
};

/// Where Clang could not parse, the tokens are all there is to go by.
class Words {
public:
  /// Lexes \p Files as they are written, inactive branches included.
  Words(clang::Preprocessor &PP, llvm::ArrayRef<clang::FileID> Files);

  /// Before the first and after the last there are ends of file.
  const Word &operator[](size_t Index) const {
    return Index < All.size() ? All[Index] : None;
  }
  size_t size() const { return All.size(); }

  bool startsStatement(size_t Index) const;

  /// The index after the parentheses that open at \p Open.
  size_t afterParentheses(size_t Open) const;

  /// The index after the template arguments that open at \p Open, or else
  /// \p Open. \p Kinds gets a 't' for each type, and a 'v' for each literal.
  size_t afterTemplateArguments(size_t Open, std::string &Kinds) const;

private:
  void lex(clang::Preprocessor &PP, clang::FileID File);
  Word::ScopeType scopeOpenedAt(size_t Brace) const;

  std::vector<Word> All;
  Word None;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_STANDINS_WORDS_H
