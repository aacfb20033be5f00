//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Takes a run's findings to the user: filtered, priced, printed and fixed.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_DELIVERY_DELIVERY_H
#define TENSORLIFE_PROJECT_DELIVERY_DELIVERY_H

#include "project/delivery/DeliveryOptions.h"
#include "project/fixes/FixRounds.h"
#include "report/Baseline.h"

namespace tensorlife {

class Configuration;
class Outcome;

class Delivery {
public:
  Delivery(const DeliveryOptions &Options, Outcome &Run)
      : Options(Options), Run(Run) {}

  /// Reports what is wrong with the options before any time goes into parsing.
  llvm::Error prepare();

  /// Notes findings that the code had before --since.
  void addOldFindings(llvm::ArrayRef<Identity> Found);

  /// Picks and orders the findings to report, once every file has been added to
  /// the run. Returns whether there are any.
  bool select();
  /// Prints and writes what the options ask for.
  void deliver();
  /// Edits the files, or prints the patch that would.
  void fix(const Territory &Own, Recheck Check, Configuration &Config);

  /// Writes the report in a format for programs. This comes last, and also
  /// after a failure, so that the report holds every problem.
  void writeReport();

private:
  std::vector<Identity> identities() const;
  std::vector<Identity> listedFindings() const;
  Matches match(llvm::ArrayRef<Identity> Ids, std::vector<Identity> &Listed,
                SourceTexts &Texts) const;
  llvm::Error addCosts();
  void leaveOutKnown();
  llvm::Error writeBaseline();
  llvm::Error appendJobSummary(llvm::StringRef Path);
  void warnOfUnsuppressed(const Reports &Found);
  void format(FixApplier &Applier, Configuration &Config);
  Reports leftToFix(Reports Found, const Drafts &Edited) const;

  const DeliveryOptions &Options;
  Outcome &Run;
  /// The baseline that is read, or the one that is to be replaced.
  std::optional<Baseline> Accepted;
  std::vector<Identity> OldFindings;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_DELIVERY_DELIVERY_H
