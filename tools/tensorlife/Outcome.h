//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a run found and what went wrong: printed, exported and fixed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_OUTCOME_H
#define TENSORLIFE_TOOLS_TENSORLIFE_OUTCOME_H

#include "tools/tensorlife/Project.h"
#include "tools/tensorlife/Reporter.h"
#include "llvm/ADT/StringSet.h"
#include <set>

namespace tensorlife {

/// Findings by the real path of the file that their warning is in.
using FindingsByFile = llvm::StringMap<Reports>;

class Outcome {
public:
  /// Prints why part of the job was not done, if \p Problems is an error.
  void addProblem(llvm::Error Problems);
  void addWarning(const llvm::Twine &Message);

  /// Prints what of \p Found lies in \p File and its headers, and whatever kept
  /// it from being checked. \p Found is null if the file is not reported on.
  void addFile(const ProjectFile &File, const FindingsByFile *Found);

  void exportFixes(llvm::StringRef Path);
  void applyFixes();
  void printSummary() const;

  bool hasProblems() const { return !Problems.empty(); }
  size_t findings() const;

private:
  llvm::Error addUnit(const ProjectFile &File, const UnitFacts &Unit,
                      const FindingsByFile &Found);

  std::string FirstFile;
  Diagnostics Shown;
  /// The real path, offset and check of each of \c Shown.
  std::set<std::tuple<std::string, unsigned, std::string>> Places;
  /// The text that was analysed, by real path.
  llvm::StringMap<Digest> Analysed;
  llvm::StringSet<> Problems, Warnings;
  unsigned Checked = 0, Failed = 0;
};

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_OUTCOME_H
