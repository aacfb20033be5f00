//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs the finders, and merges what they find by cause.
///
//===----------------------------------------------------------------------===//

#include "checks/Checks.h"
#include "checks/Merging.h"
#include <map>

using namespace llvm;

namespace tensorlife {

ArrayRef<CheckInfo> allChecks() {
  static const CheckInfo Checks[] = {
      {"tensor-missing-no-grad", {findMissingGuards}},
      {"tensor-undetached-log", {findUndetachedLogs}},
      {"tensor-carried-graph", {findCarriedGraphs}},
      {"tensor-inplace-transfer", {findInPlaceTransfers}},
      {"tensor-view-pins-storage", {findPinnedViews}},
      {"tensor-cuda-leak", {findCudaLeaks}},
      {"tensor-unrestored-mode", {findUnrestoredModes}},
      {"tensor-allocate-before-free",
       {findEarlyAllocations, findLateFrees, findListConversions}},
      {"tensor-container-outlives-loop",
       {findNeedlessGrowth, findIdleContainers}},
  };
  return Checks;
}

static Findings runFinders(ArrayRef<CheckInfo> Checks, const Contexts &All) {
  Findings Found;
  for (const CheckInfo &Check : Checks) {
    const size_t First = Found.size();
    for (Finder *Find : Check.Finders)
      Find(All, Found);
    for (Finding &F : drop_begin(Found, First))
      F.Check = Check.Name;
  }
  return Found;
}

std::vector<Location> placesOf(const Findings &Found) {
  std::vector<Location> Places;
  auto Add = [&](const Edits &Changes) {
    for (const Edit &Change : Changes)
      Places.push_back(Change.At);
  };
  for (const Finding &F : Found) {
    Places.push_back(F.At);
    append_range(Places, F.Stores);
    Add(F.Fix);
    for (const Note &N : F.Notes)
      Add(N.Suggestion);
  }
  return Places;
}

Findings runChecks(const Program &P, function_ref<bool(StringRef)> IsEnabled,
                   DriverFilter IsWanted, unsigned Jobs) {
  std::vector<CheckInfo> Checks;
  copy_if(allChecks(), std::back_inserter(Checks),
          [&](const CheckInfo &Check) { return IsEnabled(Check.Name); });
  if (Checks.empty())
    return {};

  // A finding arises in one context. The others that run its code can only
  // withhold it, or move it to code that yet others run.
  Screening Screened(
      P,
      [&](const Context &Ctx) {
        return !runFinders(Checks, Contexts(&Ctx, &Ctx)).empty();
      },
      IsWanted, Jobs);
  Findings Found;
  do
    Found = runFinders(Checks, Screened.kept());
  while (Screened.keepThoseRunning(placesOf(Found)));
  Found = mergeByCause(std::move(Found));

  std::map<Location, std::string> Skipped;
  for (const Function &F : P.Functions)
    if (!F.NotAnalysed.empty())
      Skipped[F.Text.Begin] = "'" + F.Spelling + "', because " + F.NotAnalysed;
  for (const Function *F : Screened.overLimit())
    Skipped[F->Text.Begin] =
        "all the calls of '" + F->Spelling +
        "', because their callers expand to too many steps";
  for (const auto &[At, What] : Skipped) {
    Finding &F = Found.emplace_back();
    F.Check = Checks.back().Name;
    F.At = At;
    F.Message = (NotAnalysedPrefix + What).str();
  }
  return Found;
}

} // namespace tensorlife
