// Two checks object to one store. Together they give one finding with both fixes.
// RUN: %check_tensorlife %s

// Alone, each reports it.
// RUN: %exits 1 %tensorlife check --checks='-*,tensor-undetached-log' %s -- %torch_flags -I%S/Inputs \
// RUN:   | FileCheck %s --check-prefix=LOG --implicit-check-not='[tensor-'
// RUN: %exits 1 %tensorlife check --checks='-*,tensor-container-outlives-loop' %s -- %torch_flags -I%S/Inputs \
// RUN:   | FileCheck %s --check-prefix=CONTAINER --implicit-check-not='[tensor-'
// LOG: 'outputs' keeps each step's autograd graph {{.*}} [tensor-undetached-log]
// CONTAINER: 'outputs' keeps the device tensors {{.*}} [tensor-container-outlives-loop]
#include "Training.h"

void attachedAndIdle(Encoder &model) {
  std::vector<Tensor> outputs;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    output.mean().backward();
    outputs.push_back(output); // warning: tensor-undetached-log //=> outputs.push_back(output.detach());
  }
  total(torch::cat(outputs));
  //=> outputs.clear();
  trainOnce(model);
}

void oneReleaseDoesForBoth(Encoder &model) {
  Tensor samples;
  for (int step = 0; step < stepCount(); ++step) {
    samples = torch::rand({4096, 512}, pickDevice()); // warning: tensor-allocate-before-free
    const double mean = total(samples);
    //=> samples.reset();
    model(nextBatch() - mean).sum().backward();
  }
}
