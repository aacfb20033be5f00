//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a comparison needs to know of one run.
///
/// It comes from the JSON report, which keeps its lines after the program has
/// been rebuilt. A trace does not.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMPARE_PROFILE_H
#define TENSORLIFE_TOOLS_TRACE_COMPARE_PROFILE_H

#include "tools/trace/SourceFrame.h"
#include "tools/trace/Support.h"
#include <map>
#include <optional>
#include <vector>

namespace tensorlife::trace {

/// Its texts are printable, but for those of its frames.
struct Profile {
  struct Line {
    SourceFrame Frame;
    std::string Operator;
    uint64_t BytesAtPeak, AllocatedBytes;
  };

  struct Device {
    uint64_t PeakBytes = 0;
    std::optional<uint64_t> FloorBytes;
    std::vector<Line> Lines;
  };

  struct Finding {
    std::string Kind;
    SourceFrame Frame;
    std::string Message;
    uint64_t Bytes;
  };

  /// By names that are the same in each run, as in "cuda:1 of rank 1". Of the
  /// processes that share a name, the one with the highest peak stands for all.
  std::map<std::string, Device> Devices;
  /// One for each kind and line, however many processes have it.
  std::vector<Finding> Findings;
  std::vector<std::string> Gaps, Warnings;
  /// The most that any process took.
  uint64_t Steps = 0;
  bool Ended = true;
};

/// Takes what writeJson() writes. An error completes "cannot compare X: ".
Result<Profile> parseProfile(std::string_view JsonReport);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMPARE_PROFILE_H
