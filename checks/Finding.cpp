//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Builds and merges findings.
///
//===----------------------------------------------------------------------===//

#include "checks/Finding.h"
#include "ir/Printer.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tensorlife {

Finding Finding::gap(Gap Kind, Location At, const Twine &What) {
  Finding F;
  F.StandsFor = Kind;
  F.At = At;
  F.Message = (NotAnalysedPrefix + What).str();
  return F;
}

void Finding::note(Location Where, const Twine &Text, Edits Suggestion) {
  Note New{Where, Text.str(), std::move(Suggestion)};
  if (Where && none_of(Notes, [&](const Note &Old) {
        return Old.At == New.At && Old.Text == New.Text;
      }))
    Notes.push_back(std::move(New));
}

void Finding::repair(Location Where, const Twine &Advice, Edits Repair,
                     StringRef Hazard) {
  if (Repair.empty()) {
    note(Where, Advice + " (by hand: no edit fits here)");
  } else if (!Hazard.empty()) {
    note(Where, Advice + " (not applied: " + Hazard + ")", std::move(Repair));
  } else {
    note(Where, Advice);
    if (Fix.empty()) {
      FixTitle = Advice.str();
      FixTitle[0] = toUpper(FixTitle[0]);
    }
    appendMissing(Fix, Repair);
  }
}

void Finding::repair(Location Where, const Twine &Advice, Edits Repair,
                     const Proof &Safety) {
  const bool HasCause =
      !Repair.empty() && (Safety.unknownCode() ||
                          (Safety.cause() != Where && Safety.cause() != At));
  repair(Where, Advice, std::move(Repair), Safety.reason());
  if (HasCause)
    note(Safety.cause(),
         "the edit is not applied because of " +
             (Safety.unknownCode() ? describe(*Safety.unknownCode()) : "this"));
}

void Finding::absorb(const Finding &Other) {
  if (Other.At != At && Other.Check == Check)
    note(Other.At, "the same happens here");
  else if (Other.Check != Check)
    note(Other.At, Other.Message);
  for (const Note &N : Other.Notes)
    note(N.At, N.Text, N.Suggestion);
  appendMissing(Fix, Other.Fix);
  appendMissing(Stores, Other.Stores);
  appendMissing(Allocations, Other.Allocations);
  appendMissing(Exits, Other.Exits);
  Weighs = std::max(Weighs, Other.Weighs);
  Bytes = std::max(Bytes, Other.Bytes);
  Severity = std::max(Severity, Other.Severity);
  appendMissing(Survivors, Other.Survivors);
  if (Other.Cure == Cure) {
    append_range(Within, Other.Within);
    append_range(Work, Other.Work);
  }
}

std::string quoted(StringRef Name, StringRef Otherwise) {
  return Name.empty() ? Otherwise.str() : ("'" + Name + "'").str();
}

} // namespace tensorlife
