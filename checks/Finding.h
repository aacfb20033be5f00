//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a check reports.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_CHECKS_FINDING_H
#define TENSORLIFE_CHECKS_FINDING_H

#include "ir/NotAnalysed.h"
#include "ir/Remedy.h"
#include "ir/Source.h"
#include "ir/Weight.h"
#include "repair/Proof.h"
#include "llvm/ADT/Twine.h"

namespace tensorlife {

struct Note {
  Location At;
  std::string Text;
  Edits Suggestion; ///< A repair that is offered, and never applied unasked.

  template <typename IO> void map(IO &Fields) { Fields(At, Text, Suggestion); }
};

struct Finding {
  /// The warning that \p What was not analysed.
  static Finding gap(Gap Kind, Location At, const llvm::Twine &What);

  Gap StandsFor = Gap::None;
  std::string Check;
  Location At;
  std::string Message;
  std::vector<Note> Notes;
  Edits Fix; ///< Keeps every result.
  std::string FixTitle;

  Weight Weighs = Weight::Large;
  uint64_t Bytes = 0; ///< Of one allocation, if constants show that.

  /// The stores that keep the memory. Findings that share one share a cause.
  std::vector<Location> Stores;
  /// Where the memory was allocated.
  std::vector<Location> Allocations;
  /// The ways on which a block is lost.
  std::vector<Location> Exits;
  /// Ranks the forms that a check reports. A baseline does not excuse a finding
  /// whose rank has risen, or that has gained stores or exits.
  unsigned Severity = 0;

  /// With Allocations, these let a trace be replayed. See Report.
  Remedy Cure = Remedy::None;
  std::vector<Range> Within, Work;
  std::vector<Location> Survivors;

  /// A model's run in one context. Valid only while the checks run.
  using Run = std::pair<const class Context *, Id<struct Step>>;
  Run Graph;               ///< Where the graph that is held starts, if one is.
  std::vector<Run> Covers; ///< The runs that the repair takes autograd from.

  void note(Location Where, const llvm::Twine &Text, Edits Suggestion = {});

  /// Adds \p Repair as the fix, or as a suggestion if there is a \p Hazard.
  void repair(Location Where, const llvm::Twine &Advice, Edits Repair,
              llvm::StringRef Hazard);

  /// Adds \p Repair as the fix if \p Safety holds, and else as a suggestion.
  void repair(Location Where, const llvm::Twine &Advice, Edits Repair,
              const Proof &Safety);

  /// Takes over the notes and the fix of a finding with the same cause.
  void absorb(const Finding &Other);

  template <typename IO> void map(IO &Fields) {
    Fields(StandsFor, Check, At, Message, Notes, Fix, FixTitle, Weighs, Bytes,
           Stores, Allocations, Exits, Severity, Cure, Within, Work, Survivors);
  }
};

using Findings = std::vector<Finding>;

/// \p Name in quotes, or \p Otherwise if there is no name.
std::string quoted(llvm::StringRef Name, llvm::StringRef Otherwise);

} // namespace tensorlife

#endif // TENSORLIFE_CHECKS_FINDING_H
