// RUN: %check_tensorlife %s
// One function serves training and evaluation, and leaves autograd on.
#include "Training.h"

enum class Phase { Train,
                   Test };

static void epoch(torch::nn::Linear &model, Phase phase) {
  if (phase == Phase::Train)
    model->train();
  else
    model->eval();
  for (int step = 0; step < 8; ++step) {
    torch::Tensor loss = model(torch::rand({8, 8})).sum(); // warning: tensor-missing-no-grad: in evaluation too
    if (phase == Phase::Train)
      loss.backward();
  }
}

static void guardedEpoch(torch::nn::Linear &model, Phase phase) {
  if (phase == Phase::Train)
    model->train();
  else
    model->eval();
  torch::AutoGradMode mode(phase == Phase::Train);
  for (int step = 0; step < 8; ++step) {
    torch::Tensor loss = model(torch::rand({8, 8})).sum();
    if (phase == Phase::Train)
      loss.backward();
  }
}

void fit() {
  torch::nn::Linear model(8, 2);
  epoch(model, Phase::Train);
  epoch(model, Phase::Test);
  guardedEpoch(model, Phase::Train);
  guardedEpoch(model, Phase::Test);
}
