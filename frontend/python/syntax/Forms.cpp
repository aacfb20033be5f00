//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Python's rules for tokens, and for where an expression may stand.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/syntax/Validation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace tensorlife::python {

/// The grammar takes a keyword for a name wherever no keyword fits.
static bool isValidName(StringRef Name) {
  static const StringSet<> Keywords{
      "False",  "None",   "True",    "and",      "as",       "assert", "async",
      "await",  "break",  "class",   "continue", "def",      "del",    "elif",
      "else",   "except", "finally", "for",      "from",     "global", "if",
      "import", "in",     "is",      "lambda",   "nonlocal", "not",    "or",
      "pass",   "raise",  "return",  "try",      "while",    "with",   "yield"};
  // What pasted text brings, in UTF-8: a no-break space, dashes and quotes.
  static constexpr StringLiteral Typography[] = {"\xC2\xA0", "\xE2\x80",
                                                 "\xE2\x88\x92"};
  if (isASCII(Name))
    return !Keywords.contains(Name);
  return none_of(Typography,
                 [&](StringRef Sign) { return Name.contains(Sign); });
}

static bool isValidNumber(StringRef Number) {
  if (Number.ends_with_insensitive("l") || Number.ends_with("_") ||
      Number.contains("_.") || Number.contains_insensitive("_j"))
    return false;
  const bool IsOldOctal =
      Number.starts_with("0") &&
      Number.find_first_not_of("0123456789_") == StringRef::npos;
  return !IsOldOctal || Number.ltrim("0_").empty();
}

static StringRef prefixOf(StringRef String) {
  return String.take_while(isAlpha);
}

/// The grammar takes a line end after the opening quote or an escape for space.
static bool breaksOffQuotes(StringRef String) {
  String = String.drop_while(isAlpha);
  if (String.starts_with("'''") || String.starts_with(R"(""")"))
    return false;
  const size_t End = String.find('\n');
  return End != StringRef::npos &&
         !String.take_front(End).rtrim('\r').ends_with("\\");
}

static bool isValidString(StringRef String) {
  return !String.ends_with("`") &&
         is_contained(
             {"", "r", "u", "b", "br", "rb", "f", "fr", "rf", "t", "tr", "rt"},
             prefixOf(String).lower());
}

static bool isSingleTarget(const Node &N) {
  // The grammar takes one target in parentheses for a tuple.
  if ((N.is(Syntax::Tuple) || N.is(Syntax::Group)) && N.first() &&
      N.Size == N.first()->Size + 1 && N.Begin != N.first()->Begin)
    return isSingleTarget(*N.first());
  return is_contained({Syntax::Name, Syntax::Attribute, Syntax::Subscript},
                      N.Kind);
}

static bool isTarget(const Node &N) {
  return is_contained(
             {Syntax::Tuple, Syntax::List, Syntax::Star, Syntax::Group}, N.Kind)
             ? all_of(N.children(), isTarget)
             : isSingleTarget(N);
}

static bool areArgumentsInOrder(const Node &List) {
  bool HasKeyword = false, HasMapping = false;
  for (const Node &Arg : List.children()) {
    HasKeyword |= Arg.is(Syntax::Keyword);
    HasMapping |= Arg.is(Syntax::DoubleStar);
    if (!Arg.is(Syntax::Keyword) && !Arg.is(Syntax::DoubleStar) &&
        (HasMapping || (HasKeyword && !Arg.is(Syntax::Star))))
      return false;
  }
  return true;
}

static bool areParametersInOrder(const Node &List) {
  bool HasDefault = false, HasStar = false, HasMapping = false;
  bool NeedsName = false;
  for (const Node &P : List.children()) {
    const Node &Named = P.is(Syntax::Parameter) ? *P.first() : P;
    const bool IsStar =
        Named.is(Syntax::Star) || Named.is(Syntax::KeywordSeparator);
    if (HasMapping || (IsStar && HasStar) || Named.is(Syntax::Tuple) ||
        (Named.is(Syntax::Name) && HasDefault && !HasStar &&
         !P.child(Role::Value)))
      return false;
    HasDefault |= P.child(Role::Value) != nullptr;
    HasStar |= IsStar;
    HasMapping = Named.is(Syntax::DoubleStar);
    NeedsName = Named.is(Syntax::KeywordSeparator) || (NeedsName && HasMapping);
  }
  return !NeedsName;
}

static bool hasValidClauses(const Node &Try) {
  return Try.child(Syntax::Except) ||
         (Try.child(Syntax::Finally) && !Try.child(Syntax::Else));
}

/// \p Around is the nearest node above \p N that does not merely wrap it.
static bool isValid(StringRef Text, const Node &N, const Node &Parent,
                    const Node &Around) {
  auto TextOf = [&](const Node &Part) {
    return Text.slice(Part.Begin, Part.End);
  };
  if (N.As == Role::Parameters)
    return areParametersInOrder(N);
  switch (N.Kind) {
  case Syntax::Name:
    return isValidName(TextOf(N));
  case Syntax::Integer:
  case Syntax::Float:
    return isValidNumber(TextOf(N));
  case Syntax::String:
    return isValidString(TextOf(N)) &&
           (N.first() || !breaksOffQuotes(TextOf(N))) &&
           (!Parent.is(Syntax::String) ||
            prefixOf(TextOf(N)).contains_insensitive('b') ==
                prefixOf(TextOf(Parent)).contains_insensitive('b'));
  case Syntax::Token:
    return TextOf(N) != "<>";
  case Syntax::OldStatement:
    // To Python 3 this one is a shift.
    return TextOf(N).ltrim("print ").starts_with(">>");
  case Syntax::Raise:
    return !N.first() || !N.first()->is(Syntax::Tuple) ||
           N.first()->Size == 1 ||
           N.first()->Begin != N.first()->first()->Begin;
  case Syntax::Import:
  case Syntax::ImportFrom:
    return !TextOf(N).ends_with(",");
  case Syntax::Try:
    return hasValidClauses(N);
  case Syntax::Arguments:
    return areArgumentsInOrder(N);
  case Syntax::Delete:
    return !N.child(Syntax::Star) && all_of(N.children(), isTarget);
  case Syntax::AugmentedAssignment:
    return Parent.is(Syntax::Expression) && isSingleTarget(N[Role::Left]);
  case Syntax::Assignment:
    return !Parent.is(Syntax::AugmentedAssignment) &&
           !Parent.child(Role::Type) &&
           (!N.child(Role::Type) ||
            (Parent.is(Syntax::Expression) && isSingleTarget(N[Role::Left])));
  case Syntax::ForClause:
    return count_if(N.children(), [](const Node &Part) {
             return Part.As == Role::Right;
           }) == 1;
  case Syntax::Walrus:
    return !is_contained({Syntax::Expression, Syntax::Assignment,
                          Syntax::AugmentedAssignment, Syntax::Return,
                          Syntax::Keyword, Syntax::Pair, Syntax::Parameter},
                         Parent.Kind);
  case Syntax::As:
    // A pattern of a case is of no kind of its own.
    return Around.is(Syntax::Other) ||
           ((Around.is(Syntax::WithItem) || Around.is(Syntax::Except)) &&
            isTarget(N[Role::Alias]));
  default:
    return true;
  }
}

static void rejectWithin(StringRef Text, Node &Parent, const Node &Around) {
  for (Node *N = &Parent + 1; N != &Parent + Parent.Size; N += N->Size) {
    if (!isValid(Text, *N, Parent, Around))
      N->Kind = Syntax::Error;
    if (!N->is(Syntax::Error))
      rejectWithin(Text, *N,
                   is_contained({Syntax::Group, Syntax::Tuple, Syntax::Lambda,
                                 Syntax::Conditional, Syntax::Boolean},
                                N->Kind)
                       ? Around
                       : *N);
  }
}

void rejectForms(StringRef Text, Tree &Nodes) {
  rejectWithin(Text, Nodes[0], Nodes[0]);
}

} // namespace tensorlife::python
