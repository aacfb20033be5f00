//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells which lines of two runs are the same, although an edit has moved them
/// or the checkout lies in another folder.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMPARE_PAIRING_H
#define TENSORLIFE_TOOLS_TRACE_COMPARE_PAIRING_H

#include "tools/trace/SourceFrame.h"
#include <optional>
#include <vector>

namespace tensorlife::trace {

/// The old source is gone, so a line is known by what it did.
struct Landmark {
  const SourceFrame *Frame;
  /// Such as the operator that it called.
  std::string_view Action;
  uint64_t Bytes;
};

/// Indices of one line in each run. One is missing if the line came or went.
struct LinePair {
  std::optional<size_t> Before, After;
};

/// Each landmark is in exactly one pair. A line keeps its function, and its
/// order among the other lines there.
std::vector<LinePair> pairLines(const std::vector<Landmark> &Before,
                                const std::vector<Landmark> &After);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMPARE_PAIRING_H
