//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads a running job's traces again and again.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/Follow.h"
#include "tools/trace/commands/Screen.h"
#include "tools/trace/formats/LiveView.h"
#include <cerrno>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <poll.h>
#include <sstream>
#include <unistd.h>
#include <utility>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// A process that is killed leaves its trace open. Only on its own host can
/// that be told from one that is idle.
static bool mayStillWrite(const Trace &Run) {
  if (Run.Done.Ending != format::State::Open)
    return false;
  char Host[HOST_NAME_MAX + 1] = {};
  gethostname(Host, HOST_NAME_MAX);
  if (Run.host() != printable(Host))
    return true;

  // The number alone may be a zombie's, or another process's by now.
  std::ifstream Mappings("/proc/" + std::to_string(Run.Id.Pid) + "/maps");
  if (!Mappings)
    return errno != ENOENT;
  std::error_code Ignored;
  std::string Name = fs::canonical(Run.Path, Ignored).filename();
  for (std::string Line; getline(Mappings, Line);)
    if (endsWith(Line, '/' + Name))
      return true;
  return false;
}

namespace {

/// The latest state of each trace.
class Job {
public:
  explicit Job(const Request &Asked) : Asked(Asked) {}

  /// Returns whether there may be more to see.
  bool refresh();
  std::string view() const;

private:
  /// Returns whether the file has changed.
  bool refresh(const std::string &File);

  const Request &Asked;
  BinaryCache Binaries;
  /// Null for a file that cannot be read, as when it has only just been made.
  std::map<std::string, std::unique_ptr<Process>> Processes;
};

} // namespace

bool Job::refresh(const std::string &File) {
  auto [Entry, IsNew] = Processes.try_emplace(File);
  std::unique_ptr<Process> &Known = Entry->second;
  if (Known && Known->Run.Done.Ending != format::State::Open)
    return false;
  Result<Trace> Run = readTrace(File);
  if (!Run)
    return std::exchange(Known, nullptr) || IsNew;
  if (Known && Known->Run.Done.EventCount == Run->Done.EventCount &&
      Known->Run.Done.Ending == Run->Done.Ending)
    return false;
  Known = std::make_unique<Process>(std::move(*Run), Binaries, Asked.Options,
                                    Asked.Known);
  return true;
}

bool Job::refresh() {
  std::set<std::string> Files;
  for (const std::string &Path : Asked.Operands)
    for (std::string &File : findTraces(Path))
      Files.insert(std::move(File));
  // A clean run removes its temporary traces.
  if (Files.empty())
    return Processes.empty();

  bool GoesOn = false;
  for (const std::string &File : Files) {
    bool Changed = refresh(File);
    const Process *Now = Processes[File].get();
    GoesOn |= Changed || (Now && mayStillWrite(Now->Run));
  }
  return GoesOn;
}

std::string Job::view() const {
  std::vector<const Process *> Readable;
  for (const auto &Entry : Processes)
    if (Entry.second)
      Readable.push_back(Entry.second.get());
  std::ostringstream Text;
  writeLiveView(Readable, Text);
  return Text.tellp() ? Text.str()
                      : "tensorlife: waiting for the first allocation\n";
}

static volatile sig_atomic_t Interrupted;

std::optional<Error> trace::followTraces(const Request &Asked) {
  // A trace need not exist yet, but no process could make one here.
  for (const std::string &Path : Asked.Operands) {
    std::error_code Ignored;
    if (!fs::is_directory(fs::absolute(Path, Ignored).parent_path(), Ignored))
      return Error{"the folder of '" + printable(Path) + "' does not exist"};
  }

  // A second interrupt ends the process.
  struct sigaction OnInterrupt = {};
  OnInterrupt.sa_handler = [](int) { Interrupted = true; };
  OnInterrupt.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &OnInterrupt, nullptr);

  Job Followed(Asked);
  Screen Display;
  while (!Interrupted) {
    Clock::time_point Start = Clock::now();
    if (!Followed.refresh())
      break;
    if (!Display.show(Followed.view()))
      return Error{std::string("cannot write the report: ") + strerror(errno)};
    // The job needs the processor more, so this takes a fifth of one at most.
    std::chrono::milliseconds Pause = std::max<std::chrono::milliseconds>(
        std::chrono::seconds(1), std::chrono::ceil<std::chrono::milliseconds>(
                                     4 * (Clock::now() - Start)));
    if (!Interrupted)
      poll(nullptr, 0, static_cast<int>(Pause.count()));
  }
  Display.clear();
  return std::nullopt;
}
