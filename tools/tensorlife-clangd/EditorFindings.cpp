//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Restates findings so that clangd, which thinks in one file, loses nothing.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife-clangd/EditorFindings.h"
#include "frontend/cxx/UnitRecorder.h"
#include "matchers/Vocabulary.h"
#include "project/delivery/Reporter.h"
#include "tools/tensorlife-clangd/Preamble.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace tensorlife;

/// Whether the configuration's header filters and the header's NOLINT comments
/// let \p R through. clangd applies neither outside the open file.
static bool isShownFromHeader(const Report &R, const UnitFacts &Facts,
                              const tidy::ClangTidyOptions &Options) {
  FileSettings Settings;
  Settings.Tidy = Options;
  if (Options.HeaderFilterRegex.value_or("").empty())
    Settings.Tidy.HeaderFilterRegex = ".*";
  const llvm::StringMap<Reports> ByPath{{R.Message.At.Path, {R}}};
  return llvm::any_of(FindingFilter().take(Facts, ByPath, Settings),
                      [](const Shown &S) { return S.Kind != Shown::Mistake; });
}

/// The offset in the open file of the #include that leads to \p Header, or 0.
static unsigned includeOffset(FileID Header, const SourceManager &SM) {
  for (FileID File = Header; File.isValid();) {
    const auto [Includer, Offset] = SM.getDecomposedIncludedLoc(File);
    File = Includer;
    // The preamble may be that of an earlier, longer text.
    if (File.isValid() &&
        (File == SM.getMainFileID() || File == SM.getPreambleFileID()))
      return std::min(Offset, SM.getFileIDSize(SM.getMainFileID()));
  }
  return 0;
}

/// Shows a header's finding at its first note in the open file, or else at the
/// #include. A template has no findings in the header alone.
static void moveToOpenFile(Report &R, const ParsedUnit &Unit,
                           const std::string &OpenFile) {
  const Position InHeader = R.Message.At;
  const auto Cause = llvm::find_if(
      R.Notes, [&](const Remark &Note) { return Note.At.Path == OpenFile; });
  R.Message.At =
      Cause != R.Notes.end()
          ? Cause->At
          : Position{OpenFile,
                     includeOffset(Unit.Recorder.files().lookup(InHeader.Path),
                                   Unit.AST.getSourceManager())};
  R.Message.Text.insert(0, "in included file: ");
  R.Notes.insert(R.Notes.begin(), {InHeader, "the finding is here", {}});
}

/// clangd turns a note with edits into a quick fix that has the note's text for
/// its title, and no longer shows the note. It edits only the open file.
static void offerQuickFixes(Report &R, const std::string &OpenFile) {
  std::vector<Remark> Offers;
  auto Offer = [&](const Twine &Title, std::vector<TextEdit> &Edits) {
    if (!Edits.empty() && llvm::all_of(Edits, [&](const TextEdit &Change) {
          return Change.At.Path == OpenFile;
        }))
      Offers.push_back({R.Message.At, Title.str(), Edits});
    Edits.clear();
  };
  Offer("apply the safe fix for " + R.Check, R.Message.Edits);
  for (Remark &Note : R.Notes)
    Offer("suggested: " + Note.Text, Note.Edits);
  llvm::append_range(R.Notes, Offers);
}

Reports tensorlife::analyseForEditor(const ParsedUnit &Unit) {
  if (!includesCheckedLibrary(Unit.AST) &&
      Unit.Words.AllocationFunctions.empty() &&
      Unit.Words.DeviceOwningTypes.empty())
    return {};

  const UnitFacts Facts = Unit.Recorder.lower(Unit.AST, Unit.Words);
  Reports Result;
  for (Report &R : analyseAlone(Unit, Facts)) {
    if (R.Message.At.Path != Facts.MainFile) {
      if (!isShownFromHeader(R, Facts, Unit.Options))
        continue;
      moveToOpenFile(R, Unit, Facts.MainFile);
    }
    offerQuickFixes(R, Facts.MainFile);
    Result.push_back(std::move(R));
  }
  return Result;
}
