//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Makes a context for each driver, and for each function that those leave out.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_SCREENING_H
#define TENSORLIFE_ANALYSIS_SCREENING_H

#include "analysis/Contexts.h"
#include "analysis/Verdict.h"
#include "analysis/calls/CallGraph.h"
#include "analysis/reuse/Fingerprints.h"
#include "analysis/reuse/Memo.h"
#include "llvm/ADT/IntEqClasses.h"
#include <deque>

namespace tensorlife {

using DriverFilter = llvm::function_ref<bool(const Function &Driver)>;

struct AnalysisOptions {
  unsigned Jobs = 1;
  /// If it is given, only these drivers get contexts.
  DriverFilter IsWanted = nullptr;
  /// If it is given, only the contexts that have changed since are built.
  Memo *Earlier = nullptr;
};

/// Suspects and their witnesses, as indices. No context outside a case runs the
/// code of its findings, so each case can be judged alone.
using Case = std::vector<unsigned>;

/// A context takes megabytes, and in most of them there is nothing to find. So
/// each is looked at alone, and is dropped unless it is a suspect.
class Screening {
public:
  using Predicate = llvm::function_ref<bool(const Context &)>;

  /// \p IsSuspect is called on several threads at once, during construction.
  Screening(const Program &P, Predicate IsSuspect,
            const AnalysisOptions &Options = {});

  /// At first, each suspect is a case of its own.
  std::vector<Case> cases() const;

  /// The places that a case's findings are about.
  using Claim = std::pair<const Case *, llvm::ArrayRef<Location>>;
  /// Joins each case with the contexts that run its places. Returns whether any
  /// has grown.
  bool addWitnesses(llvm::ArrayRef<Claim> Claims);

  /// Covers all that the finders can read in \p Members. It takes a memo.
  Digest keyOf(const Case &Members) const;
  /// Builds those contexts of \p Cases that were dropped or only recalled.
  std::vector<Contexts> open(llvm::ArrayRef<Case> Cases);
  /// The contexts of all cases together.
  Contexts openAll();

  /// For each context that grew too large, the first function that it left out.
  FunctionList overLimit() const;
  /// The functions that are too costly even without their calls.
  FunctionList abandoned() const;

private:
  struct Entry {
    /// How much of Found is filled in.
    enum Depth : uint8_t { Unseen, Sketched, Solved };

    Function Driver;
    const Summaries *Known = nullptr; ///< Those that there were at its turn.
    Depth Seen = Unseen;
    Verdict Found = {};
    std::unique_ptr<const Context> Kept = nullptr;
  };
  using EntryList = std::vector<Entry *>;
  using FunctionFilter = llvm::function_ref<bool(FunctionId)>;

  Entry *add(Function Driver);
  bool isWanted(const Function &Driver) const {
    return !Options.IsWanted || Options.IsWanted(Driver);
  }
  bool isWitnessOnly(const Function &Driver) const;

  Digest keyOf(const Entry &Each, llvm::StringRef Question) const;
  template <typename Callable>
  auto recallOr(const Entry &Each, llvm::StringRef Question,
                Callable Compute) const {
    using Answer = decltype(Compute());
    if (!Options.Earlier)
      return Compute();
    const Digest Key = keyOf(Each, Question);
    if (std::optional<Answer> Old = Options.Earlier->recall<Answer>(Key))
      return std::move(*Old);
    Answer New = Compute();
    Options.Earlier->remember(Key, New);
    return New;
  }
  const Context &build(Entry &Each) const;
  void judge(Entry &Each, Predicate IsSuspect) const;
  void screen(const EntryList &List, Predicate IsSuspect) const;

  std::vector<FunctionList> pickSummarised(const EntryList &Roots) const;
  std::vector<EntryList> summariseLayers(llvm::ArrayRef<FunctionList> Layers,
                                         Predicate IsSuspect);
  void settleModes(const EntryList &Roots, llvm::ArrayRef<EntryList> Layers,
                   Predicate IsSuspect);
  void screenLeftovers(Predicate IsSuspect);
  void solveIfWitness(Entry &Each, FunctionFilter HoldsPlace,
                      FunctionFilter Leads) const;
  void solveWitnesses(const FunctionList &Holding);

  const Program &P;
  const AnalysisOptions Options;
  const CallGraph Calls;
  std::optional<Fingerprints> Prints;
  std::deque<Function> SummaryFacts;
  std::deque<Summaries> Known{1}; ///< Before each layer, and after the last.
  FunctionSet Wasteful;           ///< Those under which a finding may start.
  FunctionSet UnderTests;         ///< All that the mere witnesses may run.
  std::deque<Entry> Entries;
  llvm::IntEqClasses Joined; ///< Of the entries, into cases.
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_SCREENING_H
