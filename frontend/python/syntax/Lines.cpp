//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Python's rules for lines and their indentation.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/syntax/Validation.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tensorlife::python {
namespace {

/// Python measures with tabs of both widths, and the two have to agree.
struct Indent {
  unsigned WideTabs = 0, NarrowTabs = 0;
};

/// Code up to a line end that no bracket, string or backslash hides.
struct Line {
  uint32_t Begin;
  Indent Margin;
  bool OpensBlock = false;
  bool HasStrayBackslash = false;
};

} // namespace

static Indent marginBefore(StringRef Text, size_t Offset) {
  Indent Margin;
  for (const char C : Text.slice(Text.rfind('\n', Offset) + 1, Offset))
    if (C == '\f')
      Margin = {};
    else
      Margin = {C == '\t' ? (Margin.WideTabs | 7) + 1 : Margin.WideTabs + 1,
                Margin.NarrowTabs + 1};
  return Margin;
}

static bool continuesLine(StringRef Rest) {
  return (Rest.consume_front("\\\n") || Rest.consume_front("\\\r\n")) &&
         !Rest.empty();
}

static std::vector<Line> splitLines(StringRef Text, const Tree &Nodes) {
  std::vector<Line> Lines;
  auto String = Nodes.begin();
  int Brackets = 0;
  bool IsInLine = false;
  for (size_t At = 0; At < Text.size(); ++At) {
    const char C = Text[At];
    if (C == '#' || continuesLine(Text.substr(At))) {
      At = std::min(Text.find('\n', At), Text.size()) - (C == '#');
      continue;
    }
    IsInLine &= C != '\n' || Brackets;
    if (isSpace(C))
      continue;
    if (!std::exchange(IsInLine, true))
      Lines.push_back({uint32_t(At), marginBefore(Text, At)});
    Lines.back().OpensBlock = C == ':';
    Lines.back().HasStrayBackslash |= C == '\\';
    Brackets +=
        (C == '(' || C == '[' || C == '{') - (C == ')' || C == ']' || C == '}');
    String = std::find_if(String, Nodes.end(), [&](const Node &N) {
      return N.is(Syntax::String) && N.End > At;
    });
    if (String != Nodes.end() && String->Begin <= At)
      At = String->End - 1;
  }
  return Lines;
}

/// The offsets at which the tree lets a line start.
static DenseSet<uint32_t> statementStarts(const Tree &Nodes) {
  DenseSet<uint32_t> Starts;
  for (const Node &N : Nodes)
    if (N.is(Syntax::Block) || N.is(Syntax::Decorated))
      for (const Node &Statement : N.children())
        Starts.insert(Statement.Begin);
    else if (is_contained(
                 {Syntax::Elif, Syntax::Else, Syntax::Except, Syntax::Finally},
                 N.Kind))
      Starts.insert(N.Begin);
  return Starts;
}

/// Updates the margins of the \p Open blocks, and says whether \p Next fits.
static bool fitsBlocks(SmallVectorImpl<Indent> &Open, Indent Next,
                       bool StartsBlock) {
  bool HasClosed = false;
  for (; Next.WideTabs < Open.back().WideTabs; HasClosed = true)
    Open.pop_back();
  const Indent Outer = Open.back();
  if (Next.WideTabs == Outer.WideTabs)
    return !StartsBlock && Next.NarrowTabs == Outer.NarrowTabs;
  Open.push_back(Next);
  return StartsBlock && !HasClosed && Next.NarrowTabs > Outer.NarrowTabs;
}

/// A simple statement becomes the error. A compound one keeps its blocks, and
/// gets the error in front of it.
static void rejectStatementAt(Tree &Nodes, uint32_t Offset) {
  size_t Suite = 0;
  for (const auto &[Index, N] : enumerate(Nodes))
    if (N.is(Syntax::Block) && N.Begin <= Offset && Offset < N.End)
      Suite = Index;
  const size_t End = Suite + Nodes[Suite].Size;
  size_t At = Suite + 1;
  while (At != End && Nodes[At].End <= Offset)
    At += Nodes[At].Size;
  if (At != End && !Nodes[At].contains(Syntax::Block)) {
    Nodes[At].Kind = Syntax::Error;
    return;
  }
  for (size_t Index = 0; Index <= Suite; ++Index)
    Nodes[Index].Size += Index + Nodes[Index].Size > Suite;
  Nodes.insert(Nodes.begin() + At,
               {Syntax::Error, Role::None, Offset, Offset, 1});
}

void rejectLines(StringRef Text, Tree &Nodes) {
  const DenseSet<uint32_t> Starts = statementStarts(Nodes);
  SmallVector<Indent> Open(1);
  SmallVector<uint32_t> Wrong;
  Line Last{0, {}};
  for (const Line &Next : splitLines(Text, Nodes)) {
    // The grammar takes the next line for the rest of "x =" or of "x.".
    if (!Starts.contains(Next.Begin))
      Wrong.push_back(Last.Begin);
    else if (!fitsBlocks(Open, Next.Margin, Last.OpensBlock) ||
             Next.HasStrayBackslash)
      Wrong.push_back(Next.Begin);
    Last = Next;
  }
  if (Last.OpensBlock)
    Wrong.push_back(Last.Begin);

  // Each one costs a pass over the tree.
  constexpr size_t ErrorLimit = 20;
  for (const uint32_t Offset : ArrayRef(Wrong).take_front(ErrorLimit))
    rejectStatementAt(Nodes, Offset);
}

} // namespace tensorlife::python
