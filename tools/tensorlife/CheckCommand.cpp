//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Checks each file, then reports, exports and fixes what was found.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/CheckCommand.h"
#include "checks/NotAnalysed.h"
#include "clang-tidy/ClangTidy.h"
#include "tools/tensorlife/Compilations.h"
#include "tools/tensorlife/FixApplier.h"
#include "tools/tensorlife/SourceSnapshots.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"
#include <map>

using namespace clang::tidy;
using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral ToolName = "tensorlife";

static std::string absolutePath(StringRef Path) {
  SmallString<256> Result = Path;
  // On failure the path stays relative, and reading it reports the cause.
  (void)sys::fs::make_absolute(Result);
  sys::path::remove_dots(Result);
  // The configuration is found by walking up the path, which ".." misleads.
  SmallString<256> Direct = Result;
  sys::path::remove_dots(Direct, /*remove_dot_dot=*/true);
  return std::string(sys::fs::equivalent(Direct, Result) ? Direct : Result);
}

/// Gives a file that \p D mentions the same name from every including file.
static std::string realPath(StringRef Path, const ClangTidyError &D) {
  SmallString<256> Absolute;
  if (sys::path::is_relative(Path))
    Absolute = D.BuildDirectory;
  sys::path::append(Absolute, Path);
  SmallString<256> Real;
  return std::string(sys::fs::real_path(Absolute, Real) ? Absolute : Real);
}

/// Returns the fix on the warning itself. One on a note is only a suggestion.
static Fix safeFix(const ClangTidyError &D) {
  Fix Edits;
  for (const auto &File : D.Message.Fix)
    for (const clang::tooling::Replacement &Edit : File.second)
      Edits.emplace_back(realPath(Edit.getFilePath(), D), Edit.getOffset(),
                         Edit.getLength(), Edit.getReplacementText());
  sort(Edits);
  return Edits;
}

static bool isFromCheck(const ClangTidyError &D) {
  return StringRef(D.DiagnosticName).starts_with("tensor-");
}

static bool isCompileError(const ClangTidyError &D) {
  return StringRef(D.DiagnosticName).starts_with("clang-diagnostic-");
}

static bool isNotAnalysed(const ClangTidyError &D) {
  return StringRef(D.Message.Message).starts_with(NotAnalysedPrefix);
}

static bool isFinding(const ClangTidyError &D) {
  return isFromCheck(D) && !isNotAnalysed(D);
}

static Error verifySource(StringRef File) {
  sys::fs::file_status Status;
  if (std::error_code EC = sys::fs::status(File, Status))
    return createStringError("cannot read '" + File + "': " + EC.message() +
                             "; check the path");
  if (sys::fs::is_directory(Status))
    return createStringError("'" + File +
                             "' is a folder; name the source files in it");
  return Error::success();
}

/// Says why \p Diagnostics are not the whole truth about \p File, if so.
static Error verifyComplete(StringRef File,
                            ArrayRef<ClangTidyError> Diagnostics) {
  if (any_of(Diagnostics, isCompileError))
    return createStringError(
        "'" + File +
        "' does not compile; correct the errors above, or add missing flags "
        "with --extra-arg");
  if (!all_of(Diagnostics, isFromCheck))
    return createStringError("'" + File +
                             "' was not checked as configured; correct the "
                             "errors above");
  if (any_of(Diagnostics, isNotAnalysed))
    return createStringError(
        "part of '" + File +
        "' was not analysed; split the function named above, or accept the "
        "gap with a NOLINT comment on its line");
  return Error::success();
}

namespace {

/// One run of the command over all of its files.
class CheckRun {
public:
  explicit CheckRun(CheckRequest Request) : Request(std::move(Request)) {}

  ExitStatus run();

private:
  Error checkAll();
  Error listChecks(const Configuration &Config) const;
  Error checkFile(StringRef File, const Configuration &Config,
                  Compilations &Commands);
  ArrayRef<ClangTidyError> recordNew(std::vector<ClangTidyError> Diagnostics);
  Error exportFixes() const;
  void applyFixes();
  void report(Error Problems);

  CheckRequest Request;
  IntrusiveRefCntPtr<SourceSnapshots> Snapshots =
      makeIntrusiveRefCnt<SourceSnapshots>(vfs::createPhysicalFileSystem());
  std::vector<ClangTidyError> Reported;
  /// Indexes \c Reported by real path, offset and check.
  std::map<std::tuple<std::string, unsigned, std::string>, size_t> Places;
  StringSet<> ReportedProblems;
};

} // namespace

ExitStatus CheckRun::run() {
  report(checkAll());
  if (!ReportedProblems.empty())
    return ExitStatus::Incomplete;
  return Reported.empty() ? ExitStatus::Clean : ExitStatus::Findings;
}

void CheckRun::report(Error Problems) {
  outs().flush();
  handleAllErrors(std::move(Problems), [&](const ErrorInfoBase &Problem) {
    // One broken setting fails every file that it governs in the same words.
    if (ReportedProblems.insert(Problem.message()).second)
      WithColor::error(errs(), ToolName) << Problem.message() << '\n';
  });
}

Error CheckRun::checkAll() {
  Expected<Configuration> Config = Configuration::create(Request.Config);
  if (!Config)
    return Config.takeError();
  if (Request.ListChecks)
    return listChecks(*Config);
  if (Request.Files.empty())
    return createStringError(
        "no source file was given; run 'tensorlife check -p BUILD FILE...'");

  std::unique_ptr<Compilations::Database> Chosen =
      std::move(Request.FixedFlags);
  if (!Request.BuildPath.empty()) {
    if (Chosen)
      return createStringError(
          "-p and the flags after '--' exclude each other; add flags to a "
          "compilation database with --extra-arg");
    if (Error E = Compilations::load(Request.BuildPath).moveInto(Chosen))
      return E;
  }
  Compilations Commands(std::move(Chosen));

  for (StringRef File : Request.Files)
    report(checkFile(File, *Config, Commands));
  if (!Request.ExportPath.empty())
    report(exportFixes());
  if (Request.ApplyFixes)
    applyFixes();
  return Error::success();
}

Error CheckRun::listChecks(const Configuration &Config) const {
  // Without a file, any name in the current folder finds its configuration.
  Expected<ClangTidyOptions> Options = Config.forFile(
      absolutePath(Request.Files.empty() ? "any" : Request.Files.front()));
  if (!Options)
    return Options.takeError();
  outs() << "Enabled checks:\n";
  for (StringRef Name : split(*Options->Checks, ','))
    outs() << "    " << Name << '\n';
  return Error::success();
}

Error CheckRun::checkFile(StringRef File, const Configuration &Config,
                          Compilations &Commands) {
  if (Error E = verifySource(File))
    return E;
  std::string Path = absolutePath(File);
  Expected<ClangTidyOptions> Options = Config.forFile(Path);
  if (!Options)
    return Options.takeError();
  // clang-tidy would put these after the "--" in an inferred command, where
  // they count as files.
  std::vector<std::string> ExtraArgs =
      *std::exchange(Options->ExtraArgs, std::nullopt);
  Expected<std::unique_ptr<Compilations::Database>> Database =
      Commands.forFile(Path, ExtraArgs);
  if (!Database)
    return Database.takeError();

  ClangTidyContext Context(std::make_unique<DefaultOptionsProvider>(
      ClangTidyGlobalOptions(), std::move(*Options)));
  auto FS = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(Snapshots);
  std::vector<ClangTidyError> Diagnostics =
      runClangTidy(Context, **Database, Path, FS, /*ApplyAnyFix=*/false);

  // Clang drops the code that it cannot compile, and with it maybe the use
  // that makes a fix wrong.
  if (any_of(Diagnostics, isCompileError))
    for (ClangTidyError &D : Diagnostics)
      D.Message.Fix.clear();

  Error Gaps = verifyComplete(File, Diagnostics);
  unsigned WarningsAsErrors = 0;
  handleErrors(recordNew(std::move(Diagnostics)), Context, FB_NoFix,
               WarningsAsErrors, FS);
  return Gaps;
}

/// Records and returns those of one file's diagnostics that no earlier file
/// gave, as happens with a header.
ArrayRef<ClangTidyError>
CheckRun::recordNew(std::vector<ClangTidyError> Diagnostics) {
  size_t FirstNew = Reported.size();
  for (ClangTidyError &D : Diagnostics) {
    if (isFromCheck(D)) {
      auto Place = std::tuple(realPath(D.Message.FilePath, D),
                              D.Message.FileOffset, D.DiagnosticName);
      size_t Index = Places.try_emplace(Place, Reported.size()).first->second;
      if (Index < FirstNew) {
        // A fix is safe only if every including file agrees on it.
        if (safeFix(Reported[Index]) != safeFix(D))
          Reported[Index].Message.Fix.clear();
        continue;
      }
    }
    Reported.push_back(std::move(D));
  }
  return ArrayRef(Reported).drop_front(FirstNew);
}

Error CheckRun::exportFixes() const {
  Error E = writeToOutput(Request.ExportPath, [&](raw_ostream &OS) {
    exportReplacements(absolutePath(Request.Files.front()), Reported, OS);
    return Error::success();
  });
  if (!E)
    return E;
  return createStringError("cannot export the fixes to " +
                           toString(std::move(E)) +
                           "; name a file in a writable folder");
}

void CheckRun::applyFixes() {
  FixApplier Applier(*Snapshots);
  unsigned Fixed = 0;
  for (const ClangTidyError &D : make_filter_range(Reported, isFinding)) {
    Fix Edits = safeFix(D);
    if (Edits.empty())
      continue;
    Expected<bool> Taken = Applier.add(Edits);
    if (!Taken)
      report(Taken.takeError());
    else if (*Taken)
      ++Fixed;
    else
      WithColor::note(errs(), ToolName)
          << "a fix in '" << D.Message.FilePath
          << "' overlaps another and was left out; run again\n";
  }

  if (Error E = Applier.write())
    report(std::move(E));
  else if (size_t Findings = count_if(Reported, isFinding))
    errs() << ToolName << ": fixed " << Fixed << " of " << Findings
           << (Findings == 1 ? " finding\n" : " findings\n");
}

ExitStatus tensorlife::runCheckCommand(CheckRequest Request) {
  return CheckRun(std::move(Request)).run();
}
