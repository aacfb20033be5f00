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

#include "analysis/autograd/GradModes.h"
#include "analysis/Dataflow.h"

namespace tensorlife {
namespace {

struct GuardStack {
  /// The mode outside every guard, and then under each one.
  using State = llvm::SmallVector<Mode, 4>;

  static bool join(State &Into, const State &From) {
    // Depths differ only on the way to a handler, where the guards unwind.
    bool Changed = From.size() < Into.size();
    Into.truncate(std::min(Into.size(), From.size()));
    for (auto [Mine, Theirs] : llvm::zip(Into, From))
      if (Mine != Theirs && Mine != Mode::Unknown) {
        Mine = Mode::Unknown;
        Changed = true;
      }
    return Changed;
  }

  void transfer(StepId S, State &Now) const {
    const Instruction &I = Flow.instruction(S);
    if (I.Kind == Opcode::EnterGuard)
      Now.push_back(I.To);
    else if (I.Kind == Opcode::LeaveGuard && Now.size() > 1)
      Now.pop_back();
    else if (I.Kind == Opcode::SetMode && I.Sets == Switch::Autograd)
      Now.back() = I.To;
  }

  const Expansion &Flow;
};

} // namespace

std::vector<Mode> computeGradModes(const Expansion &Flow,
                                   llvm::ArrayRef<StepId> Order) {
  std::vector<Mode> Modes(Flow.Steps.size(), Mode::Unknown);
  Dataflow<GuardStack>(Flow, Order, {Flow}, {Mode::On})
      .forEach([&](StepId S, const GuardStack::State &Now) {
        Modes[S.index()] = Now.back();
      });
  return Modes;
}

} // namespace tensorlife
