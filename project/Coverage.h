//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// How much of the projects without a database was analysed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_COVERAGE_H
#define TENSORLIFE_PROJECT_COVERAGE_H

#include "frontend/UnitFacts.h"
#include "ir/Report.h"
#include "llvm/Support/Error.h"
#include <map>
#include <set>

namespace tensorlife {

struct Project;
struct ProjectFile;

/// When code that was not analysed makes the run incomplete.
enum class GapPolicy : uint8_t { Never, WithoutFindings, Always };

class Coverage {
public:
  /// Counts the functions of \p P, unless it has a database.
  void add(const Project &P);

  /// Moves the warnings that only say "not analysed" into the count.
  void absorbGaps(const Project &P, Reports &Found);

  bool isPartial() const {
    return !Gaps.empty() || !Unread.empty() || partialFunctions();
  }

  /// The count of functions, and what is missing. Empty with nothing to say.
  std::vector<std::string> summary() const;

  /// Fails if nothing was analysed, or not all that \p Policy demands.
  llvm::Error verify(GapPolicy Policy, bool HasFindings) const;

private:
  /// A path and an offset.
  using Place = std::pair<std::string, unsigned>;

  void addGap(const Position &At, const llvm::Twine &Cause);
  void addInactiveCode(const Project &P, const ProjectFile &File);
  size_t partialFunctions() const;
  std::string missingHeaders() const;
  std::string otherGaps() const;
  std::string unreadFiles() const;

  bool ExpectsCode = false, HasWholeFile = false;
  std::string Libtorch; ///< What the functions were parsed against.
  std::map<Place, FunctionCoverage> Functions;
  /// Why code was not analysed, where no missing header is to blame.
  std::map<Place, std::string> Gaps;
  /// The real paths of the C++ files that this program has no parser for.
  std::set<std::string> Unread;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_COVERAGE_H
