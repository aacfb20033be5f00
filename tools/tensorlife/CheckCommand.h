//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The command 'tensorlife check', and those that do one step of it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_CHECKCOMMAND_H
#define TENSORLIFE_TOOLS_TENSORLIFE_CHECKCOMMAND_H

#include "project/Configuration.h"
#include "project/Inquiry.h"
#include "project/delivery/DeliveryOptions.h"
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

/// What the user asked for.
struct CheckRequest {
  enum { Check, Why, Extract, Join, Translate } Step = Check;
  /// Sources, or for a join the facts files.
  std::vector<std::string> Files;
  /// The compilation database's file or folder. May be empty.
  std::string BuildPath;
  /// The compiler's flags after "--". May be null.
  std::unique_ptr<clang::tooling::CompilationDatabase> FixedFlags;
  ConfigurationFlags Config;
  /// For code that no database describes.
  std::string TorchFolder;
  bool IsStrict = false;
  bool AllowsPartial = false;

  unsigned Jobs = 0; ///< Zero means one per core.
  unsigned TimeoutSeconds = 0;
  bool IsVerbose = false;
  bool PrintsTimings = false;
  bool UsesCache = true;
  std::string CacheFolder; ///< Empty for the default.
  unsigned CacheMebibytes = 0;

  DeliveryOptions Deliver;
  std::vector<std::string> Excluded; ///< Globs.
  bool ExitsZero = false;
  bool ListChecks = false;
  Inquiry Asked;

  std::string OutputPath;
  std::string DependencyPath;
  std::string Shard; ///< "K/N", or empty.

  bool parsesAndJoins() const { return Step == Check || Step == Why; }
};

/// Prints findings to standard output, and problems to standard error.
ExitStatus runCheckCommand(CheckRequest Request);

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_CHECKCOMMAND_H
