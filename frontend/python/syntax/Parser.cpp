//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Copies tree-sitter's tree into ours, and mends where its grammar is not
/// Python's.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/syntax/Parser.h"
#include "frontend/python/syntax/Validation.h"
#include "support/TextFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include <tree_sitter/api.h>

extern "C" const TSLanguage *
tree_sitter_python(); // NOLINT(readability-identifier-naming)

using namespace llvm;

namespace tensorlife::python {

static Syntax kindNamed(StringRef Name) {
  static constexpr std::pair<StringLiteral, Syntax> Kinds[] = {
      {"aliased_import", Syntax::AliasedImport},
      {"argument_list", Syntax::Arguments},
      {"as_pattern", Syntax::As},
      {"assert_statement", Syntax::Assert},
      {"assignment", Syntax::Assignment},
      {"attribute", Syntax::Attribute},
      {"augmented_assignment", Syntax::AugmentedAssignment},
      {"binary_operator", Syntax::Binary},
      {"block", Syntax::Block},
      {"module", Syntax::Block},
      {"boolean_operator", Syntax::Boolean},
      {"break_statement", Syntax::Break},
      {"call", Syntax::Call},
      {"case_clause", Syntax::Case},
      {"class_definition", Syntax::Class},
      {"comparison_operator", Syntax::Comparison},
      {"conditional_expression", Syntax::Conditional},
      {"continue_statement", Syntax::Continue},
      {"decorated_definition", Syntax::Decorated},
      {"decorator", Syntax::Decorator},
      {"delete_statement", Syntax::Delete},
      {"dictionary", Syntax::Dictionary},
      {"dictionary_comprehension", Syntax::DictionaryComprehension},
      {"dotted_name", Syntax::DottedName},
      {"dictionary_splat", Syntax::DoubleStar},
      {"dictionary_splat_pattern", Syntax::DoubleStar},
      {"elif_clause", Syntax::Elif},
      {"ellipsis", Syntax::Ellipsis},
      {"else_clause", Syntax::Else},
      {"ERROR", Syntax::Error},
      {"except_clause", Syntax::Except},
      {"except_group_clause", Syntax::Except},
      {"expression_statement", Syntax::Expression},
      {"false", Syntax::False},
      {"finally_clause", Syntax::Finally},
      {"float", Syntax::Float},
      {"for_statement", Syntax::For},
      {"for_in_clause", Syntax::ForClause},
      {"format_specifier", Syntax::FormatSpecifier},
      {"function_definition", Syntax::Function},
      {"generator_expression", Syntax::GeneratorExpression},
      {"generic_type", Syntax::GenericType},
      {"global_statement", Syntax::Global},
      {"parenthesized_expression", Syntax::Group},
      {"parenthesized_list_splat", Syntax::Group},
      {"await", Syntax::Group},
      {"type", Syntax::Group},
      {"as_pattern_target", Syntax::Group},
      {"if_statement", Syntax::If},
      {"if_clause", Syntax::IfClause},
      {"import_statement", Syntax::Import},
      {"import_from_statement", Syntax::ImportFrom},
      {"integer", Syntax::Integer},
      {"interpolation", Syntax::Interpolation},
      {"format_expression", Syntax::Interpolation},
      {"keyword_argument", Syntax::Keyword},
      {"keyword_separator", Syntax::KeywordSeparator},
      {"lambda", Syntax::Lambda},
      {"list", Syntax::List},
      {"list_pattern", Syntax::List},
      {"list_comprehension", Syntax::ListComprehension},
      {"set_comprehension", Syntax::ListComprehension},
      {"match_statement", Syntax::Match},
      {"identifier", Syntax::Name},
      {"none", Syntax::None},
      {"nonlocal_statement", Syntax::Nonlocal},
      {"not_operator", Syntax::Not},
      {"exec_statement", Syntax::OldStatement},
      {"print_statement", Syntax::OldStatement},
      {"pair", Syntax::Pair},
      {"typed_parameter", Syntax::Parameter},
      {"default_parameter", Syntax::Parameter},
      {"typed_default_parameter", Syntax::Parameter},
      {"pass_statement", Syntax::Pass},
      {"future_import_statement", Syntax::Pass},
      {"raise_statement", Syntax::Raise},
      {"return_statement", Syntax::Return},
      {"set", Syntax::Set},
      {"slice", Syntax::Slice},
      {"list_splat", Syntax::Star},
      {"list_splat_pattern", Syntax::Star},
      {"string", Syntax::String},
      {"concatenated_string", Syntax::String},
      {"subscript", Syntax::Subscript},
      {"true", Syntax::True},
      {"try_statement", Syntax::Try},
      {"tuple", Syntax::Tuple},
      {"tuple_pattern", Syntax::Tuple},
      {"expression_list", Syntax::Tuple},
      {"pattern_list", Syntax::Tuple},
      {"unary_operator", Syntax::Unary},
      {"named_expression", Syntax::Walrus},
      {"while_statement", Syntax::While},
      {"wildcard_import", Syntax::Wildcard},
      {"with_statement", Syntax::With},
      {"with_item", Syntax::WithItem},
      {"yield", Syntax::Yield}};
  for (const auto &[Spelling, Kind] : Kinds)
    if (Spelling == Name)
      return Kind;
  return Syntax::Other;
}

static Role roleNamed(StringRef Name) {
  return StringSwitch<Role>(Name)
      .Case("alias", Role::Alias)
      .Case("body", Role::Body)
      .Case("condition", Role::Condition)
      .Case("definition", Role::Definition)
      .Case("function", Role::Function)
      .Case("left", Role::Left)
      .Case("name", Role::Name)
      .Case("object", Role::Object)
      .Case("operator", Role::Operator)
      .Case("parameters", Role::Parameters)
      .Case("right", Role::Right)
      .Case("superclasses", Role::Superclasses)
      .Case("type", Role::Type)
      .Case("value", Role::Value)
      .Case("module_name", Role::Module)
      .Case("consequence", Role::Body)
      .Case("attribute", Role::Name)
      .Case("operators", Role::Operator)
      .Default(Role::None);
}

namespace {

/// The grammar's numbers for kinds and fields, in our terms.
struct Grammar {
  Grammar();

  const TSLanguage *Language = tree_sitter_python();
  std::vector<std::optional<Syntax>> Kinds; ///< None for what is left out.
  std::vector<Role> Roles;
};

class Converter {
public:
  Converter(const Grammar &Rules, TSNode Root)
      : Rules(Rules), Cursor(ts_tree_cursor_new(Root)) {}
  ~Converter() { ts_tree_cursor_delete(&Cursor); }

  /// Returns false if the tree is too deep.
  bool convert(Syntax Parent, unsigned Depth);

  Tree Nodes;

private:
  void hoistStar(size_t Index);

  const Grammar &Rules;
  TSTreeCursor Cursor;
};

} // namespace

Grammar::Grammar() : Roles{Role::None} {
  for (uint32_t Symbol = 0; Symbol != ts_language_symbol_count(Language);
       ++Symbol) {
    const StringRef Name = ts_language_symbol_name(Language, Symbol);
    if (ts_language_symbol_type(Language, Symbol) != TSSymbolTypeRegular)
      Kinds.push_back(Name == ":" || Name == "from"
                          ? std::optional(Syntax::Token)
                          : std::nullopt);
    else if (Name.starts_with("string_") ||
             is_contained({"comment", "line_continuation", "type_conversion",
                           "positional_separator"},
                          Name))
      Kinds.emplace_back();
    else
      Kinds.emplace_back(kindNamed(Name));
  }
  for (uint32_t Field = 1; Field <= ts_language_field_count(Language); ++Field)
    Roles.push_back(roleNamed(ts_language_field_name_for_id(Language, Field)));
}

/// The grammar reads `*a.b` in a display as `(*a).b`.
void Converter::hoistStar(size_t Index) {
  Node &Outer = Nodes[Index];
  if (Outer.Size < 3 || !Nodes[Index + 1].is(Syntax::Star) ||
      !is_contained(
          {Syntax::Attribute, Syntax::Subscript, Syntax::Call, Syntax::Binary},
          Outer.Kind))
    return;
  Node &Inner = Nodes[Index + 1];
  Nodes[Index + 2].As = std::exchange(Inner.As, Role::None);
  std::swap(Outer.Kind, Inner.Kind);
  Inner.Begin = Nodes[Index + 2].Begin;
  Inner.End = Outer.End;
  Inner.Size = Outer.Size - 1;
}

bool Converter::convert(Syntax Parent, unsigned Depth) {
  const TSNode Here = ts_tree_cursor_current_node(&Cursor);
  const Role As = Rules.Roles[ts_tree_cursor_current_field_id(&Cursor)];
  const TSSymbol Symbol = ts_node_symbol(Here);
  std::optional<Syntax> Kind = Syntax::Error;
  if (As == Role::Operator)
    Kind = Syntax::Token;
  else if (Symbol < Rules.Kinds.size() && !ts_node_is_missing(Here))
    Kind = Rules.Kinds[Symbol];
  if (!Kind || (Kind == Syntax::Token && As != Role::Operator &&
                Parent != Syntax::Slice && Parent != Syntax::Yield))
    return true;

  const size_t Index = Nodes.size();
  Nodes.push_back(
      {*Kind, As, ts_node_start_byte(Here), ts_node_end_byte(Here), 1});
  if (Kind != Syntax::Name && Kind != Syntax::Token &&
      ts_tree_cursor_goto_first_child(&Cursor)) {
    do
      if (Depth == NestingLimit || !convert(*Kind, Depth + 1))
        return false;
    while (ts_tree_cursor_goto_next_sibling(&Cursor));
    ts_tree_cursor_goto_parent(&Cursor);
  }
  Nodes[Index].Size = Nodes.size() - Index;
  hoistStar(Index);
  return true;
}

/// The end of the string whose quote is at \p Start.
static size_t endOfString(StringRef Text, size_t Start) {
  const StringRef Three = Text.substr(Start, 3);
  const StringRef Quote =
      Three.size() == 3 && all_equal(Three) ? Three : Three.take_front();
  size_t At = Start + Quote.size();
  for (; At < Text.size() && !Text.substr(At).starts_with(Quote); ++At)
    if (Text[At] == '\\')
      At += Text.substr(At + 1).starts_with("\r\n") ? 2 : 1;
    else if (Text[At] == '\n' && Quote.size() == 1)
      return At;
  return std::min(At + Quote.size(), Text.size());
}

/// Whether the star at \p At unpacks a group or a list into a bare tuple.
static bool starsDisplay(StringRef Text, size_t At) {
  const StringRef Before = Text.take_front(At), After = Text.substr(At);
  return (After.starts_with("*(") || After.starts_with("*[")) &&
         (Before.ends_with(", ") || Before.ends_with("= ") ||
          Before.ends_with("return "));
}

/// Respells, at the same offsets, five things that the grammar rejects: a line
/// in brackets that is indented too little, a template string, the default of a
/// type parameter, a comment after a decorator, and `a, *[b]` outside brackets,
/// which becomes an unknown call.
static void respell(std::string &Text) {
  auto IsWordCharacter = [](char C) { return isAlnum(C) || C == '_'; };
  auto WordBefore = [&](size_t End) {
    const StringRef Before = StringRef(Text).take_front(End);
    return Before.substr(find_if_not(reverse(Before), IsWordCharacter).base() -
                         Before.begin());
  };
  auto IsTypeParameters = [&](size_t Open) {
    const size_t Name = Open - WordBefore(Open).size();
    return Name && is_contained({"def", "class", "type"}, WordBefore(Name - 1));
  };
  // Only brackets that close are respelled, so that a half-typed line does not
  // swallow the rest of the file.
  SmallVector<size_t> Open;
  size_t Starred = StringRef::npos;
  SmallVector<std::pair<size_t, size_t>> Breaks;
  for (size_t At = 0; At < Text.size(); ++At) {
    const char C = Text[At];
    if (C == '"' || C == '\'') {
      if (const StringRef Prefix = WordBefore(At);
          is_contained({"t", "rt", "tr"}, Prefix.lower()))
        Text[At - Prefix.size() + Prefix.find_insensitive('t')] = 'f';
      At = endOfString(Text, At) - 1;
    } else if (C == '#' || C == '\n' || (C == '\\' && !Open.empty())) {
      const size_t End = std::min(Text.find('\n', At), Text.size() - 1);
      if (!Open.empty())
        Breaks.emplace_back(At, End + 1);
      else if (C == '#')
        std::fill(&Text[At], &Text[End + (Text[End] != '\n')], ' ');
      At = End;
    } else if (Open.empty() && C == '*' && starsDisplay(Text, At)) {
      Text.replace(At - 1, 2, "*_");
      Starred = At + 1;
    } else if (C == '(' || C == '[' || C == '{') {
      Open.push_back(At);
    } else if ((C == ')' || C == ']' || C == '}') && !Open.empty()) {
      const size_t Start = Open.pop_back_val();
      if (Start == Starred && Text[Start] == '[' && C == ']')
        std::tie(Text[Start], Text[At]) = std::pair('(', ')');
      else if (C == ']' && Open.empty() && IsTypeParameters(Start))
        Breaks.emplace_back(Start, At + 1);
      while (!Breaks.empty() && Breaks.back().first >= Start) {
        const auto [Begin, End] = Breaks.pop_back_val();
        std::fill(&Text[Begin], &Text[End], ' ');
      }
    }
  }
}

static Expected<Tree> parseAsWritten(StringRef Text) {
  static const Grammar Rules;
  const std::unique_ptr<TSParser, void (*)(TSParser *)> Parser(
      ts_parser_new(), ts_parser_delete);
  ts_parser_set_language(Parser.get(), Rules.Language);
  const std::unique_ptr<TSTree, void (*)(TSTree *)> Parsed(
      ts_parser_parse_string(Parser.get(), nullptr, Text.data(), Text.size()),
      ts_tree_delete);
  const TSNode Root = ts_tree_root_node(Parsed.get());
  Converter Copy(Rules, Root);
  if (!Copy.convert(Syntax::Other, 0))
    return createStringError("it is nested more than " + Twine(NestingLimit) +
                             " deep");
  // A missing line end has no node of its own.
  if (ts_node_has_error(Root) && !Copy.Nodes[0].contains(Syntax::Error)) {
    TSNode Broken = Root;
    for (uint32_t Index = 0; Index < ts_node_child_count(Broken); ++Index)
      if (ts_node_has_error(ts_node_child(Broken, Index))) {
        Broken = ts_node_child(Broken, std::exchange(Index, ~0U));
      }
    Copy.Nodes.push_back({Syntax::Error, Role::None, ts_node_start_byte(Broken),
                          ts_node_end_byte(Broken), 1});
    ++Copy.Nodes[0].Size;
  }
  if (!ts_node_has_error(Root))
    rejectLines(Text, Copy.Nodes);
  return std::move(Copy.Nodes);
}

Expected<Tree> parse(StringRef Source) {
  if (Source.size() > FileSizeLimit)
    return createStringError("it is larger than " + Twine(FileSizeLimit >> 20) +
                             " MiB");
  // Only names, strings and comments may hold more than ASCII, so the encoding
  // does not matter.
  std::string Text = withPlainLineEnds(Source.str());
  if (Source.starts_with("\xEF\xBB\xBF"))
    Text.replace(0, 3, "\n\n\n");
  std::replace_if(
      Text.begin(), Text.end(), [](char C) { return !isASCII(C); }, '_');
  // The grammar takes `type(x).name = value` for the definition of an alias.
  for (size_t At = 0; (At = Text.find("type(", At)) != std::string::npos;)
    Text[At] = 'T';

  Expected<Tree> Nodes = parseAsWritten(Text);
  if (Nodes && Nodes->front().contains(Syntax::Error)) {
    respell(Text);
    Nodes = parseAsWritten(Text);
  }
  if (Nodes && !Nodes->front().contains(Syntax::Error))
    rejectForms(Source, *Nodes);
  return Nodes;
}

} // namespace tensorlife::python
