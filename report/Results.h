//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a run found and what it could not do, as every format reads it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_RESULTS_H
#define TENSORLIFE_REPORT_RESULTS_H

#include "ir/Report.h"
#include "report/Identity.h"
#include "report/savings/Savings.h"
#include <optional>

namespace tensorlife {

/// A finding that the configuration and the NOLINT comments let through.
struct Result {
  Report Detail;        ///< It names files by their real paths.
  bool IsError = false; ///< WarningsAsErrors names its check.
  Identity Id;
  std::string Fingerprint;    ///< No other result of the run has the same.
  std::optional<Saving> Cost; ///< In the traced run.

  /// Picks the one of a format's three levels that suits this finding.
  llvm::StringRef level(llvm::StringRef Low, llvm::StringRef Middle,
                        llvm::StringRef High) const;
  bool hasSafeFix() const { return !Detail.Message.Edits.empty(); }
  bool hasSuggestedFix() const;
};

/// A reason why there may be more to find.
struct Problem {
  bool IsError = true; ///< It makes the run incomplete.
  std::string Text;
  std::string Path; ///< A real path, or empty.
  std::optional<unsigned> Offset;

  /// Stands in for a check's name in the formats that need one.
  llvm::StringRef title() const {
    return IsError ? "tensorlife-incomplete" : "tensorlife-warning";
  }
};

struct Results {
  /// The real path that relative paths start from.
  std::string Root;
  std::vector<Result> Findings;
  std::vector<Problem> Problems;
  /// Set if traces were given.
  std::optional<std::vector<UnexplainedGrowth>> Unexplained;
  unsigned Checked = 0, Failed = 0; ///< Counts of files.
  unsigned Known = 0; ///< The findings that --baseline or --since left out.
  /// Some code without a database was not analysed, be that an error or not.
  bool IsPartial = false;

  bool isComplete() const;
};

std::string describe(const Saving &Cost);
std::string describe(const UnexplainedGrowth &Growth);

/// As in "1 file" and "2 files".
std::string counted(size_t Count, llvm::StringRef Noun);

} // namespace tensorlife

#endif // TENSORLIFE_REPORT_RESULTS_H
