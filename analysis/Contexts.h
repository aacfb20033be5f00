//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A program, analysed from each of its entries.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CONTEXTS_H
#define TENSORLIFE_ANALYSIS_CONTEXTS_H

#include "analysis/Context.h"
#include <deque>
#include <map>

namespace tensorlife {

using DriverFilter = llvm::function_ref<bool(const Function &Driver)>;

/// An edit changes every context that runs its text, so this also finds those.
class Contexts {
public:
  template <typename T>
  using Instances = llvm::SmallVector<std::pair<const Context *, T>, 1>;

  explicit Contexts(const Program &P, DriverFilter IsWanted = nullptr);

  auto begin() const { return All.begin(); }
  auto end() const { return All.end(); }
  size_t size() const { return All.size(); }

  /// The frames of \p F, and of the other instantiations of its template.
  const Instances<FrameId> &activationsOf(const Function &F) const {
    return Activations.at(F.Text.Begin);
  }

  /// The assignments and the appends that are written at \p At.
  const Instances<StepId> &storesAt(Location At) const { return Stores.at(At); }

private:
  const Context &add(const Program &P, Function Driver);

  std::deque<Context> All;
  std::map<Location, Instances<FrameId>> Activations;
  std::map<Location, Instances<StepId>> Stores;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CONTEXTS_H
