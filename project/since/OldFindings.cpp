//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Checks the old revision itself, since a change can cause a finding on a line
/// that it does not touch. Whatever fails here makes more findings count as
/// new, and never fewer.
///
//===----------------------------------------------------------------------===//

#include "project/since/OldFindings.h"
#include "frontend/cxx/commands/ClangCommand.h"
#include "frontend/cxx/commands/CompileSteps.h"
#include "frontend/cxx/commands/Nvcc.h"
#include "project/cxx/Cxx.h"
#include "project/delivery/Reporter.h"
#include "project/since/OldTree.h"
#include "support/SourceNames.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace clang::tooling;
using namespace llvm;
using namespace tensorlife;

namespace {

/// Compiles a file of the old tree as its present form is compiled.
class OldCommands : public CompilationDatabase {
public:
  OldCommands(Project &P, const OldTree &Tree)
      : Present(P.Commands.source()), Tree(Tree) {
    for (const ProjectFile &File : P.Files)
      PresentFiles.push_back(File.Path);
  }

  std::vector<CompileCommand>
  getCompileCommands(StringRef File) const override {
    const std::string Path = Listed.lookup(File);
    std::vector<CompileCommand> Commands = Present->getCompileCommands(Path);
    if (Commands.empty())
      Commands = borrowCommands(Path);
    for (CompileCommand &Command : Commands) {
      Command.Filename = Path;
      // nvcc may take its include folders from an options file.
      if (any_of(ArrayRef(Command.CommandLine).take_front(2), isNvcc))
        if (auto Translated = expectedToOptional(toClangCommand(Command)))
          Command.CommandLine = std::move(*Translated);
      Tree.redirect(Command);
    }
    return Commands;
  }

  /// Makes \p File stand for its old form, which is yet to be parsed.
  void rewind(ProjectFile &File) {
    const std::string Old = Tree.oldPath(File.Path);
    Listed[Old] = std::exchange(File.Path, Old);
    File.Units.clear();
    File.Problem.clear();
  }

private:
  std::vector<CompileCommand> borrowCommands(StringRef Deleted) const;

  Database::Source Present;
  std::vector<std::string> PresentFiles;
  const OldTree &Tree;
  /// The path that the database knows for each old file.
  StringMap<std::string> Listed;
};

} // namespace

/// Flags that were guessed exist only for the files that do.
std::vector<CompileCommand>
OldCommands::borrowCommands(StringRef Deleted) const {
  auto Distance = [&](StringRef File) {
    return std::pair(sys::path::filename(File) != sys::path::filename(Deleted),
                     File.edit_distance(Deleted));
  };
  const std::string &Nearest =
      *min_element(PresentFiles, [&](StringRef A, StringRef B) {
        return Distance(A) < Distance(B);
      });
  std::vector<CompileCommand> Commands = Present->getCompileCommands(Nearest);
  for (CompileCommand &Command : Commands)
    Command = transferCommand(std::move(Command), Deleted);
  return Commands;
}

static std::vector<std::string> userSourcesOf(ArrayRef<Project> Projects) {
  std::set<std::string> Paths;
  for (const Project &P : Projects)
    for (const ProjectFile &File : P.Files)
      for (const UnitFacts &Unit : File.Units)
        for (const UnitSource &Source : Unit.Sources)
          if (!Source.IsSystem)
            Paths.insert({Source.Path, Source.Name});
  return {Paths.begin(), Paths.end()};
}

/// Whether \p File was parsed with text that \p Made brought.
static bool readsNewText(const ProjectFile &File, const Change &Made) {
  return any_of(File.Units, [&](const UnitFacts &Unit) {
    return any_of(Unit.Sources, [&](const UnitSource &Source) {
      return Made.Replaced.count(Source.Path) ||
             Made.Replaced.count(Source.Name);
    });
  });
}

/// The database no longer lists these, but their code may have moved.
static void addDeletedSources(Project &P, const Change &Made,
                              Configuration &Config) {
  for (const std::string &Path : make_first_range(Made.Replaced)) {
    if (sys::fs::exists(Path) ||
        !(P.IsPython ? isPythonFile(Path) : hasSourceExtension(Path)))
      continue;
    Expected<const FileSettings &> Settings = Config.forFile(Path);
    if (errorToBool(Settings.takeError()))
      continue;
    ProjectFile &File = P.Files.emplace_back();
    File.Name = File.Path = Path;
    File.IsListed = P.Files.front().IsListed;
    File.Settings = &*Settings;
  }
}

/// Returns the files that have to be parsed again, by their new paths.
static StringSet<> undo(Project &P, const Change &Made, const OldTree &Tree,
                        Configuration &Config) {
  const bool HasNamed = P.Files.front().Role == ProjectFile::Named;
  auto Commands = std::make_unique<OldCommands>(P, Tree);
  addDeletedSources(P, Made, Config);
  erase_if(P.Files, [&](const ProjectFile &File) {
    return Made.isNew(realPath(File.Path));
  });

  StringSet<> Rewound;
  for (ProjectFile &File : P.Files) {
    // Imports go by the files' places, so all of those move to the old tree.
    if (!File.Settings ||
        (!P.IsPython && !File.Units.empty() && !readsNewText(File, Made)))
      continue;
    Commands->rewind(File);
    Rewound.insert(File.Path);
    // Code may have moved from here to a file that is reported on.
    File.Role = HasNamed ? ProjectFile::Named : ProjectFile::Implied;
  }
  P.Commands.reset(std::move(Commands));
  return Rewound;
}

static std::vector<Identity> identifyAll(const Project &P,
                                         const ProjectFindings &Found,
                                         FindingFilter &Filter) {
  std::vector<Identity> Result;
  SourceTexts Texts;
  Identifier Identities(Texts);
  for (const ProjectFile &File : P.Files) {
    if (!File.isReported())
      continue;
    // The user's filters are not meant for the old tree's paths.
    FileSettings Settings = *File.Settings;
    Settings.Tidy.HeaderFilterRegex = ".*";
    Settings.Tidy.ExcludeHeaderFilterRegex = "";
    for (const UnitFacts &Unit : File.Units)
      for (const Shown &S :
           Filter.take(Unit, Found.at(File.Settings->Checks), Settings))
        if (S.Kind == Shown::Finding)
          Result.push_back(Identities.identify(S.Detail));
  }
  return Result;
}

static void extractBefore(Project &P, const Change &Made, const OldTree &Tree,
                          const CheckSteps &Steps) {
  const StringSet<> Rewound = undo(P, Made, Tree, Steps.Config);
  Steps.Extract(P);

  for (ProjectFile &File : P.Files) {
    if (!Rewound.contains(File.Path))
      continue;
    // An #include with an absolute path leads out of the old tree.
    if (readsNewText(File, Made)) {
      File.Units.clear();
      File.fail(Error::success());
    }
    if (!File.hasFailed())
      continue;
    if (sys::fs::exists(Tree.presentPath(File.Path)))
      Steps.Warn("'" + File.Name +
                 "' cannot be parsed as it was before the change, so findings "
                 "that depend on it count as new");
    else
      File.Units.clear(); // It may never have been part of the build.
  }
}

Expected<std::vector<Identity>>
tensorlife::findingsBefore(const Change &Made, std::vector<Project> Projects,
                           const CheckSteps &Steps) {
  const std::vector<std::string> Sources = userSourcesOf(Projects);
  // Git could say nothing of any finding.
  if (none_of(Sources, [&](StringRef Path) {
        return Made.isTracked(Path) || Made.isNew(Path);
      }))
    return createStringError("cannot use --since: the repository in '" +
                             Made.Root +
                             "' has none of the checked files; run the "
                             "command in theirs");
  OldTree Tree(Made);
  if (Error E = Tree.create(Sources))
    return E;
  for (Project &P : Projects)
    extractBefore(P, Made, Tree, Steps);

  std::vector<Identity> Known;
  FindingFilter Filter;
  for (Project &P : Projects) {
    Expected<ProjectFindings> Found = Steps.Join(P, Projects);
    if (!Found)
      return Found.takeError();
    append_range(Known, identifyAll(P, *Found, Filter));
  }
  for (Identity &Id : Known)
    Id.Path = Tree.presentPath(Id.Path);
  // With today's flags, an old source finds a moved header in its new folder.
  // Of a file that git does not watch, nothing says that it is unchanged.
  erase_if(Known, [&](const Identity &Id) {
    if (Made.isNew(Id.Path))
      return !Made.isMoved(Id.Path);
    return !Made.isTracked(Id.Path) && !Made.Replaced.count(Id.Path);
  });
  return Known;
}
