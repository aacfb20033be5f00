//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stands in for this folder in the small command. It finds the C++ files, so
/// that they are not taken to be clean.
///
//===----------------------------------------------------------------------===//

#include "project/cxx/Cxx.h"
#include "support/SourceNames.h"
#include "llvm/Support/FileSystem.h"

using namespace clang::tooling;
using namespace llvm;
using namespace tensorlife;

namespace clang::tooling {
/// Clang's own would bring in its reader of databases, and so its driver.
volatile int JSONAnchorSource = 0;
} // namespace clang::tooling

static Error needsFullPackage(const Twine &What) {
  return createStringError(What +
                           " is for C++, and this program checks only "
                           "Python; install the full tensorlife package");
}

static Database withoutCommands() {
  return Database(
      std::make_unique<FixedCompilationDatabase>(".", ArrayRef<std::string>()));
}

static bool isSourceOrHeader(StringRef Path) {
  return isCxxSource(Path) || isCxxHeader(Path);
}

bool tensorlife::canParseCxx() { return false; }

void tensorlife::initializeCxx() {}

Expected<std::unique_ptr<CompilationDatabase>>
tensorlife::takeCompilerFlags(int &Argc, const char *const *Argv) {
  const auto *Dashes = std::find(Argv, Argv + Argc, StringRef("--"));
  if (Dashes == Argv + Argc)
    return nullptr;
  Argc = Dashes - Argv;
  return std::make_unique<FixedCompilationDatabase>(".",
                                                    ArrayRef<std::string>());
}

Expected<std::vector<Project>>
tensorlife::selectCxxProjects(Selection Asked, Configuration &,
                              function_ref<void(Error)> Complain) {
  if (!Asked.TakesPython)
    return needsFullPackage("this command");
  if (Asked.Paths.empty() && !Asked.BuildPath.empty())
    return needsFullPackage("a compilation database");
  if (Asked.Paths.empty())
    return createStringError("no source file was given; run 'tensorlife check "
                             ".' or 'tensorlife check FILE...'");

  Project Unread{withoutCommands(), {}};
  Unread.LacksParser = true;
  auto Add = [&](ProjectFile::RoleType Role, StringRef Name) {
    ProjectFile &File = Unread.Files.emplace_back();
    File.Role = Role;
    File.Name = Name;
    File.Path = realPath(Name);
  };
  for (const std::string &Path : Asked.Paths) {
    if (!sys::fs::is_directory(Path)) {
      if (Error E = verifySource(Path))
        Complain(std::move(E));
      else
        Add(ProjectFile::Named, Path);
      continue;
    }
    // With either of these, a folder stands for its C++ alone.
    if (Asked.FixedFlags || !Asked.BuildPath.empty())
      return needsFullPackage(Asked.FixedFlags
                                  ? "a folder with flags after '--'"
                                  : "a folder with -p");
    Unread.Folders.push_back(realPath(Path));
    std::vector<std::string> Found;
    if (Error E = findOwnFiles(Unread.Folders.back(), isSourceOrHeader, "C++")
                      .moveInto(Found))
      Complain(std::move(E));
    for (const std::string &File : Found)
      Add(ProjectFile::Implied, File);
  }
  if (Unread.Files.empty() && Unread.Folders.empty())
    return std::vector<Project>();
  return std::vector<Project>{std::move(Unread)};
}

bool tensorlife::parseCxxFiles(Project &, bool, const Cache &, Disk &,
                               const ExtractionOptions &) {
  return false;
}

CompileCommand tensorlife::transferCommand(CompileCommand Command, StringRef) {
  return Command;
}

Error tensorlife::translateDatabase(const Database &, StringRef) {
  return needsFullPackage("this command");
}
