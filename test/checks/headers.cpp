// RUN: %check_tensorlife %s --checks=tensor-*,-tensor-missing-no-grad
// A header's code is checked and fixed, and what it exposes may be needed elsewhere.
#include "Trainer.h"

void Trainer::step() {
  Tensor loss = model(nextBatch()).mean();
  loss.backward();
  record(loss);
}

// Another file may differentiate the public member.
void Trainer::rollOut() {
  for (int step = 0; step < stepCount(); ++step)
    logProbabilities.push_back(model(nextBatch()).mean());
}

std::vector<Tensor> collectLosses(Encoder &model) {
  std::vector<Tensor> losses;
  for (int step = 0; step < stepCount(); ++step)
    losses.push_back(model(nextBatch()).mean());
  return losses;
}

// This caller needs no graph, but it may not be the only one.
double validate(Encoder &model) { return total(torch::stack(collectLosses(model))); }
