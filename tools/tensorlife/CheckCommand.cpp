//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Takes the projects through extraction, the join and the report.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/CheckCommand.h"
#include "project/Coverage.h"
#include "project/Extraction.h"
#include "project/FactsFile.h"
#include "project/Selection.h"
#include "project/UnknownNames.h"
#include "project/cxx/Cxx.h"
#include "project/delivery/Delivery.h"
#include "project/delivery/Outcome.h"
#include "project/fixes/Recheck.h"
#include "project/join/ProjectJoin.h"
#include "project/since/OldFindings.h"
#include "support/Paths.h"
#include "tools/tensorlife/Timings.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Threading.h"

using namespace llvm;
using namespace tensorlife;

static Error noCheckEnabled() {
  return createStringError(
      "no check is enabled; switch one on in .clang-tidy or pyproject.toml, "
      "or pass --checks='tensor-*'");
}

namespace {

/// One run of the command over all of its files.
class CheckRun {
public:
  explicit CheckRun(CheckRequest Given)
      : Request(std::move(Given)),
        Store(!Request.UsesCache            ? std::string()
              : Request.CacheFolder.empty() ? Cache::defaultFolder()
                                            : Request.CacheFolder),
        Files(Store), Result(Request.Deliver), Output(Request.Deliver, Result) {
  }

  ExitStatus run();

private:
  Error runStep();
  Error listChecks(Configuration &Config) const;
  Expected<std::vector<Project>> selectProjects(Configuration &Config);
  ExtractionOptions limits() const;
  void extract(Project &P, bool IsComplete, Disk &From);
  Error extractToFile(Project &P);
  Expected<ProjectFindings> join(Project &P, ArrayRef<Project> All, Disk &From);
  void exclude(Project &P);
  Error checkAll(std::vector<Project> Projects, Configuration &Config);
  Error gatherFacts(Project &P, Configuration &Config);
  Error explain(Project &P, Configuration &Config);
  Error noteSilencers(const Project &P);
  Error check(Project &P, ArrayRef<Project> All);
  Error checkBefore(const Change &Made, ArrayRef<Project> Checked,
                    Configuration &Config);
  Expected<Reports> checkAfter(const Drafts &Edited, ArrayRef<Project> Checked);
  void conclude(ArrayRef<Project> Checked, Configuration &Config);

  CheckRequest Request;
  Cache Store;
  Disk Files;
  Outcome Result;
  Delivery Output;
  Coverage Covered;
  Timings Clock;
  bool HasStored = false;
  bool HasExcluded = false;
};

} // namespace

ExitStatus CheckRun::run() {
  Result.addProblem(runStep());
  if (!Request.ListChecks)
    Output.writeReport();
  if (Store.isEnabled() && (HasStored || Request.Step == CheckRequest::Join))
    Store.prune(uint64_t(Request.CacheMebibytes) << 20);
  Clock.finish("report");
  if (Request.PrintsTimings)
    Clock.print(errs());
  if (!Result.All.isComplete())
    return ExitStatus::Incomplete;
  return Result.All.Findings.empty() || Request.ExitsZero
             ? ExitStatus::Clean
             : ExitStatus::Findings;
}

Error CheckRun::runStep() {
  Expected<Configuration> Config = Configuration::create(Request.Config);
  if (!Config)
    return Config.takeError();
  if (Request.ListChecks)
    return listChecks(*Config);
  if (!Request.UsesCache && !Request.CacheFolder.empty())
    return createStringError(
        "--cache-dir and --no-cache exclude each other; give only one");
  if (Request.IsStrict && Request.AllowsPartial)
    return createStringError(
        "--strict and --allow-partial exclude each other; give only one");
  if (!Request.CacheMebibytes)
    return createStringError(
        "--cache-size must be at least 1; to do without, pass --no-cache");
  if (Error E = Output.prepare())
    return E;
  if (Request.Step == CheckRequest::Extract)
    if (Error E =
            verifyFactsOutputs(Request.OutputPath, Request.DependencyPath))
      return E;

  Expected<std::vector<Project>> Projects = selectProjects(*Config);
  if (!Projects)
    return Projects.takeError();
  Clock.finish("search");
  if (Request.Step == CheckRequest::Why)
    return Projects->empty() ? Error::success()
                             : explain(Projects->front(), *Config);
  if (Request.Step == CheckRequest::Extract)
    return extractToFile(Projects->front());
  if (Request.Step == CheckRequest::Translate)
    return translateDatabase(Projects->front().Commands, Request.OutputPath);
  return checkAll(std::move(*Projects), *Config);
}

/// Returns the deepest folder that holds all the files that are reported on.
static std::string commonFolder(ArrayRef<Project> Projects) {
  std::string Folder;
  for (const Project &P : Projects)
    for (const ProjectFile &File : P.Files) {
      if (!File.isReported())
        continue;
      const std::string Path = realPath(File.Path);
      if (Folder.empty())
        Folder = sys::path::parent_path(Path);
      while (!Folder.empty() && !pathWithin(Folder, Path))
        Folder = sys::path::parent_path(Folder).str();
    }
  return Folder;
}

/// Adds the real paths of the files that \p P reports on.
static void addSourcesOf(const Project &P, StringSet<> &Paths) {
  for (const ProjectFile &File : P.Files)
    if (File.Role != ProjectFile::Evidence)
      for (const UnitFacts &Unit : File.Units)
        for (const UnitSource &Source : Unit.Sources)
          Paths.insert(Source.Path);
}

void CheckRun::exclude(Project &P) {
  for (ProjectFile &File : P.Files)
    if (File.Role == ProjectFile::Implied &&
        Result.Excluded.contains(realPath(File.Path))) {
      File.Role = ProjectFile::Evidence;
      HasExcluded = true;
    }
}

Error CheckRun::checkAll(std::vector<Project> Projects, Configuration &Config) {
  if (Request.Step == CheckRequest::Check)
    if (Error E = Exclusions::create(Request.Excluded, Request.Files)
                      .moveInto(Result.Excluded))
      return E;
  Result.All.Root = projectRoot(commonFolder(Projects));
  std::optional<Change> Made;
  if (const std::optional<std::string> &Revision = Request.Deliver.Since)
    if (Error E = Change::since(*Revision, Result.All.Root).moveInto(Made))
      return E;

  std::vector<Project> Checked;
  StringSet<> Read;
  for (Project &P : Projects) {
    P.leaveOut(Read);
    exclude(P);
    if (P.LacksParser) {
      Covered.add(P);
      continue;
    }
    if (Error E = gatherFacts(P, Config)) {
      Result.addProblem(std::move(E));
      continue;
    }
    exclude(P); // It may have gained files.
    addSourcesOf(P, Read);
    Checked.push_back(std::move(P));
  }
  if (HasExcluded && !Covered.isPartial() &&
      none_of(Checked, std::mem_fn(&Project::hasWork)))
    return createStringError("--exclude and .gitignore leave no file to check; "
                             "name the files that you want");
  Clock.finish("parse");
  for (Project &P : Checked)
    Result.addProblem(check(P, Checked));
  Clock.finish("analysis");
  if (Made && !Result.All.Findings.empty()) {
    Result.addProblem(checkBefore(*Made, Checked, Config));
    Clock.finish("old revision");
  }
  if (Request.IsVerbose && Result.All.isComplete()) {
    for (const Project &P : Checked)
      Result.addProblem(noteSilencers(P));
    Clock.finish("ranking");
  }
  for (const std::string &Warning : findUnknownNames(Checked))
    Result.addWarning(Warning);
  conclude(Checked, Config);
  return Error::success();
}

void CheckRun::conclude(ArrayRef<Project> Checked, Configuration &Config) {
  const GapPolicy Policy = Request.IsStrict        ? GapPolicy::Always
                           : Request.AllowsPartial ? GapPolicy::Never
                                                   : GapPolicy::WithoutFindings;
  Result.addProblem(Covered.verify(Policy, /*HasFindings=*/Output.select()));
  const std::vector<std::string> Summary = Covered.summary();
  Result.All.IsPartial = Covered.isPartial();
  if (Result.All.IsPartial)
    Result.All.Problems.push_back(
        {/*IsError=*/false, llvm::join(Summary, "; "), {}, {}});
  Output.deliver();

  if (Request.Deliver.fixes()) {
    Territory Own;
    for (const Project &P : Checked)
      Own.add(P);
    Output.fix(
        Own, [&](const Drafts &Edited) { return checkAfter(Edited, Checked); },
        Config);
  }
  if (Request.Files.empty() || Request.Step == CheckRequest::Join ||
      any_of(Request.Files,
             [](StringRef Path) { return sys::fs::is_directory(Path); }))
    Result.printSummary(/*CountsFixes=*/!Request.Deliver.fixes());
  for (const std::string &Line : Summary)
    Result.addNote(Line);
}

Error CheckRun::listChecks(Configuration &Config) const {
  // Without a file, any name in the current folder finds its configuration.
  Expected<const FileSettings &> Settings = Config.forFile(
      absolutePath(Request.Files.empty() ? "any" : Request.Files.front()));
  if (!Settings)
    return Settings.takeError();
  if (Settings->Checks.empty())
    return noCheckEnabled();
  outs() << "Enabled checks:\n";
  for (const StringRef Name : Settings->Checks)
    outs() << "    " << Name << '\n';
  return Error::success();
}

Expected<std::vector<Project>> CheckRun::selectProjects(Configuration &Config) {
  if (!Request.parsesAndJoins() && Request.BuildPath.empty())
    return createStringError(
        "no compilation database was given; name its folder with -p");
  Selection Asked{Request.Files, Request.BuildPath,
                  std::move(Request.FixedFlags), Request.TorchFolder,
                  /*TakesPython=*/Request.parsesAndJoins()};
  if (Request.Step == CheckRequest::Join)
    Asked.Paths = {};
  return tensorlife::selectProjects(std::move(Asked), Config, [&](Error E) {
    Result.addProblem(std::move(E));
  });
}

ExtractionOptions CheckRun::limits() const {
  ExtractionOptions Options;
  Options.Jobs = Request.Jobs ? Request.Jobs
                              : hardware_concurrency().compute_thread_count();
  Options.Timeout = std::chrono::seconds(Request.TimeoutSeconds);
  return Options;
}

void CheckRun::extract(Project &P, bool IsComplete, Disk &From) {
  ExtractionOptions Options = limits();
  Options.IsVerbose = Request.IsVerbose;
  Options.IsTrial = Request.Deliver.PrintsPatch && !From.drafts().empty();
  if (Store.isEnabled())
    if (Error E = Store.prepareForWriting()) {
      Options.MayStore = false;
      Result.addWarning("cannot write to the cache " + toString(std::move(E)) +
                        "; runs are slower until --cache-dir names a "
                        "writable folder");
    }
  HasStored |=
      extractFacts(P, IsComplete, Store, From, Options) && Options.MayStore;
}

Error CheckRun::extractToFile(Project &P) {
  erase_if(P.Files, [](const ProjectFile &File) {
    return File.Role == ProjectFile::Evidence;
  });
  if (!Request.Shard.empty()) {
    const auto [Own, All] = StringRef(Request.Shard).split('/');
    unsigned Shard = 0, Shards = 0, Index = 0;
    if (!to_integer(Own, Shard, 10) || !to_integer(All, Shards, 10) ||
        Shard < 1 || Shard > Shards)
      return createStringError("invalid --shard '" + Request.Shard +
                               "'; write K/N, with K from 1 to N");
    std::vector<ProjectFile> Taken;
    for (ProjectFile &File : P.Files)
      if (Index++ % Shards == Shard - 1)
        Taken.push_back(std::move(File));
    P.Files = std::move(Taken);
  }
  // The join reports on what is listed, and would never mention these.
  for (const ProjectFile &File : P.Files)
    if (!File.IsListed)
      return createStringError("the compilation database does not list '" +
                               File.Name + "'; name a file that it does");

  extract(P, /*IsComplete=*/false, Files);
  if (Error E = writeFactsFile(Request.OutputPath, P))
    return E;
  if (Request.DependencyPath.empty())
    return Error::success();
  return writeDependencies(Request.DependencyPath, Request.OutputPath, P);
}

Expected<ProjectFindings> CheckRun::join(Project &P, ArrayRef<Project> All,
                                         Disk &From) {
  const SaveAndRestore Lent(P.Neighbours, neighboursOf(P, All));
  return joinGuarded(
      P,
      [&](const Project &Joined, const std::vector<std::string> &Checks) {
        return joinProject(Joined, Checks, Store, From, Request.Jobs);
      },
      limits());
}

Error CheckRun::gatherFacts(Project &P, Configuration &Config) {
  auto IsSwitchedOff = [](const ProjectFile &File) {
    return File.Settings && File.Settings->Checks.empty();
  };
  if ((!P.Files.empty() && all_of(P.Files, IsSwitchedOff)) ||
      any_of(P.Files, [&](const ProjectFile &File) {
        return File.Role == ProjectFile::Named && IsSwitchedOff(File);
      }))
    Result.addProblem(noCheckEnabled());

  const bool HasWork = any_of(
      P.Files, [](const ProjectFile &File) { return File.isReported(); });
  if (HasWork && Request.parsesAndJoins())
    do
      extract(P, /*IsComplete=*/true, Files);
    while (P.addRelatedFiles(Config));
  else if (HasWork)
    return readFactsFiles(Request.Files, P, Files);
  return Error::success();
}

Error CheckRun::explain(Project &P, Configuration &Config) {
  if (P.LacksParser)
    return createStringError(
        "'" + Request.Asked.File +
        "' is no Python file; "
        "install the full tensorlife package to check C++");
  if (Error E = gatherFacts(P, Config))
    return E;
  const FindingsByFile None;
  for (const ProjectFile &File : P.Files)
    if (File.hasFailed())
      Result.addFile(File, File.isReported() ? &None : nullptr);
  if (Result.All.Failed)
    return createStringError("nothing is known of '" + Request.Asked.File +
                             "', because it could not be parsed");
  return answer(Request.Asked, P, Files, limits().Jobs, outs());
}

Error CheckRun::noteSilencers(const Project &P) {
  std::vector<std::string> Sentences;
  if (Error E = describeSilencers(P, Files, limits().Jobs).moveInto(Sentences))
    return E;
  for (const std::string &Sentence : Sentences)
    Result.addNote(Sentence);
  return Error::success();
}

Error CheckRun::check(Project &P, ArrayRef<Project> All) {
  Expected<ProjectFindings> Found = join(P, All, Files);
  if (!Found)
    return Found.takeError();
  Covered.add(P);
  for (FindingsByFile &ByFile : make_second_range(*Found))
    for (auto &InFile : ByFile)
      Covered.absorbGaps(P, InFile.second);
  for (const ProjectFile &File : P.Files)
    Result.addFile(File, File.isReported() ? &Found->at(File.Settings->Checks)
                                           : nullptr);
  return Error::success();
}

static std::vector<Project> withWork(ArrayRef<Project> Projects) {
  std::vector<Project> Busy;
  copy_if(Projects, std::back_inserter(Busy), std::mem_fn(&Project::hasWork));
  return Busy;
}

Error CheckRun::checkBefore(const Change &Made, ArrayRef<Project> Checked,
                            Configuration &Config) {
  Expected<std::vector<Identity>> Known = findingsBefore(
      Made, withWork(Checked),
      {Config, [&](Project &Old) { extract(Old, /*IsComplete=*/false, Files); },
       [&](Project &Old, ArrayRef<Project> All) {
         return join(Old, All, Files);
       },
       [&](const Twine &Message) { Result.addWarning(Message); }});
  if (!Known)
    return Known.takeError();
  Output.addOldFindings(*Known);
  return Error::success();
}

Expected<Reports> CheckRun::checkAfter(const Drafts &Edited,
                                       ArrayRef<Project> Checked) {
  Disk After(Store, Edited);
  return recheck(
      withWork(Checked), Edited,
      [&](Project &P) { extract(P, /*IsComplete=*/false, After); },
      [&](Project &P, ArrayRef<Project> All) { return join(P, All, After); });
}

ExitStatus tensorlife::runCheckCommand(CheckRequest Request) {
  return CheckRun(std::move(Request)).run();
}
