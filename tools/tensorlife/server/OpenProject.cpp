//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Selects, parses, joins and filters, with buffers in the place of files.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/server/OpenProject.h"
#include "frontend/python/models/Library.h"
#include "project/delivery/Reporter.h"
#include "project/join/GuardedJoin.h"
#include "project/join/ProjectJoin.h"
#include "project/python/PythonFiles.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tensorlife::server {

std::string rootFor(StringRef Path, ArrayRef<std::string> Workspace) {
  const StringRef Own = sys::path::parent_path(Path);
  if (!sys::fs::is_directory(Own))
    return Path.str();
  std::string Root = Guess::rootOf(Path);
  if (sys::fs::exists(Root + "/.git"))
    return Root;
  for (StringRef Folder = Own; !isSharedFolder(Folder);
       Folder = sys::path::parent_path(Folder)) {
    if (is_contained(Workspace, Folder))
      return Folder.str();
    // A jump to a definition must not start a check of all that is installed.
    if (SourceTree::isForeignFolder(Folder))
      return Path.str();
  }
  if (isSharedFolder(Root))
    Root = Own;
  return isSharedFolder(Root) ? Path.str() : Root;
}

void catchUp(Document &D) {
  D.Analysed.update(
      D.Text, [&](StringRef Text) { return isValidPython(D.Path, Text); });
}

StringRef OpenProject::textOf(const ProjectFile &File) {
  const std::optional<Digest> Content = Files->digestOf(File.Path);
  return Content ? Files->textOf(File.Path, *Content).value_or("") : "";
}

void OpenProject::reuseUnits(Project &Earlier) {
  StringMap<ProjectFile *> ByPath;
  for (ProjectFile &File : Earlier.Files)
    if (File.Units.size() == 1 && File.Units[0].State == UnitFacts::Lowered)
      ByPath[File.Path] = &File;
  for (ProjectFile &File : Current->Files) {
    ProjectFile *Old = ByPath.lookup(File.Path);
    // Whether a unit keeps its syntax errors depends on the role.
    if (Old && File.Units.empty() && Old->Role == File.Role &&
        Files->digestOf(File.Path) == Old->Units[0].Sources[0].Content)
      File.Units = std::move(Old->Units);
  }
}

Error OpenProject::refresh(Documents Open) {
  Drafts Unsaved;
  std::vector<std::string> Paths;
  for (const Document *D : Open) {
    Unsaved[D->Path] = D->Analysed.text();
    Paths.push_back(D->Path);
  }

  if (Error E = Configuration::create(Flags).moveInto(Config))
    return E;
  Expected<Project> Selected =
      Project::selectPython(Root, std::move(Paths), *Config, Unsaved);
  if (!Selected)
    return Selected.takeError();
  std::optional<Project> Earlier = std::exchange(Current, std::move(*Selected));
  Files.emplace(NoCache, std::move(Unsaved));
  if (Earlier)
    reuseUnits(*Earlier);
  // An editor starts the server for any Python, which mostly has no tensors.
  if (any_of(Current->Files, [&](const ProjectFile &File) {
        return python::mentionsTorch(textOf(File));
      }))
    extractFacts(*Current, /*IsComplete=*/true, NoCache, *Files, Limits);
  else
    erase_if(Current->Files,
             [](const ProjectFile &File) { return File.Settings; });
  return Error::success();
}

bool OpenProject::isLarge() {
  constexpr size_t QuickBytes = size_t{256} << 10;
  size_t Bytes = 0;
  for (const ProjectFile &File : Current->Files)
    Bytes += textOf(File).size();
  return Current->Files.size() > 1 && Bytes > QuickBytes;
}

static Verdict verdictOn(const ProjectFile &File, const ProjectFindings &Found,
                         FindingFilter &Filter) {
  Verdict Result{File.Problem, {}};
  if (!File.isReported() || !Result.Problem.empty())
    return Result;
  for (const UnitFacts &Unit : File.Units) {
    std::vector<Shown> All = compileErrorsOf(Unit);
    append_range(All, Filter.take(Unit, Found.at(File.Settings->Checks),
                                  *File.Settings));
    for (Shown &S : All)
      if (S.Kind != Shown::Light)
        Result.Items.push_back(
            {std::move(S.Detail),
             S.Kind == Shown::Mistake || S.Diagnostic.IsWarningAsError});
  }
  return Result;
}

std::vector<Verdict> OpenProject::check(Documents Open) {
  Expected<ProjectFindings> Found = joinGuarded(
      *Current,
      [&](const Project &P, const std::vector<std::string> &Checks) {
        return joinProject(P, Checks, NoCache, *Files, Limits.Jobs);
      },
      Limits);
  if (!Found)
    return std::vector(Open.size(), Verdict{toString(Found.takeError()), {}});

  std::vector<Verdict> Verdicts(Open.size());
  for (auto [D, Result] : zip_equal(Open, Verdicts)) {
    // Two documents may be links to one file.
    FindingFilter Filter(Files->drafts());
    for (const ProjectFile &File : Current->Files)
      if (File.Path == D->Path)
        Result = verdictOn(File, *Found, Filter);
  }
  return Verdicts;
}

} // namespace tensorlife::server
