//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The steps between the last file's analysis and the closing line.
///
//===----------------------------------------------------------------------===//

#include "project/delivery/Delivery.h"
#include "project/delivery/Outcome.h"
#include "project/fixes/Formatting.h"
#include "project/fixes/Suppression.h"
#include "report/Formats.h"
#include "support/OutputFile.h"
#include "support/Paths.h"
#include "support/SourceNames.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace tensorlife;

static Error verify(const DeliveryOptions &O) {
  const bool Writes = O.NewBaselinePath.has_value();
  const std::pair<bool, StringRef> Conflicts[] = {
      {O.PrintsPatch && O.AppliesFixes, "--diff and --fix"},
      {O.PrintsPatch && O.Format != ReportFormat::Text, "--diff and --format"},
      {O.ExportPath == "-" && !O.printsText(),
       "--export-fixes=- and another report on standard output"},
      {O.PrintsStatistics && O.PrintsPatch, "--statistics and --diff"},
      {O.PrintsStatistics && O.isForPrograms(), "--statistics and --format"},
      {O.AddsSuppressions && (O.AppliesFixes || O.TakesSuggestions),
       "--add-nolint and the flags that fix"},
      {Writes && O.AddsSuppressions, "--write-baseline and --add-nolint"},
      {Writes && O.BaselinePath, "--write-baseline and --baseline"},
      {Writes && O.Since, "--write-baseline and --since"},
      {Writes && O.AppliesFixes, "--write-baseline and --fix"},
      {Writes && O.PrintsPatch, "--write-baseline and --diff"}};
  for (const auto &[AreGiven, Flags] : Conflicts)
    if (AreGiven)
      return createStringError(Flags + " exclude each other; give only one");
  if (O.TakesSuggestions && !O.fixes())
    return createStringError("--unsafe-fixes does nothing alone; add --diff to "
                             "see them, or --fix to apply them");
  for (const std::string &Trace : O.Traces)
    if (!sys::fs::exists(Trace))
      return createStringError("there is no trace at '" + Trace +
                               "'; 'tensorlife run --trace PATH' records one");
  if (O.ExportPath.empty())
    return Error::success();
  if (Error E = verifyDistinct(O.ExportPath, O.NewBaselinePath.value_or(""),
                               "--export-fixes and --write-baseline"))
    return E;
  return verifyOutput(O.ExportPath, "--export-fixes", [](StringRef Text) {
    return Text.starts_with("---\nMainSourceFile:");
  });
}

Error Delivery::prepare() {
  if (Error E = verify(Options))
    return E;
  if (Options.BaselinePath)
    return Baseline::read(*Options.BaselinePath).moveInto(Accepted);
  if (Options.NewBaselinePath)
    return Baseline::readToReplace(*Options.NewBaselinePath).moveInto(Accepted);
  return Error::success();
}

void Delivery::addOldFindings(ArrayRef<Identity> Found) {
  append_range(OldFindings, Found);
}

std::vector<Identity> Delivery::identities() const {
  std::vector<Identity> Ids;
  Ids.reserve(Run.All.Findings.size());
  for (const Result &R : Run.All.Findings)
    Ids.push_back(R.Id);
  return Ids;
}

Error Delivery::addCosts() {
  std::vector<Result> &Findings = Run.All.Findings;
  std::vector<const Report *> Details;
  Details.reserve(Findings.size());
  for (const Result &R : Findings)
    Details.push_back(&R.Detail);
  Expected<Savings> Measured = measureSavings(Options.Traces, Details);
  if (!Measured)
    return Measured.takeError();

  for (const std::string &Warning : Measured->Warnings)
    Run.addWarning(Warning);
  for (auto [R, Cost] : zip_equal(Findings, Measured->ByFinding))
    R.Cost = Cost;
  Run.All.Unexplained = std::move(Measured->Unexplained);
  auto Rank = [](const Result &R) {
    const Saving Cost = R.Cost.value_or(Saving());
    return std::tuple(R.Cost.has_value(), Cost.OffPeakTogetherBytes,
                      Cost.OffPeakBytes, Cost.HeldBytes);
  };
  stable_sort(Findings, [&](const Result &A, const Result &B) {
    return Rank(A) > Rank(B);
  });
  return Error::success();
}

/// Takes the entries that have a partner among \p Ids out of \p Listed.
Matches Delivery::match(ArrayRef<Identity> Ids, std::vector<Identity> &Listed,
                        SourceTexts &Texts) const {
  std::vector<Identity> Old = OldFindings;
  Matches Result = takeMatches(Old, Ids, Texts);
  const Matches InBaseline = takeMatches(Listed, Ids, Texts);
  Result.Known |= InBaseline.Known;
  Result.Worse |= InBaseline.Worse;
  Result.Worse.reset(Result.Known);
  return Result;
}

std::vector<Identity> Delivery::listedFindings() const {
  return Accepted ? Accepted->findings(Run.All.Root) : std::vector<Identity>();
}

void Delivery::leaveOutKnown() {
  std::vector<Identity> Listed = listedFindings();
  if (any_of(Listed, [](const Identity &Id) { return !Id.Rank; }))
    Run.addNote("the baseline does not say how bad its findings were, so it "
                "cannot tell if one got worse; --write-baseline updates it");
  const Matches Found = match(identities(), Listed, Run.Texts);
  takeMatches(Listed, Run.Light, Run.Texts);
  const size_t Gone =
      count_if(Listed, [&](const Identity &Id) { return Run.covers(Id); });
  if (Gone && Run.All.isComplete())
    Run.addNote("the baseline lists " + counted(Gone, "finding") +
                " that the code no longer has; --write-baseline updates it");
  if (Found.Worse.any())
    Run.addNote("reporting " + counted(Found.Worse.count(), "known finding") +
                " that got worse");

  std::vector<Result> New;
  for (auto [I, R] : enumerate(Run.All.Findings))
    if (!Found.Known[I])
      New.push_back(std::move(R));
  Run.All.Findings = std::move(New);
  Run.All.Known = Found.Known.count();
}

Error Delivery::writeBaseline() {
  const std::string &Path = *Options.NewBaselinePath;
  if (!Run.All.isComplete())
    return createStringError("'" + Path +
                             "' was not written, because it would miss "
                             "findings; correct the errors above");

  // A run on some files or some checks says nothing of the others.
  std::vector<Identity> Listed = identities();
  std::vector<Identity> Earlier = listedFindings();
  takeMatches(Earlier, Listed, Run.Texts);
  erase_if(Earlier, [&](const Identity &Id) {
    return Run.covers(Id) || !sys::fs::exists(Id.Path);
  });
  append_range(Listed, Earlier);
  if (Error E = Accepted->write(Listed, Run.All.Root))
    return E;

  Run.All.Known = std::exchange(Run.All.Findings, {}).size();
  std::string Message =
      "wrote " + counted(Run.All.Known, "finding") + " to '" + Path + "'";
  if (!Earlier.empty())
    Message += ", and kept " + std::to_string(Earlier.size()) +
               " that this run did not look for";
  Run.addNote(Message);
  return Error::success();
}

Reports Delivery::leftToFix(Reports Found, const Drafts &Edited) const {
  SourceTexts Texts(Edited);
  std::vector<Identity> Ids, Listed = listedFindings();
  Identifier Identities(Texts);
  for (const Report &Finding : Found)
    Ids.push_back(Identities.identify(Finding));
  BitVector IsNew = match(Ids, Listed, Texts).Known;
  Reports New;
  for (const unsigned I : IsNew.flip().set_bits())
    if (!Run.Excluded.contains(Found[I].Message.At.Path))
      New.push_back(std::move(Found[I]));
  if (Options.AddsSuppressions)
    suppressInstead(New, Texts);
  return New;
}

void Delivery::warnOfUnsuppressed(const Reports &Found) {
  for (const Report &R : Found)
    if (const Position &At = R.Message.At; R.Message.Edits.empty())
      Run.addWarning("left " + At.Path + ":" +
                         Twine(Run.Texts.locate(At.Path, At.Offset).Line) +
                         " alone, since a comment at its end would change the "
                         "program; put NOLINTBEGIN(" +
                         R.Check + ") and NOLINTEND(" + R.Check +
                         ") around the statement",
                     At.Path);
}

void Delivery::format(FixApplier &Applier, Configuration &Config) {
  for (const auto &Draft : Applier.drafts()) {
    const StringRef Path = Draft.first();
    if (isPythonFile(Path))
      continue;
    Expected<const FileSettings &> Settings = Config.forFile(Path);
    if (Error E = Settings ? formatEditedLines(
                                 Applier, Path,
                                 Settings->Tidy.FormatStyle.value_or("none"))
                           : Settings.takeError())
      Run.addWarning("left the edits in '" + Path + "' unformatted: " +
                         StringRef(toString(std::move(E))).trim(),
                     Path);
  }
}

void Delivery::fix(const Territory &Own, Recheck Check, Configuration &Config) {
  Reports Found;
  for (const Result &R : Run.All.Findings)
    Found.push_back(R.Detail);
  if (Found.empty())
    return;
  if (Options.AddsSuppressions) {
    suppressInstead(Found, Run.Texts);
    warnOfUnsuppressed(Found);
  }

  auto CheckForNew = [&](const Drafts &Edited) -> Expected<Reports> {
    Expected<Reports> All = Check(Edited);
    if (!All)
      return All;
    return leftToFix(std::move(*All), Edited);
  };
  FixApplier Applier(Run.Analysed, Options.PrintsPatch ? FixApplier::Showing
                                                       : FixApplier::Writing);
  const size_t Gone =
      FixRounds(Applier, Own, Options.TakesSuggestions, CheckForNew, Run)
          .run(std::move(Found));
  // Breaking a line could part a finding from its comment.
  if (!Options.AddsSuppressions)
    format(Applier, Config);

  const std::string Share = std::to_string(Gone) + " of " +
                            counted(Run.All.Findings.size(), "finding");
  if (Options.PrintsPatch) {
    const std::string Folder = Applier.printPatch(Run.All.Root, outs());
    Run.addNote(
        (Options.AddsSuppressions ? "the patch suppresses "
                                  : "the patch fixes ") +
        Share +
        (Folder == currentFolder() ? "" : "; apply it in '" + Folder + "'"));
    return;
  }
  // The report is written afterwards, and is about the text as it was.
  for (const auto &Draft : Applier.drafts())
    Run.Texts.textOf(Draft.first());
  if (Error E = Applier.write())
    Run.addProblem(std::move(E));
  else
    Run.addNote((Options.AddsSuppressions ? "suppressed " : "fixed ") + Share);
}

bool Delivery::select() {
  stable_sort(Run.All.Findings, [](const Result &A, const Result &B) {
    return std::tie(A.Detail.Weighs, A.Detail.Bytes) >
           std::tie(B.Detail.Weighs, B.Detail.Bytes);
  });
  // A known finding still explains its growth, so this comes first.
  if (!Options.Traces.empty())
    Run.addProblem(addCosts());
  if (Options.NewBaselinePath)
    return false;
  leaveOutKnown();
  return !Run.All.Findings.empty();
}

static ReportWriter *writerOf(ReportFormat Format) {
  switch (Format) {
  case ReportFormat::Text:
    return nullptr;
  case ReportFormat::Full:
    return writeFull;
  case ReportFormat::Concise:
    return writeConcise;
  case ReportFormat::Json:
    return writeJson;
  case ReportFormat::Sarif:
    return writeSarif;
  case ReportFormat::GitHub:
    return writeGitHub;
  case ReportFormat::GitLab:
    return writeGitLab;
  }
  llvm_unreachable("unknown format");
}

void Delivery::deliver() {
  if (Options.NewBaselinePath)
    Run.addProblem(writeBaseline());
  if (Options.PrintsStatistics)
    writeStatistics(Run.All, Run.Texts, outs());
  else if (Options.Format == ReportFormat::Text)
    Run.printFindings();
  else if (!Options.isForPrograms())
    writerOf(Options.Format)(Run.All, Run.Texts, outs());
  if (Run.All.Known && !Options.NewBaselinePath)
    Run.addNote("left out " + counted(Run.All.Known, "known finding"));
  if (!Run.Light.empty())
    Run.addNote("left out " + counted(Run.Light.size(), "lighter finding") +
                "; --min-weight=minor shows all");
  if (!Options.ExportPath.empty())
    Run.exportFixes(Options.ExportPath);
}

/// Earlier commands of the step may have written to the file too.
Error Delivery::appendJobSummary(StringRef Path) {
  std::error_code Failure;
  raw_fd_ostream OS(Path, Failure, sys::fs::OF_Append);
  if (Failure)
    return createFileError(Path, Failure);
  if (uint64_t Size = 0;
      OS.supportsSeeking() && !sys::fs::file_size(Path, Size))
    OS.seek(Size); // The writer goes by the position to keep within its limit.
  writeJobSummary(Run.All, Run.Texts, OS);
  OS.close();
  Failure = OS.error();
  OS.clear_error();
  return Failure ? createFileError(Path, Failure) : Error::success();
}

void Delivery::writeReport() {
  const StringRef Summary = getenv("GITHUB_STEP_SUMMARY");
  if (Options.Format == ReportFormat::GitHub && !Summary.empty())
    if (Error E = appendJobSummary(Summary))
      Run.addWarning("cannot write the job's summary to " +
                     toString(std::move(E)));
  if (Options.isForPrograms())
    writerOf(Options.Format)(Run.All, Run.Texts, outs());
}
