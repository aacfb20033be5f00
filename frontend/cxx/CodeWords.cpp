//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lexes text without a preprocessor, and compares its names with the facts.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/CodeWords.h"
#include "frontend/UnparsedCallers.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace tensorlife;

bool tensorlife::anyCodeWord(StringRef Text,
                             function_ref<bool(StringRef)> Matches,
                             size_t Begin, size_t End) {
  clang::LangOptions Cxx;
  Cxx.CPlusPlus = Cxx.CPlusPlus11 = Cxx.CPlusPlus14 = true;
  Cxx.LineComment = Cxx.RawStringLiterals = true;
  clang::Lexer Raw({}, Cxx, Text.begin(), Text.begin() + Begin, Text.end());
  bool InDirective = false;
  for (clang::Token T; Raw.LexFromRawLexer(T), T.isNot(clang::tok::eof);) {
    const size_t After = Raw.getBufferLocation() - Text.begin();
    if (After > End)
      break;
    if (T.isAtStartOfLine())
      InDirective = T.is(clang::tok::hash);
    if (InDirective || T.isNot(clang::tok::raw_identifier))
      continue;
    const size_t Colons = Text.substr(After).starts_with("::") ? 2 : 0;
    if (Matches(Text.slice(After - T.getLength(), After + Colons)))
      return true;
  }
  return false;
}

bool tensorlife::isLibraryWord(StringRef Word) {
  return mentionsLibrary(Word) || Word == "at::" || Word == "backward";
}

/// Whether \p Text is a branch of an #if, and no flag decides that it is off.
static bool dependsOnFlags(StringRef Text) {
  static const Regex Disabled("^#[ \t]*if[ \t]+(0|false)[ \t]*([\r\n]|/[/*])");
  return Text.starts_with("#") &&
         (!Disabled.match(Text) || Text.contains("elif"));
}

/// The names by which code at \p At can reach what the facts follow.
static StringSet<> followedNames(const Program &P, Location At) {
  StringSet<> Names;
  for (const Selector Field : P.selectors().ids())
    Names.insert(P.spelling(Field));
  for (const Global &Shared : P.Globals)
    Names.insert(Shared.Name);
  for (const Function &F : P.Functions) {
    if (F.IsDefined && F.IsRelevant)
      Names.insert(wordToCall(F));
    if (F.Text.contains(At) && (F.IsRelevant || F.MayMatter))
      for (const Variable &V : F.Variables)
        if (V.Kind != Storage::Temporary)
          Names.insert(V.Name);
  }
  return Names;
}

std::vector<Range>
tensorlife::inactiveTensorCode(const Program &P,
                               function_ref<size_t(FileId)> TimesRead) {
  std::vector<Range> Skipped, Found;
  for (const UnseenCode &Code : P.Unseen)
    if (Code.At && dependsOnFlags(P.text({Code.At, Code.End})))
      Skipped.push_back({Code.At, Code.End});

  for (const Range Branch : Skipped) {
    // A header's guard skips what its first inclusion has read.
    const size_t TimesSkipped = count_if(
        Skipped, [&](Range Other) { return Other.contains(Branch.Begin); });
    if (TimesSkipped < TimesRead(Branch.Begin.File))
      continue;
    const StringSet<> Names = followedNames(P, Branch.Begin);
    if (anyCodeWord(
            P.Files[Branch.Begin.File].Text,
            [&](StringRef Word) {
              return isLibraryWord(Word) || Names.contains(Word);
            },
            Branch.Begin.Offset, Branch.End))
      Found.push_back(Branch);
  }
  return Found;
}
