//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Separates Clang's driver from its frontend, to adjust the options between.
///
//===----------------------------------------------------------------------===//

#include "frontend/cxx/parse/Frontend.h"
#include "frontend/cxx/nobuild/GeneratedHeaders.h"
#include "frontend/cxx/parse/RecordingFileSystem.h"
#include "frontend/cxx/parse/SplitLaunches.h"
#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/Path.h"

using namespace clang;
using namespace llvm;
using namespace tensorlife;

class Frontend::ErrorCollector : public DiagnosticConsumer {
public:
  explicit ErrorCollector(Frontend &Owner) : Owner(Owner) {}

  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override;

private:
  bool excuse(const Diagnostic &Info);
  Position positionOf(SourceLocation Loc, const SourceManager &SM) const;

  Frontend &Owner;
  bool TakesNotes = false;
};

/// Ignores the foreign argument that \p Info rejects, if that is what it does.
bool Frontend::ErrorCollector::excuse(const Diagnostic &Info) {
  if (!is_contained<unsigned>({diag::err_drv_unknown_argument,
                               diag::err_drv_unknown_argument_with_suggestion,
                               diag::err_drv_unsupported_opt,
                               diag::err_drv_unsupported_opt_with_suggestion,
                               diag::err_drv_unsupported_opt_for_target,
                               diag::err_drv_unsupported_option_argument},
                              Info.getID()) ||
      Info.getArgKind(0) != DiagnosticsEngine::ak_std_string)
    return false;
  // A rejected value is named apart from its option.
  std::string Rejected = Info.getArgStdStr(0);
  if (Info.getID() == diag::err_drv_unsupported_option_argument)
    Rejected += Info.getArgKind(1) == DiagnosticsEngine::ak_std_string
                    ? Info.getArgStdStr(1)
                    : Info.getArgCStr(1);
  const size_t Before = Owner.IgnoredArguments.size();
  for (const StringRef Flag : Owner.Job.ForeignArguments)
    if (Flag == Rejected ||
        (StringRef(Rejected).ends_with("=") && Flag.starts_with(Rejected)))
      Owner.IgnoredArguments.push_back(Flag.str());
  return Owner.IgnoredArguments.size() != Before;
}

Position Frontend::ErrorCollector::positionOf(SourceLocation Loc,
                                              const SourceManager &SM) const {
  const auto [File, Offset] = SM.getDecomposedLoc(Loc);
  const OptionalFileEntryRef Entry = SM.getFileEntryRefForID(File);
  return Entry ? Position{Owner.absolute(Entry->getName()), Offset}
               : Position();
}

void Frontend::ErrorCollector::HandleDiagnostic(DiagnosticsEngine::Level Level,
                                                const Diagnostic &Info) {
  const bool IsNote = Level == DiagnosticsEngine::Note;
  if (!IsNote)
    TakesNotes = Level >= DiagnosticsEngine::Error && !excuse(Info);
  if (!TakesNotes)
    return;
  DiagnosticConsumer::HandleDiagnostic(Level, Info);
  if (Owner.OnError && !IsNote)
    Owner.OnError(Info);
  Owner.LacksHeader |= Info.getID() == diag::err_pp_file_not_found;

  SmallString<128> Text;
  Info.FormatDiagnostic(Text);
  Remark Said{{}, std::string(Text), {}};
  const SourceLocation Loc = Info.getLocation();
  const SourceManager *SM = Loc.isValid() && Info.hasSourceManager()
                                ? &Info.getSourceManager()
                                : nullptr;
  if (SM)
    Said.At = positionOf(SM->getFileLoc(Loc), *SM);
  if (IsNote) {
    Owner.Errors.back().Notes.push_back(std::move(Said));
    return;
  }
  Owner.Errors.push_back({"clang-diagnostic-error", std::move(Said), {}, {}});
  if (SM && SM->getSpellingLoc(Loc) != SM->getFileLoc(Loc))
    Owner.Errors.back().Notes.push_back(
        {positionOf(SM->getSpellingLoc(Loc), *SM), "expanded from here", {}});
}

namespace {

struct KeepInvocation : tooling::ToolAction {
  bool runInvocation(std::shared_ptr<CompilerInvocation> Invocation,
                     FileManager *, std::shared_ptr<PCHContainerOperations>,
                     DiagnosticConsumer *) override {
    Kept = std::move(Invocation);
    return true;
  }
  std::shared_ptr<CompilerInvocation> Kept;
};

struct OneAction : tooling::FrontendActionFactory {
  std::unique_ptr<FrontendAction> create() override {
    return std::move(Action);
  }
  std::unique_ptr<FrontendAction> Action;
};

} // namespace

Frontend::Frontend(const Compilation &Job, const Cache &Store) : Job(Job) {
  const IntrusiveRefCntPtr<vfs::FileSystem> Real =
      vfs::createPhysicalFileSystem();
  // If the folder has gone, so has the file, and Clang reports that.
  (void)Real->setCurrentWorkingDirectory(Job.Directory);
  Files = makeIntrusiveRefCnt<RecordingFileSystem>(Real, Store);

  // The driver's search for toolchains is not recorded: it differs between
  // machines that parse the same headers.
  const auto Manager =
      makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), Real);
  KeepInvocation Keep;
  ErrorCollector Collector(*this);
  tooling::ToolInvocation Driver(Job.Arguments, &Keep, Manager.get(),
                                 std::make_shared<PCHContainerOperations>());
  Driver.setDiagnosticConsumer(&Collector);
  Driver.run();
  if (!Errors.empty() || !Keep.Kept)
    return;
  Invocation = std::move(Keep.Kept);
  Invocation->getFrontendOpts().DisableFree = true;
  Invocation->getDependencyOutputOpts() = DependencyOutputOptions();
}

Frontend::~Frontend() = default;

bool Frontend::run(std::unique_ptr<FrontendAction> Action,
                   UnitFacts *Recorded) {
  const bool IsCuda = Invocation->getLangOpts().CUDA;
  const auto Launches = makeIntrusiveRefCnt<SplitLaunches>(Files);
  if (Job.Edited)
    // In LLVM 19 a structured binding would copy the text.
    for (const auto &Draft : *Job.Edited) {
      auto Text = MemoryBuffer::getMemBuffer(Draft.second, Draft.first());
      Invocation->getPreprocessorOpts().addRemappedFile(
          Draft.first(),
          (IsCuda ? Launches->join(std::move(Text)) : std::move(Text))
              .release());
    }
  IntrusiveRefCntPtr<vfs::FileSystem> Seen = Files;
  if (IsCuda)
    Seen = Launches;
  const auto Manager = makeIntrusiveRefCnt<FileManager>(
      Invocation->getFileSystemOpts(),
      withGeneratedHeaders(Seen, Job.Switches));

  ErrorCollector Collector(*this);
  OneAction Factory;
  Factory.Action = std::move(Action);
  const bool HasRun = Factory.runInvocation(
      Invocation, Manager.get(), std::make_shared<PCHContainerOperations>(),
      &Collector);
  if (Recorded)
    Launches->restoreDigests(*Recorded);
  return HasRun && Errors.empty();
}

std::string Frontend::absolute(StringRef Path) const {
  return Files->absolute(Path);
}

Inputs Frontend::inputs() const { return Files->inputs(); }

void tensorlife::defineSwitches(Preprocessor &PP, const Compilation &Job) {
  std::string Text = PP.getPredefines();
  for (const StringRef Switch : Job.Switches)
    if (const auto [Macro, Value] = Switch.split('='); !Macro.starts_with("@"))
      Text += ("#define " + Macro + " " + (Switch.contains('=') ? Value : "1") +
               "\n")
                  .str();
  PP.setPredefines(std::move(Text));
}
