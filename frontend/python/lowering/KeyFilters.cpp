//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows the tests that pick a dictionary's entries by their keys.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/lowering/Lowering.h"
#include "frontend/python/models/Library.h"

using namespace llvm;

namespace tensorlife::python {

namespace {

/// A test such as `key != "loss"` or `key in ("loss", "scores")`.
struct KeyTest {
  StringRef Variable;
  SmallVector<StringRef, 2> Keys;
  bool IsNegated = false;
};

} // namespace

static std::optional<KeyTest> asKeyTest(Lowering &Out, const Node &Test) {
  if (!Test.is(Syntax::Comparison) || !Test.first()->is(Syntax::Name))
    return std::nullopt;
  const Node &Left = *Test.first();
  const auto Others = drop_begin(Test.children());
  const auto Right =
      find_if(Others, [](const Node &N) { return !N.is(Syntax::Token); });
  if (Right == Others.end() || Right->End != Test.End)
    return std::nullopt;
  const StringRef Operator =
      Out.text(Test)
          .slice(Left.End - Test.Begin, Right->Begin - Test.Begin)
          .trim();

  SmallVector<const Node *, 2> Words;
  if (Operator == "==" || Operator == "!=")
    Words.push_back(&*Right);
  else if ((Operator == "in" || Operator == "not in") &&
           is_contained({Syntax::Tuple, Syntax::List, Syntax::Set},
                        Right->Kind))
    append_range(Words, make_pointer_range(Right->children()));
  KeyTest Result{Out.text(Left), {}, Operator == "!=" || Operator == "not in"};
  for (const Node *Word : Words) {
    const Type T = Word->is(Syntax::String) && !Word->contains(Syntax::Name)
                       ? Out.evaluate(*Word).T
                       : Type();
    if (!T.sole(Kind::Text))
      return std::nullopt;
    Result.Keys.push_back(Out.keyOf(T));
  }
  return Words.empty() ? std::nullopt : std::optional(Result);
}

/// Whether a store or a call may come between \p Start and \p Test.
static bool mayChangeBefore(const Node *Start, const Node &Test) {
  if (&Test < Start)
    return true;
  for (const Node &N : make_range(Start, &Test)) {
    // What encloses the test waits for it, and so does a conditional's first
    // arm.
    const bool Encloses = N.End >= Test.End;
    if (Encloses && N.is(Syntax::Conditional))
      break;
    if (!Encloses &&
        is_contained({Syntax::Assignment, Syntax::AugmentedAssignment,
                      Syntax::Call, Syntax::Delete, Syntax::For, Syntax::Walrus,
                      Syntax::As, Syntax::Yield},
                     N.Kind))
      return true;
  }
  return false;
}

void Lowering::narrowByKey(const Node &Test, bool Outcome) {
  if (Loops.empty())
    return;
  const Node &Loop = *Loops.back().Whole, &Pair = Loop[Role::Left],
             &Source = Loop[Role::Right], &Method = Source[Role::Function],
             &Mapping = Method[Role::Object];
  if (!Pair.is(Syntax::Tuple) || Pair.Size != 3 ||
      text(Method[Role::Name]) != "items" || !Mapping.is(Syntax::Name))
    return;
  const StringRef Item = text(Pair.subtree()[2]);
  const std::optional<KeyTest> Asked = asKeyTest(*this, Test);
  if (!Asked || Asked->Variable != text(*Pair.first()))
    return;

  // The entry is read anew, so it must still be what the loop took.
  if (text(Mapping) == Item || mayChangeBefore(Source.subtree().end(), Test))
    return;
  const Value Entries = load(text(Mapping));
  const Atom *Known = Entries.T.sole(Kind::Container);
  if (!Known || !W.shape(*Known).isMapping() || W.shape(*Known).IsUniform)
    return;

  SmallVector<Value, 4> Passing;
  for (const StringRef Key :
       to_vector(make_first_range(W.shape(*Known).Fields)))
    if ((is_contained(Asked->Keys, Key) != Asked->IsNegated) == Outcome)
      Passing.push_back(getEntry(*Known, Entries, Key));
  if (const Value Narrowed = anyOf(Passing); !Narrowed.T.empty())
    store(Item, Narrowed);
}

} // namespace tensorlife::python
