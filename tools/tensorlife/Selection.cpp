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

using namespace llvm;
using namespace tensorlife;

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
        "no source file was given; run 'tensorlife check FILE...', or name "
        "with -p a compile_commands.json that lists C++ or CUDA files");

  std::vector<Project> Projects;
  if (Chosen) {
    Projects.push_back(
        Project::select(std::move(*Chosen), Asked.Paths, Config));
    return Projects;
  }
  std::map<std::string, std::vector<std::string>> ByDatabase;
  for (const std::string &File : Asked.Paths) {
    if (Error E = verifySource(File))
      Complain(std::move(E));
    else if (auto Path = Database::findAbove(absolutePath(File)))
      ByDatabase[*Path].push_back(File);
    else
      Complain(Path.takeError());
  }
  for (const auto &[Path, Sources] : ByDatabase) {
    if (Expected<Database> Nearest = Database::load(Path))
      Projects.push_back(Project::select(std::move(*Nearest), Sources, Config));
    else
      Complain(Nearest.takeError());
  }
  return Projects;
}
