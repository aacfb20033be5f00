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
#include "tools/trace/commands/Compare.h"
#include "tools/trace/commands/Follow.h"
#include <iostream>

using namespace tensorlife;
using namespace tensorlife::trace;

static int report(const Request &Asked) {
  if (Asked.Compares)
    return compareRuns(Asked);
  if (Asked.Follows) {
    // A mistake in an output's name must not wait for the end of the job.
    std::optional<Error> Failure = checkExports(Asked.Exports, Asked.Operands);
    if (!Failure)
      Failure = followTraces(Asked);
    if (Failure)
      return fail(*Failure);
  }
  Result<std::vector<std::string>> Files = gatherTraces(Asked.Operands);
  if (!Files)
    return fail(Files.error());
  if (std::optional<Error> Failure = checkExports(Asked.Exports, *Files))
    return fail(*Failure);
  return writeReports(Asked, Report(*Files, Asked.Options, Asked.Known),
                      std::cout);
}

int trace::reportCommand(int Argc, const char **Argv) {
  return serveRequest(Command::Report, Argc, Argv, report);
}
