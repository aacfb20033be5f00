//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The 'tensorlife report' command.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/Commands.h"
#include "tools/trace/commands/Request.h"
#include <filesystem>
#include <iostream>

using namespace tensorlife;
using namespace tensorlife::trace;
namespace fs = std::filesystem;

static int report(const Request &Asked) {
  std::vector<std::string> Files;
  std::set<fs::path> Seen;
  for (const std::string &Path : Asked.Operands) {
    std::error_code Ignored;
    std::vector<std::string> Found = findTraces(Path);
    if (Found.empty())
      return fail({fs::is_directory(Path, Ignored)
                       ? "the folder '" + printable(Path) + "' holds no trace"
                       : "the trace '" + printable(Path) + "' does not exist"});
    for (const std::string &File : Found)
      if (Seen.insert(fs::weakly_canonical(File, Ignored)).second)
        Files.push_back(File);
  }
  if (std::optional<Error> Failure = checkExports(Asked.Exports, Files))
    return fail(*Failure);
  return writeReports(Asked, Report(Files, Asked.Options, Asked.Known),
                      std::cout);
}

int trace::reportCommand(int Argc, const char **Argv) {
  return serveRequest(Command::Report, Argc, Argv, report);
}
