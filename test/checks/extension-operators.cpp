// RUN: %check_tensorlife %s
// A library's function from tensors to tensors leaves the training to its caller.
#include "Extension.h"
#include "Training.h"

double onlyEvaluates(const Tensor &offsets) {
  Encoder model;
  return total(std::get<0>(extension::segmentMax(model(nextBatch()), offsets))); // warning: tensor-missing-no-grad
}

void trainsThroughIt(const Tensor &offsets) {
  Encoder model;
  std::get<0>(extension::segmentMax(model(nextBatch()), offsets)).sum().backward();
}

void givesNothingBack() {
  Encoder model;
  extension::minimise(model(nextBatch()).sum());
}

double getsAnObject(torch::optim::SGD &optimizer) {
  Encoder model;
  return total(extension::descend(model(nextBatch()).sum(), optimizer));
}

double resultMayHaveNoGraph() {
  Encoder model;
  std::vector<Tensor> kept;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor boxes = model(nextBatch());
    kept.push_back(extension::suppress(boxes, 0.5));
    boxes.sum().backward();
  }
  return total(torch::cat(kept));
}

double getsALeaf() {
  Encoder model;
  const Tensor input = nextBatch().requires_grad_();
  return total(extension::gradient(model(input).sum(), input));
}

double precedesAStep(torch::optim::SGD &optimizer) {
  Encoder model;
  const double loss = total(extension::differentiate(model(nextBatch()).sum()));
  optimizer.step();
  return loss;
}
