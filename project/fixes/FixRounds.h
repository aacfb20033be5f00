//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Fixes findings, checks the result, and goes on until nothing changes.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_FIXES_FIXROUNDS_H
#define TENSORLIFE_PROJECT_FIXES_FIXROUNDS_H

#include "ir/Report.h"
#include "project/fixes/FixApplier.h"
#include "project/fixes/Territory.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace tensorlife {

class Outcome;

/// Returns the findings in the code as it would be with \p Edited, or why that
/// is worse off than the code on the disk.
using Recheck =
    llvm::function_ref<llvm::Expected<Reports>(const Drafts &Edited)>;

/// All of this happens in memory, so no edit that fails ever reaches a file.
class FixRounds {
public:
  FixRounds(FixApplier &Applier, const Territory &Own, bool TakesSuggestions,
            Recheck Check, Outcome &Run)
      : Applier(Applier), Own(Own), TakesSuggestions(TakesSuggestions),
        Check(Check), Run(Run) {}

  /// Leaves the edits in the applier, and returns how many fewer findings
  /// there are with them than \p Found.
  size_t run(Reports Found);

private:
  /// A repair, and the finding that it is for.
  struct Candidate {
    Fix Edits;
    std::string Subject;
  };
  /// An edit of an earlier round, and where its text now ends.
  struct Attempt {
    std::string Path, Text;
    unsigned End;
  };

  bool wasTried(const TextEdit &Edit) const;
  bool mayEdit(const TextEdit &Edit) const;
  std::vector<Candidate> choose() const;
  void keepSound(llvm::ArrayRef<Candidate> Fixes);
  void settle(llvm::ArrayRef<Candidate> Fixes);

  FixApplier &Applier;
  const Territory &Own;
  const bool TakesSuggestions;
  const Recheck Check;
  Outcome &Run;

  Reports Left; ///< With the applier's edits.
  std::vector<Attempt> Tried;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_FIXES_FIXROUNDS_H
