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
#include "tools/tensorlife/Extraction.h"
#include "tools/tensorlife/FactsFile.h"
#include "tools/tensorlife/Outcome.h"
#include "tools/tensorlife/ProjectJoin.h"
#include "tools/tensorlife/Selection.h"
#include "tools/tensorlife/Translation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"

using namespace llvm;
using namespace tensorlife;

static Error noCheckEnabled() {
  return createStringError("no check is enabled; switch one on in "
                           ".clang-tidy, or pass --checks='tensor-*'");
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
        Files(Store) {}

  ExitStatus run();

private:
  Error runStep();
  Error listChecks(Configuration &Config) const;
  Expected<std::vector<Project>> selectProjects(Configuration &Config);
  void extract(Project &P, bool IsComplete);
  Error extractToFile(Project &P);
  Error check(Project &P);

  CheckRequest Request;
  Cache Store;
  Disk Files;
  Outcome Result;
  bool HasStored = false;
};

} // namespace

ExitStatus CheckRun::run() {
  Result.addProblem(runStep());
  if (Store.isEnabled() && (HasStored || Request.Step == CheckRequest::Join))
    Store.prune(uint64_t(Request.CacheMebibytes) << 20);
  if (Result.hasProblems())
    return ExitStatus::Incomplete;
  return Result.findings() ? ExitStatus::Findings : ExitStatus::Clean;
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
  if (!Request.CacheMebibytes)
    return createStringError(
        "--cache-size must be at least 1; to do without, pass --no-cache");

  Expected<std::vector<Project>> Projects = selectProjects(*Config);
  if (!Projects)
    return Projects.takeError();
  if (Request.Step == CheckRequest::Extract)
    return extractToFile(Projects->front());
  if (Request.Step == CheckRequest::Translate)
    return translateDatabase(Projects->front().Commands, Request.OutputPath);

  for (Project &P : *Projects)
    if (Error E = check(P))
      return E;
  if (!Request.ExportPath.empty())
    Result.exportFixes(Request.ExportPath);
  if (Request.ApplyFixes)
    Result.applyFixes();
  if (Request.Files.empty() || Request.Step == CheckRequest::Join)
    Result.printSummary();
  return Error::success();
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
  if (Request.Step != CheckRequest::Check && Request.BuildPath.empty())
    return createStringError(
        "no compilation database was given; name its folder with -p");
  Selection Asked{
      Request.Files, Request.BuildPath, std::move(Request.FixedFlags), {}};
  if (Request.Step == CheckRequest::Join)
    Asked.Paths = {};
  return tensorlife::selectProjects(std::move(Asked), Config, [&](Error E) {
    Result.addProblem(std::move(E));
  });
}

void CheckRun::extract(Project &P, bool IsComplete) {
  ExtractionOptions Options;
  Options.Jobs = Request.Jobs ? Request.Jobs
                              : hardware_concurrency().compute_thread_count();
  Options.Timeout = std::chrono::seconds(Request.TimeoutSeconds);
  Options.IsVerbose = Request.IsVerbose;
  if (Store.isEnabled())
    if (Error E = Store.prepareForWriting()) {
      Options.MayStore = false;
      Result.addWarning("cannot write to the cache " + toString(std::move(E)) +
                        "; runs are slower until --cache-dir names a "
                        "writable folder");
    }
  HasStored |=
      extractFacts(P, IsComplete, Store, Files, Options) && Options.MayStore;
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

  extract(P, /*IsComplete=*/false);
  if (Error E = writeFactsFile(Request.OutputPath, P))
    return E;
  if (Request.DependencyPath.empty())
    return Error::success();
  return writeDependencies(Request.DependencyPath, Request.OutputPath, P);
}

Error CheckRun::check(Project &P) {
  auto IsSwitchedOff = [](const ProjectFile &File) {
    return File.Settings && File.Settings->Checks.empty();
  };
  if (all_of(P.Files, IsSwitchedOff) ||
      any_of(P.Files, [&](const ProjectFile &File) {
        return File.Role == ProjectFile::Named && IsSwitchedOff(File);
      }))
    Result.addProblem(noCheckEnabled());

  const bool HasWork = any_of(
      P.Files, [](const ProjectFile &File) { return File.isReported(); });
  if (HasWork && Request.Step == CheckRequest::Check)
    extract(P, /*IsComplete=*/true);
  else if (HasWork)
    if (Error E = readFactsFiles(Request.Files, P, Files))
      return E;

  // Which check reports a cause depends on which are enabled.
  std::map<std::vector<std::string>, FindingsByFile> ByChecks;
  for (const ProjectFile &File : P.Files) {
    if (!File.isReported() || ByChecks.count(File.Settings->Checks))
      continue;
    Expected<Reports> Found =
        joinProject(P, File.Settings->Checks, Store, Files);
    if (!Found)
      return Found.takeError();
    FindingsByFile &Sorted = ByChecks[File.Settings->Checks];
    for (Report &R : *Found)
      Sorted[R.Message.At.Path].push_back(std::move(R));
  }
  for (const ProjectFile &File : P.Files)
    Result.addFile(File, File.isReported() ? &ByChecks[File.Settings->Checks]
                                           : nullptr);
  return Error::success();
}

ExitStatus tensorlife::runCheckCommand(CheckRequest Request) {
  return CheckRun(std::move(Request)).run();
}
