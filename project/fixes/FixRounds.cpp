//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Takes the fixes that fit together, and halves them to find one that fails.
///
//===----------------------------------------------------------------------===//

#include "project/fixes/FixRounds.h"
#include "project/delivery/Outcome.h"

using namespace llvm;
using namespace tensorlife;

static constexpr unsigned RoundLimit = 10;

/// An edit that did not remove its finding would not do so a second time.
bool FixRounds::wasTried(const TextEdit &Edit) const {
  const unsigned End = Edit.At.Offset + Edit.Length;
  return any_of(Tried, [&](const Attempt &Old) {
    return Old.Path == Edit.At.Path && Old.Text == Edit.Text &&
           End <= Old.End && Old.End <= End + Old.Text.size();
  });
}

bool FixRounds::mayEdit(const TextEdit &Edit) const {
  Error Objection = Run.Excluded.contains(Edit.At.Path)
                        ? createStringError("left '" + Edit.At.Path +
                                            "' alone, since it is excluded")
                        : Own.verify(Edit.At.Path);
  if (!Objection)
    return true;
  Run.addWarning(toString(std::move(Objection)), Edit.At.Path);
  return false;
}

/// A fix that overlaps another waits for the next round.
std::vector<FixRounds::Candidate> FixRounds::choose() const {
  FixApplier Trial = Applier;
  std::vector<Candidate> Chosen;
  auto Take = [&](const Report &Finding, const Remark &Repair) {
    if (all_of(Repair.Edits, [&](const TextEdit &E) { return wasTried(E); }) ||
        !all_of(Repair.Edits, [&](const TextEdit &E) { return mayEdit(E); }))
      return;
    Fix Edits;
    for (const TextEdit &Edit : Repair.Edits)
      Edits.emplace_back(Edit.At.Path, Edit.At.Offset, Edit.Length, Edit.Text);
    Expected<bool> Fits = Trial.add(Edits);
    if (!Fits)
      Run.addProblem(Fits.takeError(), Repair.At.Path);
    else if (*Fits)
      Chosen.push_back({std::move(Edits), Finding.Check + " in '" +
                                              Finding.Message.At.Path + "'"});
  };
  // A suggestion must not keep a safe fix out.
  for (const Report &Finding : Left)
    Take(Finding, Finding.Message);
  if (TakesSuggestions)
    for (const Report &Finding : Left)
      for (const Remark &Note : Finding.Notes)
        Take(Finding, Note);
  return Chosen;
}

void FixRounds::keepSound(ArrayRef<Candidate> Fixes) {
  FixApplier Trial = Applier;
  for (const Candidate &Next : Fixes)
    if (Error E = Trial.add(Next.Edits).takeError()) {
      Run.addProblem(std::move(E));
      return;
    }

  Expected<Reports> Found = Check(Trial.drafts());
  if (Found) {
    Applier = std::move(Trial);
    Left = std::move(*Found);
  } else if (Fixes.size() == 1) {
    Run.addWarning("left out a fix for " + Fixes[0].Subject +
                       ", because with it " + toString(Found.takeError()),
                   Fixes[0].Edits[0].getFilePath());
  } else {
    consumeError(Found.takeError());
    keepSound(Fixes.take_front(Fixes.size() / 2));
    keepSound(Fixes.drop_front(Fixes.size() / 2));
  }
}

void FixRounds::settle(ArrayRef<Candidate> Fixes) {
  for (const Candidate &Done : Fixes)
    for (const clang::tooling::Replacement &Edit : Done.Edits)
      Tried.push_back({Edit.getFilePath().str(),
                       Edit.getReplacementText().str(),
                       Edit.getOffset() + Edit.getLength()});
  for (Attempt &Old : Tried)
    Old.End = Applier.shifted(Old.Path, Old.End);
  Applier.settle();
}

size_t FixRounds::run(Reports Found) {
  const size_t Before = Found.size();
  Left = std::move(Found);
  std::vector<Candidate> Fixes = choose();
  for (unsigned Round = 0; !Fixes.empty() && Round != RoundLimit; ++Round) {
    keepSound(Fixes);
    settle(Fixes);
    Fixes = choose();
  }
  if (!Fixes.empty())
    Run.addNote("stopped after " + Twine(RoundLimit) +
                " rounds of fixes; run again for the rest");
  return Before - std::min(Before, Left.size());
}
