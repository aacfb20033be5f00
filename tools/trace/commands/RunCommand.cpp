//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The 'tensorlife run' command.
///
//===----------------------------------------------------------------------===//

#include "runtime/Settings.h"
#include "tools/trace/commands/Child.h"
#include "tools/trace/commands/Commands.h"
#include "tools/trace/commands/Request.h"
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <sys/wait.h>
#include <unistd.h>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;

static Result<fs::path> findShim(const std::string &Given) {
  constexpr char Name[] = "libtensorlife-rt.so";
  std::error_code Ignored;
  fs::path Folder = fs::read_symlink("/proc/self/exe", Ignored).parent_path();
  fs::path Libraries = Folder.parent_path() / "lib";
  std::vector<fs::path> Places = {
      Libraries / Name, Libraries / "tensorlife" / Name, Folder / Name};
  if (!Given.empty())
    Places = {fs::absolute(Given, Ignored)};
  for (const fs::path &Place : Places) {
    if (!fs::is_regular_file(Place, Ignored))
      continue;
    if (contains(Place.native(), ":"))
      return Error{"the shim '" + printable(Place.native()) +
                   "' cannot be preloaded, since its path has a colon"};
    return Place;
  }
  return Error{"the shim '" + printable(Places.front().native()) +
               "' is missing; name it with --shim"};
}

static void prepend(const char *Variable, const std::string &Entry) {
  const char *Rest = getenv(Variable);
  setenv(Variable, (Rest && *Rest ? Entry + ':' + Rest : Entry).c_str(), 1);
}

static void switchShimOn(const fs::path &Shim, const std::string &Target,
                         std::optional<uint64_t> TraceBytes) {
  // LD_PRELOAD splits at spaces, and the search path does not.
  bool HasSpace = contains(Shim.native(), " ");
  if (HasSpace)
    prepend("LD_LIBRARY_PATH", Shim.parent_path());
  prepend("LD_PRELOAD", HasSpace ? Shim.filename() : Shim);
  // AddressSanitizer would refuse to start behind another library.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  setenv(TraceVariable, Target.c_str(), 1);
  if (TraceBytes)
    setenv(TraceSizeVariable, std::to_string(*TraceBytes).c_str(), 1);
}

static Result<std::string> makeTemporaryFolder() {
  const char *Root = getenv("TMPDIR");
  std::error_code Ignored;
  std::string Path = fs::absolute(Root && *Root ? Root : "/tmp", Ignored) /
                     "tensorlife-XXXXXX";
  if (!mkdtemp(Path.data()))
    return Error{"cannot create '" + printable(Path) + "': " + strerror(errno) +
                 "; name a place with --trace"};
  return Path;
}

static fs::path folderOf(const std::string &Target) {
  std::error_code Ignored;
  return fs::is_directory(Target, Ignored) ? fs::path(Target)
                                           : fs::path(Target).parent_path();
}

/// A file is replaced, with the other traces of its run. A folder is added to.
static Result<std::string> prepareTarget(const std::string &Given) {
  std::error_code Failure;
  std::string Target = fs::absolute(Given, Failure);
  if (access(folderOf(Target).c_str(), W_OK | X_OK) != 0)
    return Error{"cannot write the trace '" + printable(Given) +
                 "': " + strerror(errno)};
  if (fs::is_directory(Target, Failure))
    return Target;

  std::vector<std::string> Old = findTraces(Target);
  for (const std::string &File : Old)
    if (!startsLikeTrace(File) &&
        !(fs::is_regular_file(File, Failure) && fs::is_empty(File, Failure)))
      return Error{"'" + printable(File) +
                   "' is not a trace, and is not overwritten"};
  for (const std::string &File : Old)
    if (!fs::remove(File, Failure))
      return Error{"cannot replace '" + printable(File) +
                   "': " + Failure.message()};
  return Target;
}

/// The shim warns too, but not before the program's first allocation.
static void warnOfFullDisk(const std::string &Target, uint64_t Needed) {
  std::error_code Failure;
  fs::space_info Disk = fs::space(folderOf(Target), Failure);
  if (!Failure && Disk.capacity && Disk.available < Needed)
    std::cerr << "tensorlife: warning: a trace takes " << formatBytes(Needed)
              << ", and '" << printable(folderOf(Target).native()) << "' has "
              << formatBytes(Disk.available)
              << " free; choose another --trace or a smaller --trace-size\n";
}

static int run(const Request &Asked) {
  Result<fs::path> Shim = findShim(Asked.ShimPath);
  if (!Shim)
    return fail(Shim.error());
  bool IsTemporary = Asked.TracePath.empty();
  Result<std::string> Target =
      IsTemporary ? makeTemporaryFolder() : prepareTarget(Asked.TracePath);
  if (!Target)
    return fail(Target.error());
  warnOfFullDisk(*Target, Asked.TraceBytes.value_or(format::DefaultTraceBytes));

  std::vector<std::string> Earlier = findTraces(*Target), Files;
  switchShimOn(*Shim, *Target, Asked.TraceBytes);
  ChildEnd End = runChild(Asked.Operands);
  for (std::string &File : findTraces(*Target))
    if (!anyOf(Earlier, [&](const std::string &Old) { return Old == File; }))
      Files.push_back(std::move(File));

  int Status;
  if (End.StartError) {
    fail({"cannot run '" + printable(Asked.Operands[0]) +
          "': " + strerror(End.StartError)});
    Status = End.StartError == ENOENT ? 127 : 126; // As in a shell.
  } else {
    std::cerr << '\n';
    Status = writeReports(Asked, Files, std::cerr);
  }

  std::error_code Ignored;
  if (IsTemporary && (Files.empty() || (Status == 0 && End.Status == 0)))
    fs::remove_all(*Target, Ignored);
  else if (IsTemporary)
    std::cerr
        << "tensorlife: for charts, run: tensorlife report --html report.html "
        << printable(*Target) << '\n';

  if (WIFSIGNALED(End.Status))
    dieBySignal(WTERMSIG(End.Status));
  return WEXITSTATUS(End.Status) ? WEXITSTATUS(End.Status) : Status;
}

int trace::runCommand(int Argc, const char **Argv) {
  return serveRequest(Command::Run, Argc, Argv, run);
}
