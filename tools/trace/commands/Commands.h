//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The 'tensorlife run' and 'tensorlife report' commands.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMMANDS_COMMANDS_H
#define TENSORLIFE_TOOLS_TRACE_COMMANDS_COMMANDS_H

namespace tensorlife::trace {

/// Each takes the command line from the command's own name on, and returns the
/// exit status. If a signal ends the program, run raises it again.
int runCommand(int Argc, const char **Argv);
int reportCommand(int Argc, const char **Argv);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMMANDS_COMMANDS_H
