//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads directives with the scanner that Clang has for dependencies.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/nobuild/Directives.h"
#include "clang/Basic/TokenKinds.h"
#include "clang/Lex/DependencyDirectivesScanner.h"
#include "llvm/ADT/STLExtras.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;
namespace scan = dependency_directives_scan;

using Macros = std::vector<std::string>;

static StringRef spelling(const scan::Token &T, StringRef Text) {
  return Text.substr(T.Offset, T.Length);
}

/// The macros that are on in a condition such as `A && defined(B) && !C`.
static Macros requiredBy(ArrayRef<scan::Token> Condition, StringRef Text) {
  Macros Required;
  bool IsNegated = false;
  for (const scan::Token &T : Condition) {
    if (T.is(tok::exclaim) &&
        Text.substr(T.Offset + 1).ltrim().starts_with("("))
      return {};
    if (T.is(tok::exclaim) || T.is(tok::ampamp))
      IsNegated = T.is(tok::exclaim);
    else if (!is_contained(
                 {tok::raw_identifier, tok::l_paren, tok::r_paren, tok::eod},
                 T.Kind))
      return {};
    else if (T.is(tok::raw_identifier) && !IsNegated &&
             spelling(T, Text) != "defined")
      Required.emplace_back(spelling(T, Text));
  }
  return Required;
}

Directives Directives::of(StringRef Text) {
  Directives Result;
  SmallVector<scan::Token> Tokens;
  SmallVector<scan::Directive> Lines;
  // After an error, the lines up to it are still of use.
  (void)scanSourceForDependencyDirectives(Text, Tokens, Lines);

  struct Branch {
    Macros Requires, ElseRequires;
  };
  std::vector<Branch> Open;
  for (const scan::Directive &Line : Lines) {
    // The '#' and the directive's name come first.
    const ArrayRef<scan::Token> Rest =
        Line.Tokens.drop_front(std::min<size_t>(Line.Tokens.size(), 2));
    switch (Line.Kind) {
    case scan::pp_if:
    case scan::pp_ifdef:
      Open.push_back({requiredBy(Rest, Text), {}});
      break;
    case scan::pp_ifndef:
      Open.push_back({{}, requiredBy(Rest, Text)});
      break;
    case scan::pp_elif:
    case scan::pp_else:
      if (!Open.empty())
        Open.back() = {Line.Kind == scan::pp_else ? Open.back().ElseRequires
                                                  : requiredBy(Rest, Text),
                       {}};
      break;
    case scan::pp_endif:
      if (!Open.empty())
        Open.pop_back();
      break;
    case scan::pp_define:
      if (!Rest.empty())
        Result.Defined.emplace_back(spelling(Rest[0], Text));
      break;
    case scan::pp_include: {
      if (Rest.empty() || Rest[0].isNot(tok::header_name))
        break;
      const StringRef Name = spelling(Rest[0], Text);
      Include &New = Result.Includes.emplace_back();
      New.Name = Name.drop_front().drop_back();
      New.IsAngled = Name.starts_with("<");
      for (const Branch &Around : Open)
        append_range(New.Requires, Around.Requires);
      break;
    }
    default:
      break;
    }
  }
  return Result;
}
