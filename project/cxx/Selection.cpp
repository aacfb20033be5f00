//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Gives each source to a database, or else to a project without one.
///
//===----------------------------------------------------------------------===//

#include "project/CopiedDatabase.h"
#include "project/NearbyDatabases.h"
#include "project/cxx/Cxx.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FileSystem.h"
#include <map>

using namespace clang::tooling;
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

class Chooser {
public:
  Chooser(Configuration &Config, function_ref<void(Error)> Complain)
      : Config(Config), Complain(Complain) {}

  /// Takes \p Paths from \p Commands.
  void addAll(Database Commands, ArrayRef<std::string> Paths);
  /// Finds the databases of \p Path.
  void add(const std::string &Path);
  std::vector<Project> finish(StringRef TorchFolder);

private:
  void addProject(Database Commands, Share Asked);
  void addWithoutDatabase(const std::string &Path);
  Error guess(StringRef Root, std::vector<std::string> Paths, StringRef Torch);

  Configuration &Config;
  function_ref<void(Error)> Complain;
  MapVector<std::string, Share, StringMap<unsigned>> ByDatabase;
  std::map<std::string, std::vector<std::string>> ByRoot;
  std::vector<Project> Projects;
  /// The real paths of the files that are checked from a database.
  StringSet<> Described;
};

} // namespace

void Chooser::addProject(Database Commands, Share Asked) {
  Projects.push_back(Project::select(std::move(Commands), Asked.Files, Config,
                                     std::move(Asked.Folders)));
  for (const ProjectFile &File : Projects.back().Files)
    if (File.Role != ProjectFile::Evidence)
      Described.insert(realPath(File.Path));
}

void Chooser::addWithoutDatabase(const std::string &Path) {
  const std::string Real = realPath(Path);
  ByRoot[Guess::rootOf(Real)].push_back(Real);
}

void Chooser::addAll(Database Commands, ArrayRef<std::string> Paths) {
  Share All;
  // Flags alone do not say which of a folder's files they are for.
  for (const std::string &Path : Paths)
    Commands.files().empty() ? All.Files.push_back(Path) : All.add(Path);
  for (const std::string &Folder : All.Folders)
    addWithoutDatabase(Folder);
  addProject(std::move(Commands), std::move(All));
}

static bool isCopied(StringRef Path) {
  const std::optional<Database> Found =
      expectedToOptional(Database::load(Path));
  return Found && errorToBool(verifyNotCopied(*Found));
}

void Chooser::add(const std::string &Path) {
  if (sys::fs::is_directory(Path)) {
    for (const std::string &Found : findDatabasesFor(realPath(Path)))
      ByDatabase[Found].add(Path);
    // It may hold sources that none of them lists.
    return addWithoutDatabase(Path);
  }

  if (Error E = verifySource(Path))
    return Complain(std::move(E));
  Expected<std::string> Above = Database::findAbove(absolutePath(Path));
  if (!Above && !sys::fs::is_regular_file(Path))
    return Complain(Above.takeError());
  std::optional<std::string> Nearest = expectedToOptional(std::move(Above));
  if (!Nearest ||
      (!ByDatabase.count(*Nearest) &&
       (isCopied(*Nearest) || servesAnotherCheckout(*Nearest, realPath(Path)))))
    Nearest = findNearbyDatabase(realPath(Path));
  if (Nearest)
    ByDatabase[*Nearest].add(Path);
  else
    addWithoutDatabase(Path);
}

/// The libtorch that one of \p Projects is built with, or nothing.
static std::string libtorchOf(ArrayRef<Project> Projects) {
  for (const Project &P : Projects)
    for (const std::string &File : P.Commands.files())
      for (const Database::Command &Command :
           P.Commands.source()->getCompileCommands(File))
        for (StringRef Word : Command.CommandLine)
          if (Word.consume_back("/include/torch/csrc/api/include"))
            if (const StringRef Folder = Word.substr(Word.find('/'));
                sys::fs::exists(Folder + "/include/ATen"))
              return Folder.str();
  return {};
}

Error Chooser::guess(StringRef Root, std::vector<std::string> Paths,
                     StringRef Torch) {
  Expected<Guess> Guessed = Guess::make(Root, Torch);
  if (!Guessed)
    return Guessed.takeError();
  Project Rest =
      Project::select(std::move(*Guessed), std::move(Paths), Described, Config);
  if (Rest.hasWork())
    if (Error E = Rest.Guessed->verifyLibraries())
      return E;
  Projects.push_back(std::move(Rest));
  return Error::success();
}

std::vector<Project> Chooser::finish(StringRef TorchFolder) {
  for (auto &[Path, Paths] : ByDatabase) {
    if (Expected<Database> Nearest = Database::load(Path))
      addProject(std::move(*Nearest), std::move(Paths));
    else
      Complain(Nearest.takeError());
  }
  const std::string Torch = TorchFolder.empty() && !ByRoot.empty()
                                ? libtorchOf(Projects)
                                : TorchFolder.str();
  for (auto &[Root, Paths] : ByRoot)
    if (Error E = guess(Root, std::move(Paths), Torch))
      Complain(std::move(E));
  return std::move(Projects);
}

Expected<std::unique_ptr<CompilationDatabase>>
tensorlife::takeCompilerFlags(int &Argc, const char *const *Argv) {
  std::string Cause;
  std::unique_ptr<CompilationDatabase> Flags =
      FixedCompilationDatabase::loadFromCommandLine(Argc, Argv, Cause);
  if (!Flags && !Cause.empty())
    return createStringError(
        "cannot use the flags after '--': " + StringRef(Cause).trim() +
        "; give the flags that compile one file");
  return Flags;
}

Expected<std::vector<Project>>
tensorlife::selectCxxProjects(Selection Asked, Configuration &Config,
                              function_ref<void(Error)> Complain) {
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

  Chooser Found(Config, Complain);
  if (Chosen) {
    if (Error E = verifyNotCopied(*Chosen))
      return E;
    Found.addAll(std::move(*Chosen), Asked.Paths);
  } else {
    for (const std::string &Path : Asked.Paths)
      Found.add(Path);
  }
  return Found.finish(Asked.TorchFolder);
}
