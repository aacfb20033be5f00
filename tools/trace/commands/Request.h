//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The command lines of 'run' and 'report', and the part of the work that they
/// share.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMMANDS_REQUEST_H
#define TENSORLIFE_TOOLS_TRACE_COMMANDS_REQUEST_H

#include "tools/trace/commands/Exports.h"
#include "tools/trace/compare/Comparison.h"

namespace tensorlife::trace {

enum class Command { Run, Report };

struct Request {
  /// The program and its arguments, or the traces.
  std::vector<std::string> Operands;
  std::string TracePath, ShimPath;
  std::optional<uint64_t> TraceBytes;
  bool RecordsArguments = false;
  /// Patterns for the programs that may go unobserved.
  std::vector<std::string> IgnoredChildren;
  FindingOptions Options = {FindingOptions().MinBytes, std::nullopt,
                            /*ExcusesLiveStores=*/true};
  Suppressions Known;
  std::vector<Export> Exports;
  bool Compares = false, Follows = false;
  std::optional<Tolerance> Allowed;
  /// Set if the command has only to print this.
  std::string Help;
};

/// Has \p Serve do what the arguments ask, unless that is help or an error.
/// Returns the status.
int serveRequest(Command Which, int Argc, const char **Argv,
                 int (*Serve)(const Request &));

/// The traces that \p Paths stand for, each once. No path may stand for none.
Result<std::vector<std::string>>
gatherTraces(const std::vector<std::string> &Paths);

/// The verdict's status, unless \p Text cannot take what it was given.
int statusAfterWriting(Verdict Reached, std::ostream &Text);

/// Writes the text and the exports, and returns the status.
int writeReports(const Request &Asked, const Report &Whole, std::ostream &Text);

/// Prints the error, and returns the status for it.
int fail(const Error &Failure);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_REQUEST_H
