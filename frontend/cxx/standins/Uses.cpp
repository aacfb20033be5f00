//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows qualified names through the tokens.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/standins/Uses.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

Uses::Uses(const Words &Text, const StringSet<> &Types)
    : Text(Text), Types(Types) {
  for (size_t Index = 0; Index != Text.size(); ++Index)
    if (Text[Index].isName())
      noteDeclaration(Index);
}

void Uses::noteDeclaration(size_t Index) {
  const Word &Before = Text[Index - 1], &W = Text[Index],
             &After = Text[Index + 1];
  if (Before.is({tok::kw_namespace, tok::kw_using})
          ? After.is(tok::equal)
          : (Before.is({tok::kw_class, tok::kw_struct, tok::kw_enum}) ||
             (Before.isInCapitals() &&
              Text[Index - 2].is({tok::kw_class, tok::kw_struct}))) &&
                After.is({tok::l_brace, tok::colon}))
    OwnScopes.insert(W.Text);
  else if (W.In == Word::Namespace &&
           (Before.isBuiltinType() ||
            Before.is({tok::identifier, tok::greater, tok::star, tok::amp})) &&
           After.is({tok::l_paren, tok::l_brace, tok::equal, tok::semi}))
    OwnValues.insert(W.Text);
}

void Uses::addUnknown(StringRef Name, StringRef Namespace) {
  Entity &New = Unknowns[Namespace.str()][Name.str()];
  (Namespace.empty() ? Unqualified : Qualified)[Name] = &New;
  New.IsType |= Types.contains(Name);
  Roots[Name] = Name;
}

/// Whether the name from \p First up to \p End stands where a type does.
bool Uses::isType(size_t First, size_t End) const {
  const Word &Before = Text[First - 1], &After = Text[End];
  if (After.is(
          {tok::identifier, tok::kw_const, tok::kw_operator, tok::l_brace}) ||
      Before.is({tok::kw_new, tok::kw_const, tok::kw_typename, tok::kw_typedef,
                 tok::kw_public, tok::kw_struct}) ||
      (Before.is(tok::equal) && Text[First - 3].is(tok::kw_using)))
    return true;
  const bool EndsArguments = After.is({tok::greater, tok::greatergreater});
  if (Before.is(tok::less) ? EndsArguments || After.is(tok::comma)
                           : Before.is(tok::comma) && EndsArguments)
    return true;
  // `A *b` declares, unless A is a constant or is part of an expression.
  const Word &Last = Text[End + 1];
  return After.is({tok::star, tok::amp, tok::ampamp}) &&
         (Last.is({tok::r_paren, tok::comma, tok::greater}) ||
          (Last.isName() && !Text[End - 1].isInCapitals() &&
           (Text.startsStatement(First) ||
            Before.is({tok::l_paren, tok::comma, tok::colon, tok::kw_static,
                       tok::kw_inline, tok::kw_virtual}))));
}

/// The uses of an alias tell about its target.
void Uses::noteAlias(size_t First, size_t End, Entity &Target) {
  const Word &Before = Text[First - 1];
  StringRef Alias;
  if (Before.is(tok::kw_namespace) && Text[First - 2].is(tok::kw_using)) {
    Opened.insert(&Target);
  } else if (Before.is(tok::equal) && Text[End].is(tok::semi) &&
             Text[First - 3].is({tok::kw_namespace, tok::kw_using})) {
    Alias = Text[First - 2].Text;
  } else if (Before.is(tok::kw_typedef)) {
    Alias = Text[End].Text;
  } else if (Before.is(tok::kw_using) && Text[End].is(tok::semi)) {
    Alias = Text[End - 1].Text;
  }
  Target.IsNamespace |=
      Before.is(tok::kw_namespace) ||
      (Before.is(tok::equal) && Text[First - 3].is(tok::kw_namespace));
  if (Alias.empty())
    return;
  Unqualified[Alias] = &Target;
  Roots[Alias] = Roots.lookup(Text[First].Text);
}

void Uses::follow(size_t First, Entity &Root) {
  Entity *Here = &Root;
  size_t End = First;
  while (true) {
    std::string Kinds;
    End = Text.afterTemplateArguments(End + 1, Kinds);
    if (Kinds.size() > Here->TemplateKinds.size())
      Here->TemplateKinds = Kinds;
    if (!Text[End].is(tok::coloncolon) || !Text[End + 1].isName() ||
        Text[End + 1].IsMacro)
      break;
    Here = &Here->Children[Text[++End].Text.str()];
  }
  // What stands before a qualified name is before its qualifier.
  while (Text[First - 1].is(tok::coloncolon))
    First -= Text[First - 2].isName() ? 2 : 1;
  // A variable may be named like a namespace.
  if (Root.Children.empty() || Here != &Root || !Text[End].is(tok::l_brace))
    Here->IsType |= isType(First, End) || Types.contains(Text[End - 1].Text);
  Here->IsBase |=
      Text[First - 1].is({tok::kw_public, tok::kw_protected, tok::kw_private});
  Here->IsCalled |= Text[End].is(tok::l_paren) &&
                    (Here != &Root || Text[First - 1].is(tok::equal));
  Here->TakesArguments |= !Text[End + 1].is(tok::r_paren);
  noteAlias(First, End, *Here);
}

/// Without types, any member that the code names may be one of a stand-in.
void Uses::noteMember(size_t Index) {
  Entity &Member = MembersOfAny[Text[Index].Text.str()];
  std::string Kinds;
  const size_t End = Text.afterTemplateArguments(Index + 1, Kinds);
  // It can't be both. `data<float>()` is more likely a tensor's than `data`.
  Member.IsField |= !Text[End].is(tok::l_paren);
  if (Member.IsField)
    Member.TemplateKinds.clear();
  if (Member.IsField || Kinds.empty())
    return;
  Member.TemplateKinds = Kinds;
  Member.TakesArguments |= !Text[End + 1].is(tok::r_paren);
}

void Uses::declare(raw_ostream &OS) {
  Entity::Members &Global = Unknowns[""];
  // The aliases are known after the first pass, and their aliases after the
  // second, whichever file declares them.
  for (unsigned Pass = 0; Pass != 3; ++Pass) {
    for (size_t Index = 0; Index != Text.size(); ++Index) {
      const Word &W = Text[Index];
      if (!W.isName() || W.IsMacro)
        continue;
      const bool IsQualified =
          Text[Index - 1].is(tok::coloncolon) && Text[Index - 2].isName();
      if (Text[Index - 1].is({tok::period, tok::arrow}))
        noteMember(Index);
      else if (Entity *Root =
                   (IsQualified ? Qualified : Unqualified).lookup(W.Text))
        follow(Index, *Root);
    }
    // After `using namespace cv`, Mat and cv::Mat must be the same.
    for (Entity *Namespace : Opened)
      for (auto &[Name, Child] : Namespace->Children)
        if (Global.count(Name) && &Global[Name] != Namespace)
          Unqualified[Name] = &Child;
  }

  for (const char *Name : {"begin", "end"})
    MembersOfAny[Name];
  MembersOfAny.erase("Any");
  declareAny(OS, MembersOfAny);
  for (const auto &[Namespace, Members] : Unknowns)
    for (const auto &[Name, Unknown] : Members) {
      if (!Namespace.empty()) {
        OS << "namespace " << Namespace << " {\n";
        Unknown.declare(OS, Name);
        OS << "}\n";
      } else if (Unqualified.lookup(Name) == &Unknown) {
        Unknown.declare(OS, Name);
      }
    }
}
