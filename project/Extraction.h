//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The step that is done for each file: from its source to its facts.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_EXTRACTION_H
#define TENSORLIFE_PROJECT_EXTRACTION_H

#include "project/Project.h"
#include <chrono>

namespace tensorlife {

struct ExtractionOptions {
  unsigned Jobs = 1;
  std::chrono::seconds Timeout{0};
  /// Says on standard error how each file's facts were come by.
  bool IsVerbose = false;
  /// False if the cache cannot be written.
  bool MayStore = true;
  /// The text will never be on the disk, so its facts must displace no others.
  bool IsTrial = false;
};

/// Gives units to those files of \p P that have none: from \p Store if they are
/// current there, and else by a parse. Returns whether any was parsed.
///
/// Only if \p IsComplete does \p P hold all the files that will be joined. Then
/// those that cannot matter are skipped, and the plugin is told of the rest.
bool extractFacts(Project &P, bool IsComplete, const Cache &Store, Disk &Files,
                  const ExtractionOptions &Options);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_EXTRACTION_H
