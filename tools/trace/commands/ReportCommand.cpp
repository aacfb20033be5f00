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
namespace fs = std::filesystem;

int trace::reportCommand(int Argc, const char **Argv) {
  Result<Request> Asked = parseRequest(Command::Report, Argc, Argv);
  if (!Asked)
    return fail(Asked.error());
  if (!Asked->Help.empty()) {
    std::cout << Asked->Help;
    return 0;
  }

  std::vector<std::string> Files;
  std::set<fs::path> Seen;
  for (const std::string &Path : Asked->Operands) {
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
  return writeReports(*Asked, Files, std::cout);
}
