//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Makes room for a run's traces, and tells them from other runs' afterwards.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/RunTraces.h"
#include "tools/trace/Trace.h"
#include <cerrno>
#include <climits>
#include <cstring>
#include <filesystem>
#include <unistd.h>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;

static bool isEmptyFile(const std::string &Path) {
  std::error_code Ignored;
  return fs::is_regular_file(Path, Ignored) && fs::is_empty(Path, Ignored);
}

std::string RunTraces::folder() const {
  std::error_code Ignored;
  return fs::is_directory(Target, Ignored)
             ? Target
             : fs::path(Target).parent_path().native();
}

std::optional<Error> RunTraces::prepare(const std::string &Given,
                                        uint32_t ThisRun) {
  Run = ThisRun;
  std::error_code Ignored;
  if (Given.empty()) {
    const char *Root = getenv("TMPDIR");
    Target = fs::absolute(Root && *Root ? Root : "/tmp", Ignored) /
             "tensorlife-XXXXXX";
    if (!mkdtemp(Target.data()))
      return Error{"cannot create '" + printable(Target) +
                   "': " + strerror(errno) + "; name a place with --trace"};
    return std::nullopt;
  }

  Target = fs::absolute(Given, Ignored);
  if (access(folder().c_str(), W_OK | X_OK) != 0)
    return Error{"cannot write the trace '" + printable(Given) +
                 "': " + strerror(errno)};
  if (fs::is_directory(Target, Ignored)) {
    for (std::string &File : findTracesOfAllRuns(Target))
      Present.insert(std::move(File));
    return std::nullopt;
  }
  size_t Name =
      fs::hash_value(fs::canonical(folder(), Ignored) / fileNameOf(Target));
  if (Lock.bind(localAddress("tensorlife-trace-", Name)) == EADDRINUSE)
    return Error{"another run is writing the trace '" + printable(Given) +
                 "'; give each run its own file, or both a folder"};
  return setEarlierAside();
}

std::string RunTraces::asideName(size_t Index) const {
  return folder() + "/.tensorlife-" + std::to_string(Run) + '-' +
         std::to_string(Index);
}

std::optional<Error> RunTraces::setEarlierAside() {
  std::vector<std::string> Earlier = findTracesOfAllRuns(Target);
  for (const std::string &File : Earlier)
    if (!startsLikeTrace(File) && !isEmptyFile(File))
      return Error{"'" + printable(File) +
                   "' is not a trace, and is not overwritten"};
  for (const std::string &File : Earlier) {
    if (rename(File.c_str(), asideName(SetAside.size()).c_str()) != 0) {
      Error Failure = {"cannot replace '" + printable(File) +
                       "': " + strerror(errno)};
      restoreEarlier();
      return Failure;
    }
    SetAside.push_back(File);
  }
  return std::nullopt;
}

void RunTraces::claim(const std::string &File) {
  Claimed.insert(File);
  // At once, so that a run which is killed leaves nothing hidden behind.
  if (startsLikeTrace(File))
    dropEarlier();
}

void RunTraces::dropEarlier() {
  for (size_t I = 0; I < SetAside.size(); ++I)
    unlink(asideName(I).c_str());
  SetAside.clear();
}

void RunTraces::restoreEarlier() {
  if (SetAside.empty())
    return;
  for (const std::string &File : Claimed)
    if (isEmptyFile(File))
      unlink(File.c_str());
  for (size_t I = 0; I < SetAside.size(); ++I)
    rename(asideName(I).c_str(), SetAside[I].c_str());
  SetAside.clear();
}

/// Whether the name of a trace says that it comes from another machine.
static bool isRemote(std::string_view File) {
  char Host[HOST_NAME_MAX + 1] = {};
  gethostname(Host, HOST_NAME_MAX);
  return !contains(fileNameOf(File), std::string(Host) + '.');
}

std::vector<std::string>
RunTraces::collect(std::vector<std::string> &Gaps) const {
  std::vector<std::string> Files;
  for (const std::string &File : Claimed) {
    if (runOfTrace(File).value_or(Run) == Run)
      Files.push_back(File);
    else
      Gaps.push_back("another run has replaced the trace '" + printable(File) +
                     "'");
  }
  // A process on another machine cannot name its trace. If it found no room,
  // it leaves an empty file, which may be any run's.
  for (const std::string &File : findTracesOfAllRuns(Target)) {
    if (Present.count(File) ||
        !(runOfTrace(File) == Run || (isEmptyFile(File) && isRemote(File))))
      continue;
    std::error_code Ignored;
    if (!Claimed.count(File) && !anyOf(Claimed, [&](const std::string &Own) {
          return fs::equivalent(Own, File, Ignored);
        }))
      Files.push_back(File);
  }
  return Files;
}
