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
#include "support/Parallel.h"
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

namespace {

struct Ruling {
  std::vector<Location> Places;
  Findings Found;
};

TENSORLIFE_FIELDS(Ruling, Places, Found)

} // namespace

/// Gives each of \p Cases that \p Rulings lacks its ruling.
static void rule(ArrayRef<CheckInfo> Checks, Screening &Screened,
                 ArrayRef<Case> Cases, const AnalysisOptions &Options,
                 std::map<Case, Ruling> &Rulings) {
  Memo *Earlier = Options.Earlier;
  std::vector<Case> New;
  for (const Case &Members : Cases) {
    const auto [Slot, IsNew] = Rulings.try_emplace(Members);
    if (!IsNew)
      continue;
    if (std::optional<Ruling> Old =
            Earlier ? Earlier->recall<Ruling>(Screened.keyOf(Members))
                    : std::nullopt)
      Slot->second = std::move(*Old);
    else
      New.push_back(Members);
  }

  const std::vector<Contexts> Opened = Screened.open(New);
  forEachInParallel(New, Options.Jobs, [&](const Case &Members) {
    Silences Ignored;
    Findings Found = runFinders(Checks, Opened[&Members - New.data()], Ignored);
    Ruling &Result = Rulings.at(Members);
    Result.Places = placesOf(Found);
    Result.Found = foldIntoGuards(std::move(Found));
    if (Earlier)
      Earlier->remember(Screened.keyOf(Members), Result);
  });
}

/// A finding arises in one context. The others that run its code can only
/// withhold it, or move it to code that yet others run.
Findings tryCases(ArrayRef<CheckInfo> Checks, Screening &Screened,
                  const AnalysisOptions &Options) {
  std::map<Case, Ruling> Rulings;
  std::vector<Case> Cases;
  std::vector<Screening::Claim> Claims;
  do {
    Cases = Screened.cases();
    rule(Checks, Screened, Cases, Options, Rulings);
    Claims.clear();
    for (const Case &Members : Cases)
      Claims.emplace_back(&Members, Rulings[Members].Places);
  } while (Screened.addWitnesses(Claims));

  Findings Found;
  for (const CheckInfo &Check : Checks)
    for (const Case &Members : Cases)
      copy_if(Rulings[Members].Found, std::back_inserter(Found),
              [&](const Finding &F) { return F.Check == Check.Name; });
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
                   const AnalysisOptions &Options) {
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
      Options);
  Findings Found = mergeByCause(tryCases(Checks, Screened, Options));
  weighTogether(P, Found);

  std::map<Location, std::string> Skipped;
  for (const Function &F : P.Functions)
    if (!F.NotAnalysed.empty())
      Skipped[F.Text.Begin] = "'" + F.Spelling + "', because " + F.NotAnalysed;
  // For shallow contexts that is the rule, and what is cut off is known by its
  // members.
  if (!P.Written.HasShallowContexts)
    for (const FunctionId F : Screened.overLimit())
      Skipped[P.Functions[F].Text.Begin] =
          "all the calls of '" + P.Functions[F].Spelling +
          "', because their callers expand to too many steps";
  for (const FunctionId F : Screened.abandoned())
    Skipped[P.Functions[F].Text.Begin] =
        "'" + P.Functions[F].Spelling +
        "', because too many of its values reach each other";
  for (const auto &[At, What] : Skipped) {
    Found.push_back(Finding::gap(Gap::Limit, At, What));
    Found.back().Check = checkForGaps(Checks);
  }
  return Found;
}

} // namespace tensorlife
