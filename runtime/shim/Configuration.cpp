//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reads the environment and the command line.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Configuration.h"
#include "runtime/CommandLine.h"
#include "runtime/Settings.h"
#include "runtime/TraceFormat.h"
#include "runtime/shim/SystemCalls.h"
#include "runtime/shim/TextWriter.h"
#include <cerrno>
#include <cstdlib>

using namespace tensorlife;
using namespace tensorlife::shim;

static Configuration Current = {};

static std::string_view variable(const char *Name) {
  const char *Value = getenv(Name);
  return Value ? Value : "";
}

static uint64_t readTraceSize() {
  std::string_view Size = variable(TraceSizeVariable);
  std::optional<uint64_t> Bytes = parseSize(Size);
  if (Bytes && *Bytes >= format::MinTraceBytes)
    return *Bytes;
  if (!Size.empty())
    warn("ignoring ", TraceSizeVariable, "='", Size,
         "'; give a size of 1MiB or more");
  return format::DefaultTraceBytes;
}

static std::string_view readCommandLine() {
  static char Whole[PATH_MAX], Short[PATH_MAX];
  std::string_view Words =
      OpenFile("/proc/self/cmdline").read(0, Whole, sizeof(Whole));
  if (Current.RecordsArguments)
    return Words;
  TextWriter Out(Short, sizeof(Short));
  forEachNamingWord(Words, [&](std::string_view Word) { Out << Word << '\0'; });
  return Out.text();
}

void shim::setTarget(const char *Path) {
  // The program may change its folder before it allocates.
  static char Folder[PATH_MAX];
  TextWriter Target(Current.Target, sizeof(Current.Target));
  if (Path[0] != '/' && getcwd(Folder, sizeof(Folder)))
    Target << Folder << '/';
  Target << Path;
}

bool shim::readConfiguration() {
  const char *Path = getenv(TraceVariable);
  if (!Path || !*Path)
    return false;
  setTarget(Path);
  Current.TraceBytes = readTraceSize();
  Current.Run = parseSize(variable(RunVariable)).value_or(0);
  Current.RecordsArguments = variable(ArgumentsVariable) == "1";
  Current.CommandLine = readCommandLine();
  return true;
}

const Configuration &shim::configuration() { return Current; }

void shim::tellRun(RunNote Kind, std::string_view Path) {
  if (!Current.Run)
    return;
  sockaddr_un Address = addressOfRun(Current.Run);
  iovec Parts[] = {{&Kind, 1}, {const_cast<char *>(Path.data()), Path.size()}};
  msghdr Note = {&Address, sizeof(Address), Parts, 2, nullptr, 0, 0};
  OpenFile Socket(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  while (syscall(SYS_sendmsg, Socket.descriptor(), &Note, MSG_NOSIGNAL) < 0 &&
         errno == EINTR)
    continue;
}
