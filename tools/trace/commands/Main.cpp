//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A program with only 'run' and 'report', for machines without LLVM.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/commands/Commands.h"
#include <cstdio>
#include <string_view>

int main(int Argc, const char **Argv) {
  std::string_view Command = Argc > 1 ? Argv[1] : "";
  if (Command == "run")
    return tensorlife::trace::runCommand(Argc - 1, Argv + 1);
  if (Command == "report")
    return tensorlife::trace::reportCommand(Argc - 1, Argv + 1);
  if (Command == "--version") {
    puts("tensorlife " TENSORLIFE_VERSION);
    return 0;
  }
  bool Asked = Command == "--help" || Command == "-h";
  fputs("Usage: tensorlife-trace run [FLAG...] -- COMMAND...\n"
        "       tensorlife-trace report [FLAG...] TRACE...\n"
        "Each command has its own --help. 'check' and the other commands need\n"
        "a wheel from scripts/package, or the full tensorlife package.\n",
        Asked ? stdout : stderr);
  return Asked ? 0 : 2;
}
