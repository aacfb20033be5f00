//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the database of each path.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/Selection.h"

#include "tools/tensorlife/report/Paths.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensorlife;

namespace {

/// What was asked for of one project.
struct Share {
  std::vector<std::string> Files;
  std::vector<std::string> Folders; ///< Real paths.

  void add(const std::string &Path) {
    if (sys::fs::is_directory(Path))
      Folders.push_back(realPath(Path));
    else
      Files.push_back(Path);
  }
};

} // namespace

/// Whether the database at \p Path compiles a file under \p Folder. One that
/// was committed from another machine does not.
static bool describes(StringRef Path, StringRef Folder) {
  const std::optional<Database> Found =
      expectedToOptional(Database::load(Path));
  return Found && any_of(Found->files(), [&](StringRef File) {
           return sys::fs::exists(File) && pathWithin(Folder, realPath(File));
         });
}

/// Looks in the folders from \p Path up to its project's root, and in the build
/// folders that those hold.
static std::optional<std::string> findNearbyDatabase(StringRef Path) {
  const std::string Root = Guess::rootOf(Path);
  for (StringRef Folder = Path; pathWithin(Root, Folder) && !Folder.empty();
       Folder = sys::path::parent_path(Folder)) {
    std::vector<std::string> Places{Folder.str()};
    // A preset's build folder lies one or two levels further down.
    for (size_t Index = 0; Index != Places.size(); ++Index) {
      const std::string Place = Places[Index];
      if (std::string File = Place + "/compile_commands.json";
          sys::fs::exists(File) && describes(File, Path))
        return File;
      if (Index && !is_contained({"build", "out"}, sys::path::filename(Place)))
        continue;
      const size_t First = Places.size();
      std::error_code EC;
      for (sys::fs::directory_iterator Entry(Place, EC), End;
           !EC && Entry != End; Entry.increment(EC))
        if (Entry->type() == sys::fs::file_type::directory_file)
          Places.push_back(Entry->path());
      sort(drop_begin(Places, First));
    }
  }
  return std::nullopt;
}

static Project select(Database Commands, Share Asked, Configuration &Config) {
  return Project::select(std::move(Commands), Asked.Files, Config,
                         std::move(Asked.Folders));
}

Expected<std::vector<Project>>
tensorlife::selectProjects(Selection Asked, Configuration &Config,
                           function_ref<void(Error)> Complain) {
  if (Asked.FixedFlags && !Asked.BuildPath.empty())
    return createStringError(
        "-p and the flags after '--' exclude each other; add flags to a "
        "compilation database with --extra-arg");

  std::optional<Database> Chosen;
  if (Asked.FixedFlags)
    Chosen.emplace(std::move(Asked.FixedFlags));
  else if (!Asked.BuildPath.empty())
    if (Error E = Database::load(Asked.BuildPath).moveInto(Chosen))
      return E;
  if (Asked.Paths.empty() && (!Chosen || Chosen->files().empty()))
    return createStringError(
        "no source file was given; run 'tensorlife check .' or 'tensorlife "
        "check FILE...', or name with -p a compile_commands.json that lists "
        "C++ or CUDA files");

  std::vector<Project> Projects;
  if (Chosen) {
    Share All;
    // Flags alone do not say which of a folder's files they are for.
    for (const std::string &Path : Asked.Paths)
      Chosen->files().empty() ? All.Files.push_back(Path) : All.add(Path);
    Projects.push_back(select(std::move(*Chosen), std::move(All), Config));
    return Projects;
  }

  std::map<std::string, Share> ByDatabase;
  std::map<std::string, std::vector<std::string>> ByRoot;
  for (const std::string &Path : Asked.Paths) {
    std::optional<std::string> Nearest;
    if (!sys::fs::is_directory(Path)) {
      if (Error E = verifySource(Path)) {
        Complain(std::move(E));
        continue;
      }
      Expected<std::string> Above = Database::findAbove(absolutePath(Path));
      if (!Above && !sys::fs::is_regular_file(Path)) {
        Complain(Above.takeError());
        continue;
      }
      Nearest = expectedToOptional(std::move(Above));
    }
    const std::string Real = realPath(Path);
    if (!Nearest)
      Nearest = findNearbyDatabase(Real);
    if (Nearest)
      ByDatabase[*Nearest].add(Path);
    else
      ByRoot[Guess::rootOf(Real)].push_back(Real);
  }
  for (auto &[Path, Paths] : ByDatabase) {
    if (Expected<Database> Nearest = Database::load(Path))
      Projects.push_back(select(std::move(*Nearest), std::move(Paths), Config));
    else
      Complain(Nearest.takeError());
  }
  for (auto &[Root, Paths] : ByRoot) {
    if (Expected<Guess> Guessed = Guess::make(Root, Asked.TorchFolder))
      Projects.push_back(
          Project::select(std::move(*Guessed), std::move(Paths), Config));
    else
      Complain(Guessed.takeError());
  }
  return Projects;
}
