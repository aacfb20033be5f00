//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Names for a program's entities that last from one run to the next.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_REUSE_STABLENAMES_H
#define TENSORLIFE_ANALYSIS_REUSE_STABLENAMES_H

#include "ir/Program.h"
#include "ir/Renumbering.h"

namespace tensorlife {

/// Ids shift with every edit. These names stay, except that a file's changes
/// with its text, so that no offset into it outlives an edit.
struct StableNames {
  using Translation =
      Renumberings<SourceFile, SelectorName, Function, Class, Global>;

  static StableNames of(const Program &P);

  /// From the ids of this program to those of \p Later.
  Translation to(const StableNames &Later) const;

  /// By id. No two of one kind are equal.
  std::vector<uint64_t> Files, Selectors, Functions, Classes, Globals;
};

TENSORLIFE_FIELDS(StableNames, Files, Selectors, Functions, Classes, Globals)

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_REUSE_STABLENAMES_H
