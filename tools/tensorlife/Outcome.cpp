//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reports each finding once, under the first file that includes it.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/Outcome.h"
#include "checks/NotAnalysed.h"
#include "clang-tidy/ClangTidy.h"
#include "store/Join.h"
#include "tools/tensorlife/FixApplier.h"
#include "llvm/Support/WithColor.h"

using namespace clang::tidy;
using namespace llvm;
using namespace tensorlife;

static constexpr StringLiteral ToolName = "tensorlife";

/// Returns the fix on the warning itself. One on a note is only a suggestion.
static Fix safeFix(const ClangTidyError &D) {
  Fix Edits;
  for (const auto &File : D.Message.Fix)
    for (const clang::tooling::Replacement &Edit : File.second)
      Edits.emplace_back(realPath(Edit.getFilePath()), Edit.getOffset(),
                         Edit.getLength(), Edit.getReplacementText());
  sort(Edits);
  return Edits;
}

static bool isFromCheck(const ClangTidyError &D) {
  return StringRef(D.DiagnosticName).starts_with("tensor-");
}

static bool isNotAnalysed(const ClangTidyError &D) {
  return StringRef(D.Message.Message).starts_with(NotAnalysedPrefix);
}

static bool isFinding(const ClangTidyError &D) {
  return isFromCheck(D) && !isNotAnalysed(D);
}

static std::string counted(size_t Count, StringRef Noun) {
  return (Twine(Count) + " " + Noun + (Count == 1 ? "" : "s")).str();
}

/// Says why \p Shown are not the whole truth about \p File, if so.
static Error verifyComplete(StringRef File, ArrayRef<ClangTidyError> Shown) {
  if (!all_of(Shown, isFromCheck))
    return createStringError("'" + File +
                             "' was not checked as configured; correct the "
                             "errors above");
  const auto *Gap = find_if(Shown, isNotAnalysed);
  if (Gap == Shown.end())
    return Error::success();
  const bool IsInDoubt =
      StringRef(Gap->Message.Message).ends_with(UnparsedCallerSuffix);
  return createStringError(
      "part of '" + File + "' was not analysed; " +
      (IsInDoubt ? "make the file named above compile"
                 : "split the function named above") +
      ", or accept the gap with a NOLINT comment on its line");
}

void Outcome::addProblem(Error Found) {
  outs().flush();
  handleAllErrors(std::move(Found), [&](const ErrorInfoBase &Problem) {
    // One broken setting fails every file that it governs in the same words.
    if (Problems.insert(Problem.message()).second)
      WithColor::error(errs(), ToolName) << Problem.message() << '\n';
  });
}

void Outcome::addWarning(const Twine &Message) {
  outs().flush();
  if (Warnings.insert(Message.str()).second)
    WithColor::warning(errs(), ToolName) << Message << '\n';
}

Error Outcome::addUnit(const ProjectFile &File, const UnitFacts &Unit,
                       const FindingsByFile &Found) {
  if (Unit.State == UnitFacts::Failed) {
    const Diagnostics Errors = compileErrorsOf(Unit);
    printDiagnostics(Errors);
    append_range(Shown, Errors);
    if (Errors.empty() && !File.Problem.empty())
      return createStringError(File.Problem);
    return createStringError(
        "'" + File.Name +
        "' does not compile; correct the errors above, or add missing flags "
        "with --extra-arg");
  }

  std::vector<const Report *> Own;
  for (const UnitSource &Source : Unit.Sources)
    if (const auto InFile = Found.find(Source.Path);
        InFile != Found.end() && !Source.IsSystem)
      for (const Report &R : InFile->second)
        if (!Places.count({Source.Path, R.Message.At.Offset, R.Check}))
          Own.push_back(&R);

  const Diagnostics Kept = filterFindings(Own, Unit, File.Settings->Tidy);
  for (const ClangTidyError &D : Kept)
    Places.emplace(realPath(D.Message.FilePath), D.Message.FileOffset,
                   D.DiagnosticName);
  printDiagnostics(Kept);
  append_range(Shown, Kept);
  return verifyComplete(File.Name, Kept);
}

void Outcome::addFile(const ProjectFile &File, const FindingsByFile *Found) {
  for (const UnitFacts &Unit : File.Units)
    for (const UnitSource &Source : Unit.Sources)
      Analysed.try_emplace(Source.Path, Source.Content);

  if (!Found && File.Role != ProjectFile::Evidence && !File.Settings) {
    ++Failed;
    addProblem(createStringError(File.Problem));
  } else if (!Found && File.hasFailed()) {
    addWarning("'" + File.Name +
               "' could not be parsed, so findings that depend on it are "
               "missing; name it to see why");
  } else if (Found) {
    if (FirstFile.empty())
      FirstFile = File.Path;
    bool IsComplete = true;
    for (const UnitFacts &Unit : File.Units)
      if (Error E = addUnit(File, Unit, *Found)) {
        IsComplete = false;
        addProblem(std::move(E));
      }
    ++(IsComplete ? Checked : Failed);
  }
}

size_t Outcome::findings() const { return count_if(Shown, isFinding); }

void Outcome::printSummary() const {
  outs().flush();
  errs() << ToolName << ": " << counted(Checked, "file") << " checked, "
         << Failed << " failed, " << counted(findings(), "finding") << '\n';
}

void Outcome::exportFixes(StringRef Path) {
  if (Error E = writeToOutput(Path, [&](raw_ostream &OS) {
        exportReplacements(FirstFile, Shown, OS);
        return Error::success();
      }))
    addProblem(createStringError("cannot export the fixes to " +
                                 toString(std::move(E)) +
                                 "; name a file in a writable folder"));
}

void Outcome::applyFixes() {
  outs().flush();
  FixApplier Applier(Analysed);
  unsigned Fixed = 0;
  for (const ClangTidyError &D : make_filter_range(Shown, isFinding)) {
    const Fix Edits = safeFix(D);
    if (Edits.empty())
      continue;
    Expected<bool> Taken = Applier.add(Edits);
    if (!Taken)
      addProblem(Taken.takeError());
    else if (*Taken)
      ++Fixed;
    else
      WithColor::note(errs(), ToolName)
          << "a fix in '" << D.Message.FilePath
          << "' overlaps another and was left out; run again\n";
  }

  if (Error E = Applier.write())
    addProblem(std::move(E));
  else if (findings())
    errs() << ToolName << ": fixed " << Fixed << " of "
           << counted(findings(), "finding") << '\n';
}
