//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lexes files, and matches their brackets.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/standins/Words.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

bool Word::isBuiltinType() const {
  return is({tok::kw_void, tok::kw_bool, tok::kw_char, tok::kw_short,
             tok::kw_int, tok::kw_long, tok::kw_unsigned, tok::kw_float,
             tok::kw_double, tok::kw_auto});
}

bool Word::isInCapitals() const {
  return isName() && Text.size() > 2 && isUpper(Text[0]) &&
         none_of(Text, isLower);
}

Words::Words(Preprocessor &PP, ArrayRef<FileID> Files) {
  for (const FileID File : Files)
    lex(PP, File);
}

void Words::lex(Preprocessor &PP, FileID File) {
  const SourceManager &SM = PP.getSourceManager();
  Lexer Raw(File, SM.getBufferOrFake(File), SM, PP.getLangOpts());
  SmallVector<Word::ScopeType> Scopes{Word::Namespace};
  bool InDirective = false, InDefinition = false;
  for (Token T; Raw.LexFromRawLexer(T), T.isNot(tok::eof);) {
    if (T.isAtStartOfLine()) {
      if (std::exchange(InDefinition, false))
        All.emplace_back();
      InDirective = T.is(tok::hash);
    }
    Word W;
    if (T.is(tok::raw_identifier)) {
      const IdentifierInfo *Name = PP.LookUpIdentifierInfo(T);
      W.Text = Name->getName();
      W.IsMacro = Name->hadMacroDefinition();
    }
    W.Kind = T.getKind();
    W.At = T.getLocation();
    W.In = InDirective ? Word::Code : Scopes.back();
    // Of the directives, only a macro's body holds code.
    if (!InDirective || InDefinition)
      All.push_back(W);
    if (InDirective)
      InDefinition |= W.Text == "define";
    else if (W.is({tok::l_brace, tok::l_paren}))
      Scopes.push_back(W.is(tok::l_brace) ? scopeOpenedAt(size() - 1)
                                          : Word::Code);
    else if (W.is({tok::r_brace, tok::r_paren}) && Scopes.size() > 1)
      Scopes.pop_back();
  }
  All.emplace_back();
}

bool Words::startsStatement(size_t Index) const {
  return (*this)[Index - 1].is(
      {tok::eof, tok::semi, tok::l_brace, tok::r_brace});
}

Word::ScopeType Words::scopeOpenedAt(size_t Brace) const {
  for (size_t Index = Brace; !startsStatement(Index--);) {
    const Word &W = All[Index];
    if (W.is({tok::kw_namespace, tok::kw_extern}))
      return Word::Namespace;
    if (W.is({tok::kw_class, tok::kw_struct, tok::kw_union}))
      return Word::Class;
    if (W.is({tok::r_paren, tok::equal}))
      break;
  }
  return Word::Code;
}

size_t Words::afterParentheses(size_t Open) const {
  unsigned Depth = 0;
  do {
    Depth += (*this)[Open].is(tok::l_paren);
    Depth -= (*this)[Open].is(tok::r_paren);
  } while (!(*this)[Open++].is(tok::eof) && Depth);
  return Open;
}

size_t Words::afterTemplateArguments(size_t Open, std::string &Kinds) const {
  if (!(*this)[Open].is(tok::less))
    return Open;
  std::string Found;
  int Depth = 0;
  for (size_t Index = Open;; ++Index) {
    const Word &W = (*this)[Index], &Next = (*this)[Index + 1];
    if (W.is({tok::eof, tok::semi, tok::l_brace, tok::r_brace, tok::r_paren,
              tok::ampamp, tok::pipepipe, tok::question, tok::equal,
              tok::period, tok::arrow, tok::lessless}))
      return Open;
    if (W.is(tok::l_paren))
      Index = afterParentheses(Index) - 1;
    Depth +=
        W.is(tok::less) - W.is(tok::greater) - 2 * W.is(tok::greatergreater);
    if (Depth <= 0) {
      Kinds = Found;
      return Index + 1;
    }
    if (Depth == 1 && W.is({tok::less, tok::comma}))
      Found += Next.is({tok::numeric_constant, tok::minus, tok::kw_true,
                        tok::kw_false})
                   ? 'v'
                   : 't';
  }
}
