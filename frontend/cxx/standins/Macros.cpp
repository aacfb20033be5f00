//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Recognises the places where libraries' macros stand.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/standins/Macros.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

static std::optional<StringRef> inCode(const Words &Text, size_t Index) {
  if (!Text.startsStatement(Index))
    return std::nullopt;
  // A variable that nothing uses, which the analysis takes for a possible
  // guard.
  if (Text[Index + 1].is(tok::semi))
    return " ::__stand_ins::Any __STAND_IN_NAME";
  if (!Text[Index + 1].is(tok::l_paren))
    return std::nullopt;
  if (Text[Index + 2].is(tok::r_paren) && Text[Index + 3].is(tok::semi))
    return "() ::__stand_ins::Any __STAND_IN_NAME";
  // SECTION("name") { ... }
  if (Text[Text.afterParentheses(Index + 1)].is(tok::l_brace))
    return "(...) if (::__stand_ins::Any())";
  return std::nullopt;
}

static std::optional<StringRef> withArguments(const Words &Text, size_t Index) {
  const Word &Before = Text[Index - 1];
  const Word &After = Text[Text.afterParentheses(Index + 1)];
  // TEST(Suite, Name) { ... }
  if (Text[Index].In == Word::Namespace && After.is(tok::l_brace) &&
      (Text.startsStatement(Index) || Before.is(tok::r_paren)))
    return "(...) static void __STAND_IN_NAME()";
  // DEFINE_FLAG(...); or an annotation after a function or a field.
  const bool FollowsField =
      Before.isName() &&
      (Text[Index - 2].isBuiltinType() ||
       Text[Index - 2].is({tok::identifier, tok::greater, tok::star}));
  if (Text.startsStatement(Index) || FollowsField ||
      Before.is({tok::r_paren, tok::kw_const, tok::kw_noexcept}))
    return "(...)";
  return std::nullopt;
}

std::optional<StringRef> tensorlife::standInMacro(const Words &Text,
                                                  size_t Index) {
  const Word &Next = Text[Index + 1];
  // class EXPORT Name
  if (Text[Index - 1].is({tok::kw_class, tok::kw_struct}))
    return Next.isName() && Next.Text != "final" ? std::optional<StringRef>("")
                                                 : std::nullopt;
  if (Text[Index].In == Word::Code)
    return inCode(Text, Index);
  if (Next.is(tok::l_paren))
    return withArguments(Text, Index);
  // BEGIN_NAMESPACE or OBJECT, which is no part of the next declaration.
  if (Next.is({tok::kw_class, tok::kw_struct, tok::kw_enum, tok::kw_using,
               tok::kw_typedef, tok::kw_public, tok::kw_protected,
               tok::kw_private, tok::r_brace, tok::eof}))
    return "";
  // EXPORT Type name
  if (Next.isBuiltinType() ||
      Next.is({tok::kw_static, tok::kw_inline, tok::kw_virtual,
               tok::kw_explicit, tok::kw_extern, tok::kw_const,
               tok::kw_constexpr, tok::kw_namespace, tok::kw_template}) ||
      (Next.isName() && Text[Index + 2].is({tok::identifier, tok::coloncolon,
                                            tok::less, tok::star, tok::amp})))
    return "";
  return std::nullopt;
}
