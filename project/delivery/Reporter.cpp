//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Replays findings through clang-tidy's own consumer, with no parse.
///
//===----------------------------------------------------------------------===//

#include "project/delivery/Reporter.h"
#include "clang-tidy/ClangTidy.h"
#include "frontend/python/syntax/Notebook.h"
#include "project/Project.h"
#include "support/SourceNames.h"
#include "support/TextFile.h"
#include "clang/Basic/FileManager.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Config/llvm-config.h"

using namespace clang;
using namespace clang::tidy;
using namespace llvm;
using namespace tensorlife;

static std::unique_ptr<ClangTidyOptionsProvider>
provide(const ClangTidyOptions &Options) {
  return std::make_unique<DefaultOptionsProvider>(ClangTidyGlobalOptions(),
                                                  Options);
}

static std::unique_ptr<DiagnosticsEngine>
connect(ClangTidyContext &Context, ClangTidyDiagnosticConsumer &Consumer) {
  const auto Ids = makeIntrusiveRefCnt<DiagnosticIDs>();
#if LLVM_VERSION_MAJOR >= 21
  auto Options = std::make_unique<DiagnosticOptions>();
  auto Engine = std::make_unique<DiagnosticsEngine>(Ids, *Options, &Consumer,
                                                    /*ShouldOwnClient=*/false);
  Context.setDiagnosticsEngine(std::move(Options), Engine.get());
#else
  auto Engine = std::make_unique<DiagnosticsEngine>(
      Ids, makeIntrusiveRefCnt<DiagnosticOptions>(), &Consumer,
      /*ShouldOwnClient=*/false);
  Context.setDiagnosticsEngine(Engine.get());
#endif
  return Engine;
}

namespace {

class Replay {
public:
  Replay(const UnitFacts &Unit, const ClangTidyOptions &Options,
         SourceTexts &Texts)
      : Unit(Unit), Texts(Texts), Context(provide(Options)), Consumer(Context),
        Engine(connect(Context, Consumer)), Files(FileSystemOptions()),
        SM(*Engine, Files) {
    Consumer.BeginSourceFile(Language);
    MainStart = locate({Unit.MainFile, 0});
  }

  void emit(StringRef Check, const Remark &R, DiagnosticIDs::Level Level);

  Diagnostics finish() {
    Consumer.EndSourceFile();
    return Consumer.take();
  }

private:
  SourceLocation locate(const Position &At);

  const UnitFacts &Unit;
  SourceTexts &Texts;
  LangOptions Language;
  ClangTidyContext Context;
  ClangTidyDiagnosticConsumer Consumer;
  std::unique_ptr<DiagnosticsEngine> Engine;
  FileManager Files;
  SourceManager SM;
  StringMap<FileID> Ids;
  SourceLocation MainStart;
};

} // namespace

SourceLocation Replay::locate(const Position &At) {
  FileID &Id = Ids[At.Path];
  if (Id.isInvalid()) {
    const UnitSource *Source = Unit.findSource(At.Path);
    OptionalFileEntryRef File =
        Files.getOptionalFileRef(Source ? Source->Name : At.Path);
    // An editor's buffer may never have been saved.
    if (!File && !Texts.textOf(At.Path).empty())
      File = Files.getVirtualFileRef(At.Path, /*Size=*/0,
                                     /*ModificationTime=*/0);
    if (!File)
      return {};
    // clang-tidy looks for NOLINT between line feeds only.
    std::string Text = withPlainLineEnds(Texts.textOf(At.Path).str());
    if (isNotebook(At.Path))
      Text = python::Notebook::withCodeLines(std::move(Text));
    SM.overrideFileContents(*File, MemoryBuffer::getMemBufferCopy(Text));
    // A file that nothing includes would pass every header filter.
    Id = SM.createFileID(*File, MainStart, SrcMgr::C_User);
  }
  return SM.getComposedLoc(Id, std::min(At.Offset, SM.getFileIDSize(Id)));
}

void Replay::emit(StringRef Check, const Remark &R,
                  DiagnosticIDs::Level Level) {
  std::vector<FixItHint> Hints;
  Hints.reserve(R.Edits.size());
  for (const TextEdit &Change : R.Edits)
    Hints.push_back(FixItHint::CreateReplacement(
        CharSourceRange::getCharRange(
            locate(Change.At),
            locate({Change.At.Path, Change.At.Offset + Change.Length})),
        Change.Text));
  // The text quotes the user's code, so it is no format string.
  Context.diag(Check, locate(R.At), "%0", Level) << R.Text << Hints;
}

static Diagnostics replay(ArrayRef<const Report *> Found, const UnitFacts &Unit,
                          const ClangTidyOptions &Options, SourceTexts &Texts) {
  if (Found.empty())
    return {};
  Replay Replayed(Unit, Options, Texts);
  for (const Report *R : Found) {
    Replayed.emit(R->Check, R->Message, DiagnosticIDs::Warning);
    for (const Remark &Note : R->Notes)
      Replayed.emit(R->Check, Note, DiagnosticIDs::Note);
  }
  return Replayed.finish();
}

static Shown mistakeOf(ClangTidyError D) {
  Report Detail;
  Detail.Check = D.DiagnosticName;
  Detail.Message.At = {realPath(D.Message.FilePath), D.Message.FileOffset};
  Detail.Message.Text = D.Message.Message;
  return {Shown::Mistake, std::move(Detail), std::move(D)};
}

std::vector<Shown> FindingFilter::take(const UnitFacts &Unit,
                                       const StringMap<Reports> &Found,
                                       const FileSettings &Settings) {
  std::vector<const Report *> Own;
  for (const UnitSource &Source : Unit.Sources)
    if (const auto InFile = Found.find(Source.Path);
        InFile != Found.end() && !Source.IsSystem)
      for (const Report &R : InFile->second)
        if (!Taken.count({Source.Path, R.Message.At.Offset, R.Check}))
          Own.push_back(&R);

  std::vector<Shown> Kept;
  for (ClangTidyError &D : replay(Own, Unit, Settings.Tidy, Texts)) {
    const std::string Path = realPath(D.Message.FilePath);
    Taken.emplace(Path, D.Message.FileOffset, D.DiagnosticName);
    const auto Source = find_if(Own, [&](const Report *R) {
      return R->Message.At.Offset == D.Message.FileOffset &&
             R->Message.At.Path == Path && R->Check == D.DiagnosticName &&
             R->Message.Text == D.Message.Message;
    });
    if (Source == Own.end()) {
      Kept.push_back(mistakeOf(std::move(D)));
      continue;
    }
    const Report &R = **Source;
    Kept.push_back({R.StandsFor != Gap::None              ? Shown::Gap
                    : R.isLighterThan(Settings.MinWeight) ? Shown::Light
                                                          : Shown::Finding,
                    R, std::move(D)});
    // clang-tidy withdraws a fix that overlaps another, and says so in a note.
    if (Kept.back().Diagnostic.Message.Fix.empty())
      Kept.back().Detail.Message.Edits.clear();
  }
  return Kept;
}

static tooling::DiagnosticMessage messageOf(const Remark &R) {
  tooling::DiagnosticMessage Message(R.Text);
  Message.FilePath = R.At.Path;
  Message.FileOffset = R.At.Offset;
  return Message;
}

std::vector<Shown> tensorlife::compileErrorsOf(const UnitFacts &Unit) {
  std::vector<Shown> Result;
  for (const Report &R : Unit.Errors) {
    ClangTidyError D(R.Check, ClangTidyError::Error, "",
                     /*IsWarningAsError=*/false);
    D.Message = messageOf(R.Message);
    for (const Remark &Note : R.Notes)
      D.Notes.push_back(messageOf(Note));
    Result.push_back(mistakeOf(std::move(D)));
  }
  return Result;
}

void tensorlife::printDiagnostics(ArrayRef<ClangTidyError> All) {
  if (All.empty())
    return;
  ClangTidyContext Context(provide(ClangTidyOptions()));
  unsigned WarningsAsErrors = 0;
  handleErrors(All, Context, FB_NoFix, WarningsAsErrors,
               vfs::getRealFileSystem());
}
