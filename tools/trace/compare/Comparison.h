//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a change saved or cost.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_COMPARE_COMPARISON_H
#define TENSORLIFE_TOOLS_TRACE_COMPARE_COMPARISON_H

#include "tools/trace/compare/Profile.h"
#include "tools/trace/findings/Report.h"
#include <iosfwd>

namespace tensorlife::trace {

/// How far a peak may rise without being a regression.
struct Tolerance {
  /// The larger of the two counts.
  double Percent = 5;
  uint64_t Bytes = 256 << 10;

  uint64_t bytesAbove(uint64_t Peak) const {
    return std::max(Bytes, static_cast<uint64_t>(double(Peak) * Percent / 100));
  }
};

/// Parses "10%" or a size.
std::optional<Tolerance> parseTolerance(std::string_view Text);

/// It refers to the profiles that it was made from.
struct Comparison {
  Comparison(const Profile &Before, const Profile &After,
             const Tolerance &Allowed);

  /// One of the two is null if the line came or went.
  struct Line {
    const Profile::Line *Before, *After;

    uint64_t bytesBefore() const { return Before ? Before->BytesAtPeak : 0; }
    uint64_t bytesAfter() const { return After ? After->BytesAtPeak : 0; }
  };

  struct Device {
    std::string Name;
    /// A device that only one run used is empty in the other.
    const Profile::Device *Before, *After;
    uint64_t AllowedRise;
    /// Those whose part of the peak has changed, the largest change first.
    std::vector<Line> Lines;

    bool regressed() const {
      return After->PeakBytes > Before->PeakBytes + AllowedRise;
    }
  };

  /// Peaks that rose too far, and new findings.
  size_t countRegressions() const;
  Verdict verdict() const;

  const Profile &Before, &After;
  std::vector<Device> Devices;
  std::vector<const Profile::Finding *> Gone, Remaining, New;
};

void writeComparison(const Comparison &Change, std::ostream &Out);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_COMPARE_COMPARISON_H
