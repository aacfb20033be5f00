//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Applies clang-tidy's filters to findings, and prints them as it does.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_DELIVERY_REPORTER_H
#define TENSORLIFE_PROJECT_DELIVERY_REPORTER_H

#include "clang-tidy/ClangTidyDiagnosticConsumer.h"
#include "frontend/UnitFacts.h"
#include "project/Configuration.h"
#include "support/SourceTexts.h"
#include <set>

namespace tensorlife {

using Diagnostics = std::vector<clang::tidy::ClangTidyError>;

/// One diagnostic, in two forms.
struct Shown {
  enum KindType : uint8_t {
    Finding,
    Light,  ///< A finding below the least weight that was asked for.
    Gap,    ///< A warning that some code was not analysed.
    Mistake ///< A compile error, or a NOLINT comment that is not closed.
  };
  KindType Kind;
  /// It names files by their real paths.
  Report Detail;
  /// It names them as the unit reached them.
  clang::tidy::ClangTidyError Diagnostic;
};

/// Lets each finding through once, for the first unit that shows it.
class FindingFilter {
public:
  explicit FindingFilter(Drafts Edited = {}) : Texts(std::move(Edited)) {}

  /// Returns what clang-tidy would show of \p Found when it checks \p Unit with
  /// \p Settings: NOLINT comments and header filters apply, and may add errors.
  /// \p Found is keyed by real path.
  std::vector<Shown> take(const UnitFacts &Unit,
                          const llvm::StringMap<Reports> &Found,
                          const FileSettings &Settings);

private:
  /// A real path, an offset and a check.
  using Place = std::tuple<std::string, unsigned, std::string>;
  std::set<Place> Taken;
  SourceTexts Texts;
};

std::vector<Shown> compileErrorsOf(const UnitFacts &Unit);

/// Prints to standard output.
void printDiagnostics(llvm::ArrayRef<clang::tidy::ClangTidyError> All);

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_DELIVERY_REPORTER_H
