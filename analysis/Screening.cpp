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

#include "analysis/Screening.h"
#include "analysis/calls/Callbacks.h"
#include "analysis/calls/Entries.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;

namespace tensorlife {

template <typename Range, typename Callable>
static void forEachInParallel(Range &&Items, unsigned Jobs, Callable Visit) {
  if (Jobs <= 1) {
    for_each(Items, Visit);
    return;
  }
  DefaultThreadPool Pool(hardware_concurrency(Jobs));
  for (auto &Item : Items)
    Pool.async([&] { Visit(Item); });
  Pool.wait();
}

void Screening::screen(Entry &New, Predicate IsSuspect) const {
  auto Ctx = std::make_unique<const Context>(P, New.Driver);
  SetVector<FunctionId> Expanded;
  for (const Frame &F : drop_begin(Ctx->Flow.Frames))
    Expanded.insert(F.Callee);
  append_range(New.Expanded, Expanded);
  append_range(New.Unfollowed, Ctx->Flow.Unfollowed);
  New.Callbacks = unguardedCallbacks(*Ctx);
  New.OverLimit = Ctx->Flow.OverLimit;
  New.IsSuspect = IsSuspect(*Ctx);
  if (New.IsSuspect)
    New.Kept = std::move(Ctx);
}

Screening::Screening(const Program &P, Predicate IsSuspect,
                     DriverFilter IsWanted, unsigned Jobs)
    : P(P), Jobs(Jobs) {
  for (Function &Driver : makeDrivers(P))
    if (!IsWanted || IsWanted(Driver))
      Entries.emplace_back(std::move(Driver));
  forEachInParallel(Entries, Jobs,
                    [&](Entry &Each) { screen(Each, IsSuspect); });

  SetVector<FunctionId> Unfollowed;
  DenseSet<FunctionId> Expanded, Unguarded;
  auto Note = [&](const Entry &Each) {
    Unguarded.insert(Each.Callbacks.begin(), Each.Callbacks.end());
    Unfollowed.insert(Each.Unfollowed.begin(), Each.Unfollowed.end());
    Expanded.insert(Each.Expanded.begin(), Each.Expanded.end());
  };
  for_each(Entries, Note);

  // A call that was not followed may need what the others don't. Functions
  // that only call each other have had no entry at all.
  size_t Done = 0;
  for (const FunctionId F : P.Functions.ids()) {
    if (P.Functions[F].IsDefined && P.Functions[F].IsRelevant &&
        !Expanded.contains(F))
      Unfollowed.insert(F);
    while (Done != Unfollowed.size()) {
      const FunctionId Next = Unfollowed[Done++];
      Function Driver = makeDriver(P, Next, Unguarded.contains(Next));
      if (!P.Functions[Next].NotAnalysed.empty() ||
          (IsWanted && !IsWanted(Driver)))
        continue;
      screen(Entries.emplace_back(std::move(Driver)), IsSuspect);
      Note(Entries.back());
    }
  }
}

bool Screening::keepThoseRunning(ArrayRef<Location> Places) {
  std::vector<Location> Sorted = Places;
  sort(Sorted);
  auto HoldsOne = [&](FunctionId F) {
    const Range Text = P.Functions[F].Text;
    const auto Next = lower_bound(Sorted, Text.Begin);
    return Next != Sorted.end() && Text.contains(*Next);
  };
  std::vector<Entry *> Dropped;
  for (Entry &Each : Entries)
    if (!Each.Kept && any_of(Each.Expanded, HoldsOne))
      Dropped.push_back(&Each);
  forEachInParallel(Dropped, Jobs, [&](Entry *Each) {
    Each->Kept = std::make_unique<const Context>(P, Each->Driver);
  });
  return !Dropped.empty();
}

Contexts Screening::kept() const {
  std::vector<const Context *> Kept, Suspects;
  for (const Entry &Each : Entries) {
    if (Each.Kept)
      Kept.push_back(Each.Kept.get());
    if (Each.IsSuspect)
      Suspects.push_back(Each.Kept.get());
  }
  return {Kept, Suspects};
}

std::vector<const Function *> Screening::overLimit() const {
  std::vector<const Function *> Found;
  for (const Entry &Each : Entries)
    if (Each.OverLimit)
      Found.push_back(Each.OverLimit);
  return Found;
}

} // namespace tensorlife
