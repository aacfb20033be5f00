//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Records the code that the preprocessor keeps from the parser.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/survey/UnseenCode.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "clang/Lex/MacroInfo.h"
#include "clang/Lex/PPCallbacks.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace tensorlife {

void recordUnseenCode(Program &P, SourceMap &Sources, Range Text) {
  const StringRef File = P.Files[Text.Begin.File].Text;
  Lexer Raw(Sources.toClang({Text.Begin.File, 0}), Sources.Language,
            File.begin(), File.begin() + Text.Begin.Offset, File.end());
  UnseenCode &Code = P.Unseen.emplace_back();
  Code.At = Text.Begin;
  Code.End = Text.End;
  for (Token T; Raw.getBufferLocation() < File.begin() + Text.End;) {
    Raw.LexFromRawLexer(T);
    if (T.is(tok::raw_identifier))
      Code.Identifiers.emplace_back(T.getRawIdentifier());
  }
  llvm::sort(Code.Identifiers);
  Code.Identifiers.erase(llvm::unique(Code.Identifiers),
                         Code.Identifiers.end());
}

static bool dropsAnArgument(const MacroInfo &Macro) {
  return llvm::any_of(Macro.params(), [&](const IdentifierInfo *Parameter) {
    return llvm::none_of(Macro.tokens(), [&](const Token &T) {
      return T.getIdentifierInfo() == Parameter;
    });
  });
}

namespace {

class Watcher : public PPCallbacks {
public:
  Watcher(const SourceManager &SM, std::function<void(SourceRange)> Note)
      : SM(SM), Note(std::move(Note)) {}

  void SourceRangeSkipped(SourceRange Skipped, SourceLocation) override {
    note(Skipped);
  }

  void MacroExpands(const Token &, const MacroDefinition &Definition,
                    SourceRange Use, const MacroArgs *Args) override {
    if (Args && !SM.isInSystemHeader(Use.getBegin()) &&
        dropsAnArgument(*Definition.getMacroInfo()))
      note(SM.getExpansionRange(Use).getAsRange());
  }

private:
  void note(SourceRange Tokens) {
    if (!SM.isInSystemHeader(Tokens.getBegin()))
      Note(Tokens);
  }

  const SourceManager &SM;
  std::function<void(SourceRange)> Note;
};

} // namespace

static void recordTokens(Program &P, SourceMap &Sources, SourceRange Tokens) {
  recordUnseenCode(P, Sources,
                   {Sources.locate(Tokens.getBegin()),
                    Sources.locate(Tokens.getEnd()).Offset});
}

std::unique_ptr<PPCallbacks> recordUnseenCode(Program &P, SourceMap &Sources) {
  return std::make_unique<Watcher>(Sources.SM, [&](SourceRange Tokens) {
    recordTokens(P, Sources, Tokens);
  });
}

/// A preamble stores every definition that a macro has had. Each of this one,
/// which no source can spell, has a token at either end of some unseen code.
static constexpr StringRef Keeper = "__tensorlife unseen code";

std::unique_ptr<PPCallbacks> keepUnseenCode(Preprocessor &PP) {
  const SourceManager &SM = PP.getSourceManager();
  return std::make_unique<Watcher>(SM, [&](SourceRange Tokens) {
    // The main file's part of a preamble holds nothing but directives.
    if (SM.isWrittenInMainFile(Tokens.getBegin()))
      return;
    MacroInfo *Macro =
        PP.AllocateMacroInfo(SM.getLocForStartOfFile(PP.getPredefinesFileID()));
    const MutableArrayRef<Token> Ends =
        Macro->allocateTokens(2, PP.getPreprocessorAllocator());
    for (Token &End : Ends)
      End.startToken();
    Ends.front().setLocation(Tokens.getBegin());
    Ends.back().setLocation(Tokens.getEnd());
    PP.appendDefMacroDirective(PP.getIdentifierInfo(Keeper), Macro);
  });
}

void recordKeptUnseenCode(Program &P, SourceMap &Sources,
                          const Preprocessor &PP) {
  for (const MacroDirective *Kept =
           PP.getLocalMacroDirectiveHistory(PP.getIdentifierInfo(Keeper));
       Kept; Kept = Kept->getPrevious()) {
    const ArrayRef<Token> Ends = Kept->getMacroInfo()->tokens();
    recordTokens(P, Sources,
                 {Ends.front().getLocation(), Ends.back().getLocation()});
  }
}

} // namespace tensorlife
