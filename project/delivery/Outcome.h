//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Collects what a run found, and tells at once of what went wrong.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_DELIVERY_OUTCOME_H
#define TENSORLIFE_PROJECT_DELIVERY_OUTCOME_H

#include "project/Exclusions.h"
#include "project/delivery/DeliveryOptions.h"
#include "project/delivery/Reporter.h"
#include "project/join/GuardedJoin.h"
#include "report/Results.h"
#include "llvm/ADT/StringSet.h"

namespace tensorlife {

class Outcome {
public:
  explicit Outcome(const DeliveryOptions &Options)
      : PrintsText(Options.printsText()) {}

  /// Prints why part of the job was not done, if \p Problems is an error.
  /// \p Path is the file that they concern, if one.
  void addProblem(llvm::Error Problems, llvm::StringRef Path = "");
  void addWarning(const llvm::Twine &Message, llvm::StringRef Path = "");
  void addNote(const llvm::Twine &Message) const;

  /// Takes what of \p Found lies in \p File and its headers, and prints what
  /// kept it from being checked. \p Found is null if it is not reported on.
  void addFile(const ProjectFile &File, const FindingsByFile *Found);

  /// Whether this run looked for findings like \p Id.
  bool covers(const Identity &Id) const;

  /// Prints the findings in clang-tidy's format.
  void printFindings() const;
  void exportFixes(llvm::StringRef Path);
  void printSummary(bool CountsFixes) const;

  Exclusions Excluded;
  Results All;
  std::vector<Identity> Light; ///< Those below the least weight.
  SourceTexts Texts;
  /// The text that was analysed, by real path.
  llvm::StringMap<Digest> Analysed;

private:
  llvm::Error addUnit(const ProjectFile &File, const UnitFacts &Unit,
                      const FindingsByFile &Found);
  void addFinding(Shown Finding);
  void addObstacle(Shown Obstacle);
  Diagnostics diagnostics() const;

  bool PrintsText; ///< Otherwise standard output is kept for another report.
  std::string FirstFile;
  FindingFilter Filter;
  Diagnostics Obstacles;
  /// The text form of each finding, by its fingerprint.
  llvm::StringMap<clang::tidy::ClangTidyError> TextForms;
  /// How many findings have had each identity, by its first fingerprint.
  llvm::StringMap<unsigned> Repeats;
  Identifier Identities{Texts};
  /// The checks that ran on each real path.
  llvm::StringMap<llvm::ArrayRef<std::string>> Covered;
  llvm::StringSet<> Said;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_DELIVERY_OUTCOME_H
