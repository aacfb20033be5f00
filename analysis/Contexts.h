//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The contexts that the checks look at together.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_CONTEXTS_H
#define TENSORLIFE_ANALYSIS_CONTEXTS_H

#include "analysis/Context.h"
#include <map>

namespace tensorlife {

/// An edit changes every context that runs its text, so this also finds those.
class Contexts {
public:
  template <typename T>
  using Instances = llvm::SmallVector<std::pair<const Context *, T>, 1>;

  /// \p Suspects are those of \p All that have a finding by themselves.
  Contexts(llvm::ArrayRef<const Context *> All,
           llvm::ArrayRef<const Context *> Suspects);

  /// Where to look for findings. The others can only withhold one.
  auto suspects() const { return llvm::make_pointee_range(Suspects); }

  auto begin() const { return llvm::make_pointee_range(All).begin(); }
  auto end() const { return llvm::make_pointee_range(All).end(); }
  size_t size() const { return All.size(); }

  /// The frames of \p F, and of the other instantiations of its template.
  const Instances<FrameId> &activationsOf(const Function &F) const {
    return Activations.at(F.Text.Begin);
  }

  /// The assignments and the appends that are written at \p At.
  llvm::ArrayRef<std::pair<const Context *, StepId>>
  storesAt(Location At) const;

  /// Visits the values that \p F defines at \p At, in each of its activations.
  void forEachValueAt(
      const Function &F, Location At,
      llvm::function_ref<void(const Context &, ValueId)> Visit) const;

private:
  std::vector<const Context *> All, Suspects;
  std::map<Location, Instances<FrameId>> Activations;
  std::map<Location, Instances<StepId>> Stores;
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_CONTEXTS_H
