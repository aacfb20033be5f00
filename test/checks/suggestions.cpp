// Each suggestion is one that a reviewer could accept.
// RUN: cp %s %t.cpp
// RUN: %exits 1 %tensorlife check --fix --unsafe-fixes %t.cpp -- %torch_flags -I%S/Inputs
// RUN: grep -v '^ *//' %t.cpp | FileCheck %s
#include "Training.h"

#include <ATen/autocast_mode.h>

// Autocast still ends before backward().
// CHECK-LABEL: void skipsTheWayBack
// CHECK: set_enabled(true);
// CHECK-NEXT: std::shared_ptr<void> restore(nullptr, [&](void *) { at::autocast::set_enabled(false); });
// CHECK: continue;
// CHECK-NEXT: restore.reset();
// CHECK-NEXT: backward();
void skipsTheWayBack(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step) {
    at::autocast::set_enabled(true);
    const Tensor loss = model(nextBatch()).mean();
    if (coinFlip())
      continue;
    at::autocast::set_enabled(false);
    loss.backward();
  }
}

// CHECK-LABEL: void wayBackEndsTheBlock
// CHECK-NEXT: torch::NoGradGuard no_grad;
// CHECK-NOT: set_enabled
// CHECK: total(
void wayBackEndsTheBlock(Encoder &model) {
  torch::GradMode::set_enabled(false);
  if (coinFlip())
    return;
  total(model(nextBatch()));
  torch::GradMode::set_enabled(true);
}

// The guard does the job of a detach(), so none is stacked on it.
// CHECK-LABEL: double scriptedLog
// CHECK: torch::NoGradGuard no_grad;
// CHECK-NOT: detach
// CHECK: return
double scriptedLog(torch::jit::Module &model) {
  std::vector<Tensor> scores;
  for (int step = 0; step < stepCount(); ++step)
    scores.push_back(model.forward({nextBatch()}).toTensor().mean());
  return total(torch::stack(scores));
}

// Clearing the list would change the count.
// CHECK-LABEL: size_t countsItsEntries
// CHECK-NOT: clear
// CHECK: return
size_t countsItsEntries() {
  std::vector<Tensor> seen;
  for (int step = 0; step < stepCount(); ++step)
    seen.push_back(nextBatch());
  return seen.size();
}

// Moved up, the free would get the new block's variable before it is set.
// CHECK-LABEL: void freesAfterASwap
// CHECK: cudaMalloc(&other
// CHECK: cudaFree(other);
void freesAfterASwap(size_t bytes) {
  void *block = nullptr;
  cudaMalloc(&block, bytes);
  void *other = nullptr;
  cudaMalloc(&other, bytes * 2);
  std::swap(block, other);
  cudaFree(other);
  cudaFree(block);
}

// CHECK-LABEL: void stateStartsUndefined
// CHECK: if (state.defined()) state = state.detach();
void stateStartsUndefined(Encoder &model) {
  Tensor state;
  for (int step = 0; step < stepCount(); ++step) {
    state = model(state.defined() ? state : nextBatch());
    state.mean().backward({}, true);
  }
}
