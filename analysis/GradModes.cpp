//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows guards and manual switches of the grad mode.
///
//===----------------------------------------------------------------------===//

#include "analysis/GradModes.h"
#include "analysis/Dataflow.h"

namespace tensorlife {
namespace {

struct GuardStack {
  /// The mode outside every guard, and then under each one.
  using State = llvm::SmallVector<GradMode, 4>;

  static bool join(State &Into, const State &From) {
    // Depths differ only on the way to a handler, where the guards unwind.
    bool Changed = From.size() < Into.size();
    Into.truncate(std::min(Into.size(), From.size()));
    for (auto [Mine, Theirs] : llvm::zip(Into, From))
      if (Mine != Theirs && Mine != GradMode::Unknown) {
        Mine = GradMode::Unknown;
        Changed = true;
      }
    return Changed;
  }

  void transfer(StepId S, State &Now) const {
    const Instruction &I = E.instruction(S);
    if (I.Kind == Opcode::EnterGuard)
      Now.push_back(I.Mode);
    else if (I.Kind == Opcode::LeaveGuard && Now.size() > 1)
      Now.pop_back();
    else if (I.Kind == Opcode::SetGradMode)
      Now.back() = I.Mode;
  }

  const Expansion &E;
};

} // namespace

std::vector<GradMode> computeGradModes(const Expansion &E,
                                       llvm::ArrayRef<StepId> Order) {
  std::vector<GradMode> Modes(E.Steps.size(), GradMode::Unknown);
  Dataflow<GuardStack>(E, Order, {E}, {GradMode::On})
      .forEach([&](StepId S, const GuardStack::State &Now) {
        Modes[S.index()] = Now.back();
      });
  return Modes;
}

} // namespace tensorlife
