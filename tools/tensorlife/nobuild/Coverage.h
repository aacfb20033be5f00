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

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_NOBUILD_COVERAGE_H
#define TENSORLIFE_TOOLS_TENSORLIFE_NOBUILD_COVERAGE_H

#include "store/Report.h"
#include "store/UnitFacts.h"
#include "llvm/Support/Error.h"
#include <map>

namespace tensorlife {

struct Project;

class Coverage {
public:
  /// Counts the functions of \p P, unless it has a database.
  void add(const Project &P);

  /// Moves the warnings that only say "not analysed" into the count.
  void absorbGaps(const Project &P, Reports &Found);

  bool isPartial() const { return HasGap || partialFunctions(); }

  /// The lines for the closing summary. They are empty with nothing to say.
  std::string summary() const;
  std::string missingHeaders() const;

  /// Fails if nothing was analysed or, if \p IsStrict, not all of it.
  llvm::Error verify(bool IsStrict) const;

private:
  size_t partialFunctions() const;

  bool HasProject = false;
  bool IsIdle = false;
  bool HasGap = false;
  /// By path and offset.
  std::map<std::pair<std::string, unsigned>, FunctionCoverage> Functions;
};

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_NOBUILD_COVERAGE_H
