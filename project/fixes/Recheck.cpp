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

#include "project/fixes/Recheck.h"
#include "project/delivery/Reporter.h"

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

static void addFindings(const Project &P, const ProjectFindings &Found,
                        FindingFilter &Filter, Reports &Findings) {
  for (const ProjectFile &File : P.Files) {
    if (!File.isReported())
      continue;
    for (const UnitFacts &Unit : File.Units)
      if (Unit.State != UnitFacts::Failed)
        for (Shown &S :
             Filter.take(Unit, Found.at(File.Settings->Checks), *File.Settings))
          if (S.Kind == Shown::Finding)
            Findings.push_back(std::move(S.Detail));
  }
}

Expected<Reports> tensorlife::recheck(std::vector<Project> Projects,
                                      const Drafts &Edited,
                                      function_ref<void(Project &)> Extract,
                                      JoinStep Join) {
  DenseMap<const ProjectFile *, size_t> FlawsBefore;
  for (Project &P : Projects) {
    for (ProjectFile &File : P.Files) {
      FlawsBefore[&File] = flawsOf(File);
      if (File.Settings && reads(File, Edited)) {
        File.Units.clear();
        File.Problem.clear();
      }
    }
    Extract(P);
  }

  FindingFilter Filter(Edited);
  Reports Findings;
  for (Project &P : Projects) {
    Expected<ProjectFindings> Found = Join(P, Projects);
    if (!Found)
      return Found.takeError();
    for (const ProjectFile &File : P.Files)
      if (flawsOf(File) > FlawsBefore.at(&File))
        return describeFlaw(File);
    addFindings(P, *Found, Filter, Findings);
  }
  return Findings;
}
