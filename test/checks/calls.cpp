// RUN: %check_tensorlife %s
// The ways of calling that the engine follows.
#include "Training.h"

static void descend(std::vector<Tensor> &log, const Tensor &loss, int depth) {
  if (depth > 0)
    return descend(log, loss, depth - 1);
  log.push_back(loss); // warning: tensor-undetached-log //=> log.push_back(loss.detach());
}

double recursion(Encoder &model) {
  std::vector<Tensor> log;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor loss = model(nextBatch()).mean();
    loss.backward();
    descend(log, loss, 3);
  }
  return total(torch::stack(log));
}

struct TapImpl : torch::nn::Module {
  Tensor forward(Tensor input) {
    activations.push_back(input); // warning: tensor-undetached-log // note: detach() throws on an undefined tensor
    return input;
  }

  std::vector<Tensor> activations;
};
TORCH_MODULE(Tap);

double layerOfASequential() {
  torch::nn::Sequential model(torch::nn::Linear(512, 512));
  Tap tap;
  model->push_back(tap);
  for (int step = 0; step < stepCount(); ++step)
    model->forward(nextBatch()).mean().backward();
  return total(torch::stack(tap->activations));
}

double anyModule() {
  torch::nn::AnyModule model{Encoder()};
  //=> torch::NoGradGuard no_grad;
  return total(model.forward(nextBatch())); // warning: tensor-missing-no-grad
}

double callable() {
  Encoder model;
  const std::function<double()> score = [&] {
    //=> torch::NoGradGuard no_grad;
    return total(model(nextBatch())); // warning: tensor-missing-no-grad
  };
  return score();
}
