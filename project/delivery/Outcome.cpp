//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Takes each finding once, under the first file that includes it.
///
//===----------------------------------------------------------------------===//

#include "project/delivery/Outcome.h"
#include "clang-tidy/ClangTidy.h"
#include "support/OutputFile.h"
#include "support/SourceNames.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace clang::tidy;
using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral ToolName = "tensorlife";

/// Says why \p Kept are not the whole truth about \p File, if so.
static Error verifyComplete(StringRef File, ArrayRef<Shown> Kept) {
  if (any_of(Kept, [](const Shown &S) { return S.Kind == Shown::Mistake; }))
    return createStringError("'" + File +
                             "' was not checked as configured; correct the "
                             "errors above");
  const auto *First =
      find_if(Kept, [](const Shown &S) { return S.Kind == Shown::Gap; });
  if (First == Kept.end())
    return Error::success();
  const bool IsInDoubt = First->Detail.StandsFor == Gap::UnparsedCaller;
  return createStringError(
      "part of '" + File + "' was not analysed; " +
      (IsInDoubt ? "make the file named above compile"
                 : "split or simplify the function named above") +
      ", or accept the gap with a NOLINT comment on its line");
}

void Outcome::addProblem(Error Found, StringRef Path) {
  outs().flush();
  handleAllErrors(std::move(Found), [&](const ErrorInfoBase &Cause) {
    // One broken setting fails every file that it governs in the same words.
    if (!Said.insert(Cause.message()).second)
      return;
    WithColor::error(errs(), ToolName) << Cause.message() << '\n';
    All.Problems.push_back(
        {/*IsError=*/true, Cause.message(), realPath(Path), std::nullopt});
  });
}

void Outcome::addWarning(const Twine &Message, StringRef Path) {
  outs().flush();
  if (!Said.insert(Message.str()).second)
    return;
  WithColor::warning(errs(), ToolName) << Message << '\n';
  All.Problems.push_back(
      {/*IsError=*/false, Message.str(), realPath(Path), std::nullopt});
}

void Outcome::addNote(const Twine &Message) const {
  outs().flush();
  errs() << ToolName << ": " << Message << '\n';
}

void Outcome::addFinding(Shown Finding) {
  if (Excluded.contains(Finding.Detail.Message.At.Path))
    return;
  if (Finding.Kind == Shown::Light) {
    Light.push_back(Identities.identify(Finding.Detail));
    return;
  }
  Result &R = All.Findings.emplace_back();
  R.Detail = std::move(Finding.Detail);
  R.IsError = Finding.Diagnostic.IsWarningAsError;
  R.Id = Identities.identify(R.Detail);
  const unsigned Copy = Repeats[fingerprint(R.Id, All.Root, 0)]++;
  R.Fingerprint = fingerprint(R.Id, All.Root, Copy);
  TextForms.try_emplace(R.Fingerprint, Finding.Diagnostic);
}

void Outcome::addObstacle(Shown Obstacle) {
  const Remark &R = Obstacle.Detail.Message;
  Problem &P = All.Problems.emplace_back();
  P.Text = R.Text;
  P.Path = R.At.Path;
  if (!P.Path.empty())
    P.Offset = R.At.Offset;

  if (PrintsText) {
    printDiagnostics(Obstacle.Diagnostic);
  } else {
    if (P.Offset) {
      const LineAndColumn At = Texts.locate(P.Path, *P.Offset);
      errs() << P.Path << ':' << At.Line << ':' << At.ByteColumn << ": ";
    }
    (Obstacle.Kind == Shown::Gap ? WithColor::warning() : WithColor::error())
        << R.Text << '\n';
  }
  Obstacles.push_back(std::move(Obstacle.Diagnostic));
}

Error Outcome::addUnit(const ProjectFile &File, const UnitFacts &Unit,
                       const FindingsByFile &Found) {
  // The rest of a Python file with a syntax error is checked.
  const bool HasMistakes = isPythonFile(File.Path) && !Unit.Errors.empty();
  if (Unit.State == UnitFacts::Failed || HasMistakes)
    for (Shown &S : compileErrorsOf(Unit))
      addObstacle(std::move(S));
  if (Unit.State == UnitFacts::Failed) {
    if (Unit.Errors.empty() && !File.Problem.empty())
      return createStringError(File.Problem);
    return createStringError(
        "'" + File.Name +
        "' does not compile; correct the errors above, or add missing flags "
        "with --extra-arg");
  }

  for (const UnitSource &Source : Unit.Sources)
    if (!Excluded.contains(Source.Path))
      Covered.try_emplace(Source.Path, File.Settings->Checks);
  std::vector<Shown> Kept = Filter.take(Unit, Found, *File.Settings);
  Error Incomplete = verifyComplete(File.Name, Kept);
  for (Shown &S : Kept)
    if (S.Kind == Shown::Finding || S.Kind == Shown::Light)
      addFinding(std::move(S));
    else
      addObstacle(std::move(S));
  if (HasMistakes)
    return joinErrors(
        std::move(Incomplete),
        createStringError("part of '" + File.Name +
                          "' was not analysed; correct the errors above"));
  return Incomplete;
}

void Outcome::addFile(const ProjectFile &File, const FindingsByFile *Found) {
  for (const UnitFacts &Unit : File.Units)
    for (const UnitSource &Source : Unit.Sources)
      Analysed.try_emplace(Source.Path, Source.Content);

  if (!Found && File.Role != ProjectFile::Evidence && !File.Settings) {
    ++All.Failed;
    addProblem(createStringError(File.Problem), File.Path);
  } else if (File.IsGuessed && File.hasFailed()) {
    All.Failed += Found != nullptr;
    addWarning(File.Problem.empty() ? "Clang cannot be run on '" + File.Name +
                                          "'; --verbose says why"
                                    : File.Problem,
               File.Path);
  } else if (!Found && File.hasFailed()) {
    addWarning("'" + File.Name +
                   "' could not be parsed, so findings that depend on it are "
                   "missing; name it to see why",
               File.Path);
  } else if (Found) {
    if (FirstFile.empty())
      FirstFile = File.Path;
    bool IsComplete = true;
    for (const UnitFacts &Unit : File.Units)
      if (Error E = addUnit(File, Unit, *Found)) {
        IsComplete = false;
        addProblem(std::move(E), File.Path);
      }
    ++(IsComplete ? All.Checked : All.Failed);
  }
}

bool Outcome::covers(const Identity &Id) const {
  return is_contained(Covered.lookup(Id.Path), Id.Check);
}

Diagnostics Outcome::diagnostics() const {
  Diagnostics Forms;
  for (const Result &R : All.Findings) {
    ClangTidyError &D = Forms.emplace_back(TextForms.at(R.Fingerprint));
    if (!R.Cost)
      continue;
    auto &Note = D.Notes.emplace_back(describe(*R.Cost));
    Note.FilePath = D.Message.FilePath;
    Note.FileOffset = D.Message.FileOffset;
  }
  return Forms;
}

void Outcome::printFindings() const {
  if (!PrintsText)
    return;
  printDiagnostics(diagnostics());
  if (!All.Unexplained)
    return;
  for (const UnexplainedGrowth &Growth : *All.Unexplained) {
    outs() << Growth.File;
    if (Growth.Line)
      outs() << ':' << Growth.Line;
    outs() << ": note: " << describe(Growth) << '\n';
  }
}

/// How many of \p Findings each way of fixing would edit.
static std::string describeFixes(ArrayRef<Result> Findings) {
  const size_t Safe = count_if(Findings, std::mem_fn(&Result::hasSafeFix));
  const size_t Suggested = count_if(Findings, [](const Result &R) {
    return !R.hasSafeFix() && R.hasSuggestedFix();
  });
  if (!Safe)
    return Suggested
               ? formatv("; --fix --unsafe-fixes repairs {0}", Suggested).str()
               : "";
  return formatv("; --fix repairs {0}", Safe).str() +
         (Suggested ? formatv(", and --unsafe-fixes {0} more", Suggested).str()
                    : "");
}

void Outcome::printSummary(bool CountsFixes) const {
  addNote(counted(All.Checked, "file") + " checked, " + Twine(All.Failed) +
          " failed, " + counted(All.Findings.size(), "finding") +
          (CountsFixes ? describeFixes(All.Findings) : ""));
}

void Outcome::exportFixes(StringRef Path) {
  Diagnostics Exported = Obstacles;
  append_range(Exported, diagnostics());
  std::string Text;
  raw_string_ostream OS(Text);
  exportReplacements(FirstFile, Exported, OS);
  addProblem(writeFile(Path, Text));
}
