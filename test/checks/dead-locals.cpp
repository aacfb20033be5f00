// RUN: %check_tensorlife %s
#include "Training.h"

void onlyItsMeanIsNeeded(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice()); // warning: tensor-dead-local: 'samples' holds a large tensor
  const double mean = total(samples);
  //=> samples.reset();
  for (int step = 0; step < stepCount(); ++step)
    model(nextBatch() - mean).sum().backward();
}

void readAfterTheWork(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  trainOnce(model);
  total(samples);
}

void aViewIsReadLater(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  const Tensor flat = samples.view(-1);
  trainOnce(model);
  total(flat);
}

float itsDataIsReadLater(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  const float *first = samples.data_ptr<float>();
  trainOnce(model);
  return *first;
}

void notLarge(Encoder &model) {
  Tensor samples = torch::rand({64, 64}, pickDevice());
  total(samples);
  trainOnce(model);
}

void nothingIsAllocatedAfterIt() {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  std::cout << total(samples);
}
