//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Parts the paths that were asked for by their language.
///
//===----------------------------------------------------------------------===//

#include "project/Selection.h"
#include "project/cxx/Cxx.h"
#include "support/SourceNames.h"
#include "llvm/Support/FileSystem.h"
#include <map>

using namespace llvm;
using namespace tensorlife;

Expected<std::vector<Project>>
tensorlife::selectProjects(Selection Asked, Configuration &Config,
                           function_ref<void(Error)> Complain) {
  if (Asked.FixedFlags && !Asked.BuildPath.empty())
    return createStringError(
        "-p and the flags after '--' exclude each other; add flags to a "
        "compilation database with --extra-arg");

  // No database lists Python files, so those that are named stand beside it.
  std::map<std::string, std::vector<std::string>> PythonByRoot;
  auto AddPython = [&](StringRef Path) {
    const std::string Real = realPath(Path);
    PythonByRoot[Guess::rootOf(Real)].push_back(Real);
  };
  std::vector<std::string> Others;
  for (const std::string &Path : Asked.Paths) {
    if (sys::fs::is_directory(Path)) {
      Others.push_back(Path);
      if (!Asked.FixedFlags && Asked.BuildPath.empty())
        AddPython(Path);
    } else if (!Asked.TakesPython || !isPythonFile(Path)) {
      Others.push_back(Path);
    } else if (Error E = verifySource(Path)) {
      Complain(std::move(E));
    } else {
      AddPython(Path);
    }
  }

  std::vector<Project> Projects;
  if (!Others.empty() || Asked.Paths.empty()) {
    Asked.Paths = Others;
    if (Error E = selectCxxProjects(std::move(Asked), Config, Complain)
                      .moveInto(Projects))
      return E;
  }
  for (auto &[Root, Paths] : PythonByRoot) {
    Expected<Project> Python =
        Project::selectPython(Root, std::move(Paths), Config);
    if (!Python)
      Complain(Python.takeError());
    else if (Python->hasWork())
      Projects.push_back(std::move(*Python));
  }
  return Projects;
}
