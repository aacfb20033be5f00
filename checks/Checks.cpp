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
#include "checks/Weighing.h"
#include <map>

using namespace llvm;

namespace tensorlife {

ArrayRef<CheckInfo> allChecks() {
  static const CheckInfo Checks[] = {
      {"tensor-missing-no-grad",
       {findMissingGuards, findSharedPhases, findUntrainedModels},
       "the model's result",
       "no model is known to run here"},
      {"tensor-undetached-log",
       {findUndetachedLogs},
       "the holder",
       "nothing that is stored here is known to outlast an iteration of a "
       "loop"},
      {"tensor-carried-graph",
       {findCarriedGraphs},
       "the state",
       "nothing that is stored here takes a graph into the next iteration of a "
       "loop"},
      {"tensor-inplace-transfer",
       {findInPlaceTransfers, findBundleTransfers},
       "the container",
       "no loop replaces a container's entry by its device copy here"},
      {"tensor-view-pins-storage",
       {findPinnedViews},
       "the result",
       "no view that is known to be small is taken or stored here"},
      {"tensor-cuda-leak",
       {findCudaLeaks},
       "the block",
       "no known function allocates raw device or pinned memory here"},
      {"tensor-unrestored-mode",
       {findUnrestoredModes},
       "the mode",
       "no known function switches a mode here"},
      {"tensor-allocate-before-free",
       {findEarlyAllocations, findLateFrees, findListConversions,
        findModelSwaps},
       "the target",
       "no assignment replaces a tensor or a block here"},
      {"tensor-container-outlives-loop",
       {findNeedlessGrowth, findIdleContainers, findOneSidedReads,
        findGatheredResults, findGrowingJoins, findEpochLists},
       "the container",
       "no loop fills a container here"},
      {"tensor-dead-local",
       {findDeadLocals},
       "the variable",
       "no variable gets a tensor that is known to be large here"},
      {"tensor-load-on-device",
       {findLoadsOnDevice},
       "the checkpoint",
       "no checkpoint is loaded here"},
      {"tensor-reference-cycle",
       {findReferenceCycles},
       "the value",
       "nothing that is stored here is known to lead back to its holder"},
      {"tensor-held-by-exception",
       {findFallbacksInHandlers},
       "the handler",
       "no handler of a lack of memory starts here"},
  };
  return Checks;
}

Findings runFinders(ArrayRef<CheckInfo> Checks, const Contexts &All,
                    Silences &Silent) {
  Findings Found;
  for (const CheckInfo &Check : Checks) {
    const size_t First = Found.size();
    for (Finder *Find : Check.Finders)
      Find(All, Found, Silent);
    for (Finding &F : drop_begin(Found, First))
      F.Check = Check.Name;
  }
  return Found;
}

/// A finding arises in one context. The others that run its code can only
/// withhold it, or move it to code that yet others run.
Findings runFinders(ArrayRef<CheckInfo> Checks, Screening &Screened) {
  Silences Ignored;
  Findings Found;
  do
    Found = runFinders(Checks, Screened.kept(), Ignored);
  while (Screened.keepThoseRunning(placesOf(Found)));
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

/// A gap belongs to no check, but a NOLINT comment needs a name that stays.
static StringRef checkForGaps(ArrayRef<CheckInfo> Enabled) {
  const auto *Usual = find_if(Enabled, [](const CheckInfo &Check) {
    return Check.Name == "tensor-container-outlives-loop";
  });
  return Usual == Enabled.end() ? Enabled.back().Name : Usual->Name;
}

Findings runChecks(const Program &P, function_ref<bool(StringRef)> IsEnabled,
                   DriverFilter IsWanted, unsigned Jobs) {
  std::vector<CheckInfo> Checks;
  copy_if(allChecks(), std::back_inserter(Checks),
          [&](const CheckInfo &Check) { return IsEnabled(Check.Name); });
  if (Checks.empty())
    return {};

  Screening Screened(
      P,
      [&](const Context &Ctx) {
        Silences Ignored;
        return !runFinders(Checks, Contexts(&Ctx, &Ctx), Ignored).empty();
      },
      IsWanted, Jobs);
  Findings Found = mergeByCause(runFinders(Checks, Screened));
  weighTogether(P, Found);

  std::map<Location, std::string> Skipped;
  for (const Function &F : P.Functions)
    if (!F.NotAnalysed.empty())
      Skipped[F.Text.Begin] = "'" + F.Spelling + "', because " + F.NotAnalysed;
  // For shallow contexts that is the rule, and what is cut off is known by its
  // members.
  for (const Function *F : P.Written.HasShallowContexts
                               ? std::vector<const Function *>()
                               : Screened.overLimit())
    Skipped[F->Text.Begin] =
        "all the calls of '" + F->Spelling +
        "', because their callers expand to too many steps";
  for (const Function *F : Screened.abandoned())
    Skipped[F->Text.Begin] =
        "'" + F->Spelling +
        "', because too many of its values reach each other";
  for (const auto &[At, What] : Skipped) {
    Found.push_back(Finding::gap(Gap::Limit, At, What));
    Found.back().Check = checkForGaps(Checks);
  }
  return Found;
}

} // namespace tensorlife
