//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares how each file parses before and after the edits.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/fixes/Recheck.h"

using namespace llvm;
using namespace tensorlife;

static bool reads(const ProjectFile &File, const Drafts &Edited) {
  return any_of(File.Units, [&](const UnitFacts &Unit) {
    return any_of(Edited.keys(),
                  [&](StringRef Path) { return Unit.findSource(Path); });
  });
}

/// With guessed flags, Clang goes on after an error, or a stand-in hides it.
static size_t flawsOf(const ProjectFile &File) {
  size_t Flaws = 0;
  for (const UnitFacts &Unit : File.Units)
    if (Unit.State == UnitFacts::Failed)
      return std::numeric_limits<size_t>::max();
    else
      Flaws += Unit.Errors.size() +
               count_if(Unit.Coverage,
                        [](const FunctionCoverage &F) { return F.IsPartial; });
  return Flaws;
}

static Error describeFlaw(const ProjectFile &File) {
  if (!File.Problem.empty())
    return createStringError(File.Problem);
  std::string Message = "'" + File.Name + "' does not compile";
  for (const UnitFacts &Unit : File.Units)
    if (!Unit.Errors.empty())
      return createStringError(Message + ": " + Unit.Errors[0].Message.Text);
  return createStringError(Message);
}

Error tensorlife::recheck(
    Project P, const Drafts &Edited,
    function_ref<Expected<ProjectFindings>(Project &)> Analyse,
    FindingFilter &Filter, Reports &Findings) {
  std::vector<size_t> FlawsBefore;
  for (ProjectFile &File : P.Files) {
    FlawsBefore.push_back(flawsOf(File));
    if (File.Settings && reads(File, Edited)) {
      File.Units.clear();
      File.Problem.clear();
    }
  }
  Expected<ProjectFindings> Found = Analyse(P);
  if (!Found)
    return Found.takeError();

  for (const auto &[File, Flaws] : zip_equal(P.Files, FlawsBefore)) {
    if (flawsOf(File) > Flaws)
      return describeFlaw(File);
    if (!File.isReported())
      continue;
    for (const UnitFacts &Unit : File.Units)
      if (Unit.State != UnitFacts::Failed)
        for (Shown &S : Filter.take(Unit, Found->at(File.Settings->Checks),
                                    File.Settings->Tidy))
          if (S.Kind == Shown::Finding)
            Findings.push_back(std::move(S.Detail));
  }
  return Error::success();
}
