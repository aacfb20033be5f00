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

#include "analysis/lowering/UnseenCode.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "clang/Lex/MacroInfo.h"
#include "clang/Lex/PPCallbacks.h"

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

class Recorder : public PPCallbacks {
public:
  Recorder(Program &P, SourceMap &Sources) : P(P), Sources(Sources) {}

  void SourceRangeSkipped(SourceRange Skipped, SourceLocation) override {
    record(Skipped);
  }

  void MacroExpands(const Token &, const MacroDefinition &Definition,
                    SourceRange Use, const MacroArgs *Args) override {
    if (Args && !Sources.SM.isInSystemHeader(Use.getBegin()) &&
        dropsAnArgument(*Definition.getMacroInfo()))
      record(Sources.SM.getExpansionRange(Use).getAsRange());
  }

private:
  void record(SourceRange Tokens) {
    if (Sources.SM.isInSystemHeader(Tokens.getBegin()))
      return;
    recordUnseenCode(P, Sources,
                     {Sources.locate(Tokens.getBegin()),
                      Sources.locate(Tokens.getEnd()).Offset});
  }

  Program &P;
  SourceMap &Sources;
};

} // namespace

std::unique_ptr<PPCallbacks> recordUnseenCode(Program &P, SourceMap &Sources) {
  return std::make_unique<Recorder>(P, Sources);
}

} // namespace tensorlife
