//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Converts between Clang's source locations and our own.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/lowering/SourceMap.h"
#include "frontend/cxx/nobuild/GeneratedHeaders.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace tensorlife {

SourceMap::SourceMap(Program &P, const SourceManager &SM,
                     const LangOptions &Language)
    : SM(SM), Language(Language), P(P) {
  // The linker expects the main file first.
  if (SM.getMainFileID().isValid())
    locate(SM.getLocForStartOfFile(SM.getMainFileID()));
}

Location SourceMap::locate(SourceLocation Loc) {
  if (Loc.isInvalid())
    return {};
  auto [File, Offset] = SM.getDecomposedLoc(SM.getFileLoc(Loc));
  FileId &Known = Ids[File];
  if (!Known) {
    // A header that is included twice is still one file.
    const StringRef Path = SM.getFilename(SM.getLocForStartOfFile(File));
    // The facts name only files that can be read again.
    if (Path.starts_with(GeneratedRoot))
      return locate(SM.getIncludeLoc(File));
    FileId &Named = IdsByPath[Path];
    if (!Named) {
      Named = P.Files.add({Path.str(), SM.getBufferData(File)});
      ClangIds.push_back(File);
    }
    Known = Named;
  }
  return {Known, Offset};
}

SourceLocation SourceMap::toClang(Location L) const {
  return L ? SM.getComposedLoc(ClangIds[L.File.index()], L.Offset)
           : SourceLocation();
}

std::optional<Range> SourceMap::inFile(CharSourceRange Text) {
  Text = Lexer::makeFileCharRange(Text, SM, Language);
  if (Text.isInvalid())
    return std::nullopt;
  return Range{locate(Text.getBegin()), locate(Text.getEnd()).Offset};
}

Range SourceMap::cover(SourceRange Tokens) {
  return inFile(SM.getExpansionRange(Tokens))
      .value_or(Range{locate(Tokens.getBegin())});
}

std::optional<Range> SourceMap::macroArgument(SourceRange Tokens) {
  if (!SM.isMacroArgExpansion(Tokens.getBegin()) ||
      !SM.isMacroArgExpansion(Tokens.getEnd()))
    return std::nullopt;
  return inFile(CharSourceRange::getTokenRange(Tokens));
}

std::optional<Range> SourceMap::editable(SourceRange Tokens) {
  if (Tokens.getBegin().isMacroID() && Tokens.getEnd().isMacroID())
    return std::nullopt;
  return inFile(CharSourceRange::getTokenRange(Tokens));
}

Range SourceMap::withSemicolon(Range Statement) const {
  const StringRef File = P.Files[Statement.Begin.File].Text;
  Lexer Raw(toClang({Statement.Begin.File, 0}), Language, File.begin(),
            File.begin() + Statement.End, File.end());
  Token Next;
  Raw.LexFromRawLexer(Next);
  if (Next.is(tok::semi))
    Statement.End = SM.getFileOffset(Next.getEndLoc());
  return Statement;
}

} // namespace tensorlife
