//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Joins static findings to the traces of a run: what each one held, and what
/// its repair would save.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_SAVINGS_SAVINGS_H
#define TENSORLIFE_REPORT_SAVINGS_SAVINGS_H

#include "ir/Report.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <optional>

namespace tensorlife {

struct FindingLine {
  std::string Path;
  unsigned Line = 0;
};

/// On the one device, of any process, where the repair saves the most.
struct Saving {
  /// The most that was allocated at one time and that the repair would free.
  uint64_t HeldBytes = 0;
  /// With no other repair.
  uint64_t OffPeakBytes = 0;
  /// With the repairs of SharedWith as well.
  uint64_t OffPeakTogetherBytes = 0;
  /// The other findings that hold some of the same blocks.
  std::vector<FindingLine> SharedWith = {};
};

struct UnexplainedGrowth {
  /// Without debug information, a binary and an address, with a Line of zero.
  std::string File;
  unsigned Line = 0;
  std::string Description;
  uint64_t Bytes = 0;
};

struct Savings {
  /// None for a finding that is not about tensor memory, or whose lines
  /// allocated nothing in the run.
  std::vector<std::optional<Saving>> ByFinding;
  /// The largest comes first.
  std::vector<UnexplainedGrowth> Unexplained;
  /// What makes the figures less exact, such as a rebuilt binary.
  std::vector<std::string> Warnings;
};

/// Replays the run once for each finding, with the frees that its repair would
/// move. Each of \p Traces is a file or a folder, as for `tensorlife report`.
/// The sources are read from the disk, so call this before fixing them.
llvm::Expected<Savings> measureSavings(llvm::ArrayRef<std::string> Traces,
                                       llvm::ArrayRef<const Report *> Findings);

} // namespace tensorlife

#endif // TENSORLIFE_REPORT_SAVINGS_SAVINGS_H
