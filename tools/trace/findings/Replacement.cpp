//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Recognises a replacement by its operator and by where the old block goes.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Replacement.h"

using namespace tensorlife;
using namespace tensorlife::trace;

bool trace::callsOperator(Symbolizer &Symbols, format::StackId Stack,
                          std::initializer_list<std::string_view> Names) {
  std::string_view Operator = Symbols.operatorName(Stack);
  // An overload's name follows an underscore.
  return anyOf(Names, [&](std::string_view Name) {
    return Operator == Name ||
           (startsWith(Operator, Name) && Operator[Name.size()] == '_');
  });
}

static SourceStack userFrames(Symbolizer &Symbols, format::StackId Stack) {
  SourceStack Outermost;
  const SourceStack &All = Symbols.frames(Stack);
  for (auto Frame = All.rbegin(); Frame != All.rend(); ++Frame)
    if ((*Frame)->IsUser)
      Outermost.push_back(*Frame);
  return Outermost;
}

/// Whether the free belongs to the statement that allocated, as in an
/// assignment, or lies at most \p Slack lines below it. Without lines, whether
/// it may.
static bool freesInSameStatement(Symbolizer &Symbols,
                                 format::StackId Allocation,
                                 format::StackId Free, unsigned Slack) {
  SourceStack Made = userFrames(Symbols, Allocation),
              Freed = userFrames(Symbols, Free);
  size_t Depth = 0;
  for (; Depth < std::min(Made.size(), Freed.size()); ++Depth) {
    const SourceFrame &A = *Made[Depth], &B = *Freed[Depth];
    // One statement called both a constructor and a destructor.
    if (A.Function != B.Function)
      break;
    if (A.File != B.File || A.Line != B.Line)
      return A.File == B.File && B.Line - A.Line <= Slack;
  }
  return Depth > 0;
}

bool trace::isReplacement(const Trace &Run, Symbolizer &Symbols,
                          format::SiteId OldSite, format::SiteId NewSite,
                          format::StackId Free, unsigned Slack) {
  format::StackId Old = Run.Sites[OldSite].Stack,
                  New = Run.Sites[NewSite].Stack;
  if (Run.Sites[NewSite].From != format::Source::Tensor)
    return freesInSameStatement(Symbols, New, Free, std::max(Slack, 1U));

  // A conversion does not read its own earlier result.
  bool Converts =
      OldSite == NewSite && callsOperator(Symbols, New, {"to", "_to_copy"});
  bool Creates =
      callsOperator(Symbols, New,
                    {"empty", "zeros", "ones", "full", "rand", "randn",
                     "randint", "arange", "eye"}) &&
      (!Run.Lives.empty() || !contains(Symbols.operatorName(New), "_like"));
  if ((!Converts && !Creates) ||
      !freesInSameStatement(Symbols, New, Free, Slack))
    return false;
  // A function that returns frees its variables at its caller's line, and a
  // statement frees its own temporaries.
  return OldSite == NewSite ||
         (userFrames(Symbols, Free).size() >= userFrames(Symbols, New).size() &&
          Symbols.line(Old).location() != Symbols.line(New).location());
}
