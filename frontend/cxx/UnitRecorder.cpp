//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowers a unit, and gives its files names that hold in every unit.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/UnitRecorder.h"
#include "frontend/UnparsedCallers.h"
#include "frontend/cxx/CodeWords.h"
#include "frontend/cxx/OptionNames.h"
#include "frontend/cxx/lowering/Lower.h"
#include "frontend/cxx/survey/LostCode.h"
#include "frontend/cxx/survey/UnseenCode.h"
#include "ir/Serialization.h"
#include "clang/AST/ASTContext.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace clang;
using namespace llvm;
using namespace tensorlife;

static void sortSources(UnitFacts &Unit) {
  llvm::sort(Unit.Sources, [](const UnitSource &A, const UnitSource &B) {
    return A.Path < B.Path;
  });
}

UnitRecorder::UnitRecorder(Preprocessor &PP)
    : PP(PP), Sources(Facts, PP.getSourceManager(), PP.getLangOpts()) {
  PP.addPPCallbacks(recordUnseenCode(Facts, Sources));
}

/// Returns the real path of \p File, which is empty for a built-in buffer.
std::string UnitRecorder::addSource(FileID File, UnitFacts &Unit) {
  const SourceManager &SM = Sources.SM;
  const OptionalFileEntryRef Entry = SM.getFileEntryRefForID(File);
  if (!Entry)
    return {};
  SmallString<256> Name = Entry->getName(), Path;
  SM.getFileManager().makeAbsolutePath(Name);
  sys::path::remove_dots(Name);
  // An editor's buffer may not be on the disk yet.
  if (SM.getFileManager().getVirtualFileSystem().getRealPath(Name, Path))
    Path = Name;
  if (Files.try_emplace(Path, File).second)
    Unit.Sources.push_back(
        {std::string(Path), std::string(Name),
         Digest::of(SM.getBufferData(File)),
         SM.isInSystemHeader(SM.getLocForStartOfFile(File))});
  return std::string(Path);
}

std::vector<FileID> UnitRecorder::userFiles() const {
  const SourceManager &SM = Sources.SM;
  std::vector<FileID> Found;
  for (unsigned Index = 1; Index < SM.local_sloc_entry_size(); ++Index) {
    const SrcMgr::SLocEntry &Entry = SM.getLocalSLocEntry(Index);
    if (Entry.isFile() && Entry.getFile().getContentCache().OrigEntry &&
        !isSystem(Entry.getFile().getFileCharacteristic()))
      Found.push_back(
          SM.getFileID(SourceLocation::getFromRawEncoding(Entry.getOffset())));
  }
  return Found;
}

size_t UnitRecorder::timesRead(FileId File) {
  const SourceManager &SM = Sources.SM;
  const FileEntry *Entry =
      SM.getFileEntryForID(SM.getFileID(Sources.toClang({File, 0})));
  return count_if(userFiles(), [&](FileID Other) {
    return SM.getFileEntryForID(Other) == Entry;
  });
}

UnitFacts UnitRecorder::withoutFacts() {
  UnitFacts Unit;
  Files.clear();
  Unit.MainFile = addSource(Sources.SM.getMainFileID(), Unit);
  for (const FileID File : userFiles())
    addSource(File, Unit);
  sortSources(Unit);
  return Unit;
}

UnitFacts UnitRecorder::lower(ASTContext &AST, const Vocabulary &Words) {
  recordKeptUnseenCode(Facts, Sources, PP);
  lowerTranslationUnit(AST, Sources, Facts, withMacrosExpanded(Words, PP));
  return withFacts(AST, Words);
}

UnitFacts UnitRecorder::lowerInPart(ASTContext &AST, const Vocabulary &Words,
                                    ArrayRef<SourceLocation> Errors) {
  const LostCode Lost(AST, Sources, Facts, userFiles(), Errors);
  lowerTranslationUnit(AST, Sources, Facts, withMacrosExpanded(Words, PP),
                       &Lost);

  std::vector<std::pair<Range, bool>> Counted;
  for (const Function &F : Facts.Functions)
    if (F.IsDefined && F.IsRelevant && !F.IsLambda && F.Text.Begin)
      Counted.emplace_back(F.Text, F.IsPartial || !F.NotAnalysed.empty());
  // Where the types are lost, the words still tell.
  for (const FunctionDecl *F : Lost.Functions)
    if (const Range Text = Sources.cover(F->getSourceRange());
        F->doesThisDeclarationHaveABody() && Text.Begin && Text.End &&
        (F->isInvalidDecl() || Lost.damages(Text)) &&
        mentionsLibrary(Sources.text(Text)))
      Counted.emplace_back(Text, true);

  UnitFacts Unit = withFacts(AST, Words);
  for (const Range Branch :
       inactiveTensorCode(Facts, [&](FileId File) { return timesRead(File); }))
    Unit.Inactive.push_back(
        {{Facts.Files[Branch.Begin.File].Path, Branch.Begin.Offset},
         Branch.End});
  for (const auto &[Text, IsPartial] : Counted)
    Unit.Coverage.push_back(
        {{Facts.Files[Text.Begin.File].Path, Text.Begin.Offset},
         Text.End,
         IsPartial,
         {}});
  return Unit;
}

UnitFacts UnitRecorder::withFacts(const ASTContext &AST,
                                  const Vocabulary &Words) {
  UnitFacts Unit = withoutFacts();
  Unit.Declared = declaredIn(AST, PP, Words);
  for (const FileId File : Facts.Files.ids()) {
    Facts.Files[File].Path =
        addSource(Sources.SM.getFileID(Sources.toClang({File, 0})), Unit);
  }
  sortSources(Unit);
  std::set<StringRef> Called;
  for (const Function &F : Facts.Functions)
    Called.insert(wordToCall(F));
  Unit.FunctionWords = std::vector<std::string>(Called.begin(), Called.end());
  Unit.Facts = writeFacts(Facts);
  Unit.State = UnitFacts::Lowered;
  return Unit;
}
