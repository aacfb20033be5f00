//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The 'tensorlife check' command.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_CHECKCOMMAND_H
#define TENSORLIFE_TOOLS_TENSORLIFE_CHECKCOMMAND_H

#include "tools/tensorlife/Configuration.h"
#include "clang/Tooling/CompilationDatabase.h"
#include <memory>
#include <string>
#include <vector>

namespace tensorlife {

enum class ExitStatus {
  Clean = 0,
  Findings = 1,
  /// Part of the job was not done, whatever the rest of it found.
  Incomplete = 2,
};

/// What the user asked of 'tensorlife check'.
struct CheckRequest {
  std::vector<std::string> Files;
  /// The compilation database's file or folder. May be empty.
  std::string BuildPath;
  /// The compiler's flags after "--". May be null.
  std::unique_ptr<clang::tooling::CompilationDatabase> FixedFlags;
  ConfigurationFlags Config;
  std::string ExportPath;
  bool ApplyFixes = false;
  bool ListChecks = false;
};

/// Prints findings to standard output, and problems to standard error.
ExitStatus runCheckCommand(CheckRequest Request);

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_CHECKCOMMAND_H
