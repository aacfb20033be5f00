//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Analyses a program from each of its entries, without holding them all.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_SCREENING_H
#define TENSORLIFE_ANALYSIS_SCREENING_H

#include "analysis/Contexts.h"
#include "analysis/calls/CallGraph.h"
#include <deque>
#include <memory>

namespace tensorlife {

using DriverFilter = llvm::function_ref<bool(const Function &Driver)>;

/// A context takes megabytes, and in most of them there is nothing to find. So
/// each is looked at alone, and is dropped unless it is a suspect.
class Screening {
public:
  using Predicate = llvm::function_ref<bool(const Context &)>;

  /// \p IsSuspect is called on up to \p Jobs threads at once.
  Screening(const Program &P, Predicate IsSuspect,
            DriverFilter IsWanted = nullptr, unsigned Jobs = 1);

  /// Keeps the contexts that run any of \p Places too. Returns whether that
  /// added one.
  bool keepThoseRunning(llvm::ArrayRef<Location> Places);

  /// In the order of their drivers.
  Contexts kept() const;

  /// For each context that grew too large, the first function that it left out.
  std::vector<const Function *> overLimit() const;
  /// The functions that are too costly even without their calls.
  std::vector<const Function *> abandoned() const;

private:
  struct Entry {
    explicit Entry(Function Driver) : Driver(std::move(Driver)) {}

    Function Driver;
    std::unique_ptr<const Context> Kept;
    std::vector<FunctionId> Expanded, Unfollowed, Callbacks;
    /// Those that it calls with autograd on, and does not expand.
    std::vector<FunctionId> Recording;
    /// Those with a loop in which it cuts a call off.
    std::vector<FunctionId> Cramped;
    const Function *OverLimit = nullptr;
    bool IsAbandoned = false;
    bool IsSuspect = false;
  };
  using EntryList = std::vector<Entry *>;

  Entry *add(Function Driver) {
    return &Entries.emplace_back(std::move(Driver));
  }
  bool isWanted(const Function &Driver) const {
    return !IsWanted || IsWanted(Driver);
  }
  bool isWitnessOnly(const Function &Driver) const;
  using FunctionFilter = llvm::function_ref<bool(FunctionId)>;
  bool mayRun(Entry &Each, FunctionFilter IsPlace, FunctionFilter Leads) const;
  void judge(Entry &Each, std::unique_ptr<const Context> Ctx) const;
  void screen(const EntryList &List) const;
  std::vector<EntryList> summariseLayers(const EntryList &Roots);
  void settleModes(const EntryList &Roots, llvm::ArrayRef<EntryList> Layers);
  void screenLeftovers();

  const Program &P;
  /// These two are valid only during construction.
  Predicate IsSuspect;
  DriverFilter IsWanted;
  unsigned Jobs;
  const CallGraph Calls;
  Summaries Known;
  FunctionSet Wasteful;   ///< Those under which a finding may start.
  FunctionSet UnderTests; ///< All that the mere witnesses may run.
  std::deque<Entry> Entries;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_SCREENING_H
