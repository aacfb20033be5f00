//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Matches the named files with the database's, and finds their settings.
///
//===----------------------------------------------------------------------===//

#include "project/Project.h"
#include "frontend/cxx/CodeWords.h"
#include "frontend/python/models/Library.h"
#include "project/cxx/Cxx.h"
#include "project/python/PythonFiles.h"
#include "support/Paths.h"
#include "support/SourceNames.h"
#include "support/SourceTexts.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace clang::tooling;
using namespace llvm;
using namespace tensorlife;

Error tensorlife::verifySource(StringRef File) {
  sys::fs::file_status Status;
  if (std::error_code EC = sys::fs::status(File, Status))
    return createStringError("cannot read '" + File + "': " + EC.message() +
                             "; check the path");
  if (sys::fs::is_directory(Status))
    return createStringError("'" + File +
                             "' is a folder; name the source files in it");
  return Error::success();
}

static Error walk(StringRef Folder, function_ref<bool(StringRef)> IsWanted,
                  StringRef Language, std::vector<std::string> &Found) {
  std::error_code EC;
  for (sys::fs::directory_iterator Entry(Folder, EC, /*follow_symlinks=*/false);
       !EC && Entry != sys::fs::directory_iterator(); Entry.increment(EC)) {
    const std::string &Path = Entry->path();
    const sys::fs::file_type Type = sys::fs::get_file_type(Path, false);
    if (Type == sys::fs::file_type::directory_file &&
        !SourceTree::isForeignFolder(Path)) {
      if (Error E = walk(Path, IsWanted, Language, Found))
        return E;
    } else if (Type == sys::fs::file_type::regular_file && IsWanted(Path)) {
      Found.push_back(Path);
    }
    if (Found.size() > SourceTree::FileLimit)
      return createStringError("the project holds more than " +
                               Twine(SourceTree::FileLimit) + " " + Language +
                               " files; run the command in a smaller folder");
  }
  if (EC)
    return createStringError("cannot list '" + Folder + "': " + EC.message() +
                             "; make it readable, or name another folder");
  return Error::success();
}

Expected<std::vector<std::string>>
tensorlife::findOwnFiles(StringRef Folder,
                         function_ref<bool(StringRef)> IsWanted,
                         StringRef Language) {
  std::vector<std::string> Found;
  if (Error E = walk(Folder, IsWanted, Language, Found))
    return E;
  sort(Found);
  return Found;
}

bool ProjectFile::hasFailed() const {
  return any_of(Units, [](const UnitFacts &Unit) {
    return Unit.State == UnitFacts::Failed;
  });
}

void ProjectFile::fail(Error Cause) {
  Problem = toString(std::move(Cause));
  UnitFacts &Unit = Units.emplace_back();
  Unit.MainFile = realPath(Path);
  if (sys::fs::is_regular_file(Path))
    if (const std::optional<Digest> Content = Digest::ofFile(Path))
      Unit.Sources.push_back({Unit.MainFile, Path, *Content});
}

static Error configure(ProjectFile &File, Configuration &Config,
                       bool MustExist = true) {
  if (MustExist)
    if (Error E = verifySource(File.Name))
      return E;
  Expected<const FileSettings &> Settings = Config.forFile(File.Path);
  if (!Settings)
    return Settings.takeError();
  File.Settings = &*Settings;
  return Error::success();
}

Project Project::select(Database Commands, ArrayRef<std::string> Named,
                        Configuration &Config,
                        std::vector<std::string> Folders) {
  Project Result{std::move(Commands), {}, std::nullopt, std::move(Folders)};
  std::vector<std::pair<std::string, StringRef>> Listed;
  StringMap<StringRef> ListedByRealPath;
  for (const std::string &Path : Result.Commands.files())
    ListedByRealPath.insert(Listed.emplace_back(realPath(Path), Path));

  StringSet<> Taken;
  auto Add = [&](ProjectFile::RoleType Role, StringRef Name, StringRef Real) {
    if (!Taken.insert(Real).second)
      return;
    ProjectFile &File = Result.Files.emplace_back();
    File.Role = Role;
    File.Name = Name;
    File.Path = ListedByRealPath.lookup(Real);
    File.IsListed = !File.Path.empty();
    if (!File.IsListed)
      File.Path = absolutePath(Name);
    if (Error E = configure(File, Config))
      File.fail(std::move(E));
  };
  for (const std::string &Name : Named)
    Add(ProjectFile::Named, Name, realPath(Name));
  for (const auto &[Real, Path] : Listed)
    Add((Named.empty() || !Result.Folders.empty()) && Result.isAskedFor(Real)
            ? ProjectFile::Implied
            : ProjectFile::Evidence,
        Path, Real);
  return Result;
}

static void addGuessedFile(Project &P, ProjectFile::RoleType Role,
                           StringRef Path, Configuration &Config) {
  ProjectFile &File = P.Files.emplace_back();
  File.Role = Role;
  File.Name = File.Path = Path;
  File.IsListed = File.IsGuessed = true;
  if (Error E = configure(File, Config))
    File.fail(std::move(E));
}

/// Whether \p U or a header of it has a name that its options list.
static bool usesListedName(const SourceTree::Unit &U, Configuration &Config) {
  Expected<const FileSettings &> Settings = Config.forFile(U.Path);
  if (errorToBool(Settings.takeError()))
    return false;
  StringSet<> Listed;
  for (const NameOption &Option : nameOptions())
    for (const StringRef Name : Settings->Words.*Option.Names)
      Listed.insert(Name.substr(Name.rfind(':') + 1));
  auto HasOne = [&](StringRef Path) {
    return anyCodeWord(SourceTexts().textOf(Path),
                       [&](StringRef Word) { return Listed.contains(Word); });
  };
  return !Listed.empty() && (HasOne(U.Path) || any_of(U.Headers, HasOne));
}

Project Project::select(Guess Guessed, std::vector<std::string> Paths,
                        StringSet<> Elsewhere, Configuration &Config) {
  Project Result{Guessed.database(),
                 {},
                 std::move(Guessed),
                 std::move(Paths),
                 std::move(Elsewhere)};
  for (const std::string &Asked : Result.Folders)
    for (const std::string &Path : Result.Guessed->takeUnder(
             Asked, Result.Elsewhere, [&](const SourceTree::Unit &U) {
               return usesListedName(U, Config);
             }))
      addGuessedFile(Result, ProjectFile::Implied, Path, Config);
  return Result;
}

Expected<Project> Project::selectPython(StringRef Root,
                                        std::vector<std::string> Paths,
                                        Configuration &Config,
                                        const Drafts &Unsaved) {
  Project Result{Database(std::make_unique<FixedCompilationDatabase>(
                     Root, ArrayRef<std::string>())),
                 {},
                 std::nullopt,
                 std::move(Paths)};
  Result.IsPython = true;
  std::vector<std::string> Found;
  if (sys::fs::is_directory(Root))
    if (Error E = findPythonFiles(Root).moveInto(Found))
      return E;
  const bool NamesFile = any_of(Result.Folders, isPythonFile);
  if (!NamesFile && none_of(Found, [](StringRef Path) {
        return python::mentionsTorch(SourceTexts().textOf(Path));
      }))
    return Result;
  for (const std::string &Asked : Result.Folders)
    if (!sys::fs::is_directory(Asked) && !binary_search(Found, Asked))
      Found.insert(lower_bound(Found, Asked), Asked);
  for (const std::string &Path : Found) {
    ProjectFile &File = Result.Files.emplace_back();
    File.Role = is_contained(Result.Folders, Path) ? ProjectFile::Named
                : Result.isAskedFor(Path)          ? ProjectFile::Implied
                                                   : ProjectFile::Evidence;
    File.Name = File.Path = Path;
    File.IsListed = true;
    if (Error E = configure(File, Config, !Unsaved.contains(Path)))
      File.fail(std::move(E));
  }
  return Result;
}

bool Project::addRelatedFiles(Configuration &Config) {
  if (!Guessed)
    return false;
  std::vector<const UnitFacts *> Units;
  for (const ProjectFile &File : Files)
    append_range(Units, make_pointer_range(File.Units));
  const std::vector<std::string> Related = Guessed->takeRelatedTo(Units);
  for (const std::string &Path : Related)
    addGuessedFile(
        *this, isAskedFor(Path) ? ProjectFile::Implied : ProjectFile::Evidence,
        Path, Config);
  return !Related.empty();
}

void Project::leaveOut(const StringSet<> &Paths) {
  Elsewhere.insert(Paths.keys().begin(), Paths.keys().end());
  for (ProjectFile &File : Files)
    if (File.Role == ProjectFile::Implied && !Paths.empty() &&
        Paths.contains(realPath(File.Path)))
      File.Role = ProjectFile::Evidence;
}

bool Project::hasWork() const {
  return any_of(Files, [](const ProjectFile &File) {
    return File.Role != ProjectFile::Evidence;
  });
}

bool Project::isAskedFor(StringRef Path) const {
  if (Elsewhere.contains(Path))
    return false;
  return Folders.empty() || any_of(Folders, [&](StringRef Folder) {
           return pathWithin(Folder, Path);
         });
}

bool tensorlife::extractFacts(Project &P, bool IsComplete, const Cache &Store,
                              Disk &Files, const ExtractionOptions &Options) {
  return P.IsPython ? parsePythonFiles(P, Store, Files, Options)
                    : parseCxxFiles(P, IsComplete, Store, Files, Options);
}
