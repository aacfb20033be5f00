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
#include "tools/trace/commands/RunTraces.h"
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fnmatch.h>
#include <iostream>
#include <random>
#include <sys/wait.h>
#include <unistd.h>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;

constexpr std::string_view ShimName = "libtensorlife-rt.so";

static Result<fs::path> findShim(const std::string &Given) {
  std::error_code Ignored;
  fs::path Folder = fs::read_symlink("/proc/self/exe", Ignored).parent_path();
  fs::path Libraries = Folder.parent_path() / "lib";
  std::vector<fs::path> Places = {Libraries / ShimName,
                                  Libraries / "tensorlife" / ShimName,
                                  Folder / ShimName};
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

static void prepend(const char *Variable, std::string_view Entry) {
  std::string List(Entry);
  if (const char *Rest = getenv(Variable); Rest && *Rest)
    List.append(":").append(Rest);
  setenv(Variable, List.c_str(), 1);
}

/// Inside another run, two copies of the shim would each record everything.
static void unloadOtherShims() {
  const char *Old = getenv("LD_PRELOAD");
  std::string Kept;
  for (std::string_view Rest = Old ? Old : ""; !Rest.empty();) {
    std::string_view Entry = Rest.substr(0, Rest.find_first_of(": "));
    Rest.remove_prefix(std::min(Entry.size() + 1, Rest.size()));
    if (fileNameOf(Entry) != ShimName)
      Kept.append(Kept.empty() ? "" : ":").append(Entry);
  }
  setenv("LD_PRELOAD", Kept.c_str(), 1);
}

static void switchShimOn(const fs::path &Shim, const std::string &Target,
                         uint32_t Run, const Request &Asked) {
  unloadOtherShims();
  forEachLoaderEntry(Shim.native(), prepend);
  setenv(TraceVariable, Target.c_str(), 1);
  setenv(RunVariable, std::to_string(Run).c_str(), 1);
  if (Asked.TraceBytes)
    setenv(TraceSizeVariable, std::to_string(*Asked.TraceBytes).c_str(), 1);
  if (Asked.RecordsArguments)
    setenv(ArgumentsVariable, "1", 1);
}

/// The shim warns too, but not before the program's first allocation.
static void warnOfFullDisk(const std::string &Folder, uint64_t Needed) {
  std::error_code Failure;
  fs::space_info Disk = fs::space(Folder, Failure);
  if (!Failure && Disk.capacity && Disk.available < Needed)
    std::cerr << "tensorlife: warning: a trace takes " << formatBytes(Needed)
              << ", and '" << printable(Folder) << "' has "
              << formatBytes(Disk.available)
              << " free; choose another --trace or a smaller --trace-size\n";
}

/// Returns a number that no other run on this machine has.
static Result<uint32_t> openInbox(LocalSocket &Inbox) {
  for (std::random_device Random;;) {
    uint32_t Run = std::max(Random(), 1U);
    int Code = Inbox.bind(addressOfRun(Run));
    if (!Code)
      return Run;
    if (Code != EADDRINUSE)
      return Error{std::string("cannot open a local socket: ") +
                   strerror(Code)};
  }
}

static bool isIgnored(const Request &Asked, const std::string &Program) {
  // Python's ctypes and NVIDIA's driver run these, which cannot load the shim.
  constexpr const char *Harmless[] = {"ldconfig", "ldconfig.real",
                                      "nvidia-modprobe"};
  std::string Name(fileNameOf(Program));
  return anyOf(Harmless, [&](const char *Each) { return Name == Each; }) ||
         anyOf(Asked.IgnoredChildren, [&](const std::string &Pattern) {
           return fnmatch(Pattern.c_str(), Name.c_str(), 0) == 0;
         });
}

static std::string adviceOn(const std::string &Program) {
  return "; if it allocates no tensors or CUDA memory, pass --ignore-child '" +
         printable(fileNameOf(Program)) + "'";
}

/// Runs the program, and adds to \p Gaps the processes that were not observed.
static ChildEnd observe(const Request &Asked, LocalSocket &Inbox,
                        RunTraces &Traces, std::vector<std::string> &Gaps) {
  std::set<std::string> Unobserved;
  auto ReadNotes = [&] {
    while (std::optional<std::string> Note = Inbox.receive()) {
      auto Kind = RunNote((*Note)[0]);
      Note->erase(0, 1);
      if (Kind == RunNote::Trace)
        Traces.claim(*Note);
      else if (Kind == RunNote::Unobserved && !isIgnored(Asked, *Note))
        Unobserved.insert(*Note);
    }
  };
  ChildEnd End = runChild(Asked.Operands,
                          {Inbox.descriptor(), ReadNotes,
                           [&](auto &Name) { return isIgnored(Asked, Name); }});
  // A straggler must not wait for someone to read its notes.
  Inbox.close();

  for (const std::string &Program : Unobserved)
    Gaps.push_back("'" + printable(Program) +
                   "' ran without the shim, which a static, foreign or "
                   "privileged program cannot load" +
                   adviceOn(Program));
  for (const Straggler &Each : End.Stragglers)
    Gaps.push_back("'" + printable(Each.Name) + "' (pid " +
                   std::to_string(Each.Pid) +
                   ") has outlived the program, and is still running" +
                   adviceOn(Each.Name));
  return End;
}

static int run(const Request &Asked) {
  Result<fs::path> Shim = findShim(Asked.ShimPath);
  if (!Shim)
    return fail(Shim.error());
  LocalSocket Inbox;
  Result<uint32_t> Run = openInbox(Inbox);
  if (!Run)
    return fail(Run.error());
  bool IsTemporary = Asked.TracePath.empty();
  RunTraces Traces;
  std::optional<Error> Failure = checkExports(Asked.Exports, {Asked.TracePath});
  if (!Failure)
    Failure = Traces.prepare(Asked.TracePath, *Run);
  if (Failure)
    return fail(*Failure);
  warnOfFullDisk(Traces.folder(),
                 Asked.TraceBytes.value_or(format::DefaultTraceBytes));

  switchShimOn(*Shim, Traces.target(), *Run, Asked);
  std::vector<std::string> Gaps;
  ChildEnd End = observe(Asked, Inbox, Traces, Gaps);
  std::vector<std::string> Files = Traces.collect(Gaps);
  Report Whole(Files, Asked.Options, Asked.Known);
  for (std::string &Gap : Gaps)
    Whole.addGap(std::move(Gap));
  if (End.StartError || (!Files.empty() && !anyOf(Files, startsLikeTrace)))
    Traces.restoreEarlier();
  else
    Traces.dropEarlier();

  int Status;
  if (End.StartError) {
    fail({"cannot run '" + printable(Asked.Operands[0]) +
          "': " + strerror(End.StartError)});
    Status = End.StartError == ENOENT ? 127 : 126; // As in a shell.
  } else {
    std::cerr << '\n';
    Status = writeReports(Asked, Whole, std::cerr);
  }

  std::error_code Ignored;
  if (IsTemporary && ((Files.empty() && End.Stragglers.empty()) ||
                      (Status == 0 && End.Status == 0)))
    fs::remove_all(Traces.target(), Ignored);
  else if (IsTemporary)
    std::cerr
        << "tensorlife: for charts, run: tensorlife report --html report.html "
        << printable(Traces.target()) << '\n';

  if (WIFSIGNALED(End.Status))
    dieBySignal(WTERMSIG(End.Status));
  return WEXITSTATUS(End.Status) ? WEXITSTATUS(End.Status) : Status;
}

int trace::runCommand(int Argc, const char **Argv) {
  return serveRequest(Command::Run, Argc, Argv, run);
}
