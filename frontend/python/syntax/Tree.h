//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A compact syntax tree of one Python file.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_PYTHON_SYNTAX_TREE_H
#define TENSORLIFE_FRONTEND_PYTHON_SYNTAX_TREE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/iterator.h"
#include <cstdint>
#include <vector>

namespace tensorlife::python {

enum class Syntax : uint16_t {
  Other,
  Token, ///< An operator, a slice's colon, or the `from` of a yield.
  AliasedImport,
  Arguments,
  As,
  Assert,
  Assignment,
  Attribute,
  AugmentedAssignment,
  Binary,
  Block,
  Boolean,
  Break,
  Call,
  Case,
  Class,
  Comparison,
  Conditional,
  Continue,
  Decorated,
  Decorator,
  Delete,
  Dictionary,
  DictionaryComprehension,
  DottedName,
  DoubleStar,
  Elif,
  Ellipsis,
  Else,
  Error,
  Except,
  Expression,
  False,
  Finally,
  Float,
  For,
  ForClause,
  FormatSpecifier,
  Function,
  GeneratorExpression,
  GenericType,
  Global,
  Group,
  If,
  IfClause,
  Import,
  ImportFrom,
  Integer,
  Interpolation,
  Keyword,
  KeywordSeparator,
  Lambda,
  List,
  ListComprehension,
  Match,
  Name,
  None,
  Nonlocal,
  Not,
  OldStatement, ///< Python 2's print or exec.
  Pair,
  Parameter,
  Pass,
  Raise,
  Return,
  Set,
  Slice,
  Star,
  String,
  Subscript,
  True,
  Try,
  Tuple,
  Unary,
  Walrus,
  While,
  Wildcard,
  With,
  WithItem,
  Yield
};

/// What a node is to its parent.
enum class Role : uint16_t {
  None,
  Alias,
  Body,
  Condition,
  Definition,
  Function,
  Left,
  Module,
  Name,
  Object,
  Operator,
  Parameters,
  Right,
  Superclasses,
  Type,
  Value
};

/// A node is followed in memory by its descendants, in the order of the text.
struct Node {
  class Iterator
      : public llvm::iterator_facade_base<Iterator, std::forward_iterator_tag,
                                          const Node> {
  public:
    explicit Iterator(const Node *At) : At(At) {}
    const Node &operator*() const { return *At; }
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
    Iterator &operator++() {
      At += At->Size;
      return *this;
    }
    bool operator==(const Iterator &Other) const { return At == Other.At; }

  private:
    const Node *At;
  };

  Syntax Kind;
  Role As;
  uint32_t Begin, End;
  uint32_t Size; ///< The nodes of its subtree, itself included.

  bool is(Syntax K) const { return Kind == K; }
  llvm::ArrayRef<Node> subtree() const { return {this, Size}; }
  llvm::iterator_range<Iterator> children() const {
    return {Iterator(this + 1), Iterator(this + Size)};
  }
  const Node *first() const { return Size > 1 ? this + 1 : nullptr; }

  const Node *child(Role Wanted) const {
    for (const Node &Child : children())
      if (Child.As == Wanted)
        return &Child;
    return nullptr;
  }
  const Node *child(Syntax Wanted) const {
    for (const Node &Child : children())
      if (Child.is(Wanted))
        return &Child;
    return nullptr;
  }
  /// For a part that the grammar demands. It is empty in a broken statement.
  const Node &operator[](Role Wanted) const {
    static constexpr Node Missing{Syntax::Other, Role::None, 0, 0, 1};
    const Node *Found = child(Wanted);
    return Found ? *Found : Missing;
  }
  /// Looks through parentheses.
  const Node &bare() const {
    return is(Syntax::Group) && first() ? first()->bare() : *this;
  }
  /// Looks through the call in a decorator such as `@cache(4)`.
  const Node &withoutCall() const {
    return is(Syntax::Call) ? (*this)[Role::Function] : *this;
  }
  bool contains(Syntax Wanted) const {
    return llvm::any_of(subtree(), [&](const Node &N) { return N.is(Wanted); });
  }
};

/// The root comes first.
using Tree = std::vector<Node>;

} // namespace tensorlife::python

#endif // TENSORLIFE_FRONTEND_PYTHON_SYNTAX_TREE_H
