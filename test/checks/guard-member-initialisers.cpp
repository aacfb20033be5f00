// RUN: %check_tensorlife %s
// Only a library's code calls these classes' implicit constructors.
#include "Training.h"

struct GainImpl : torch::nn::Module {
  Tensor gain = register_parameter("gain", torch::ones({512}));
  Tensor apply(const Tensor &input) { return (input * gain).tanh(); }
};
TORCH_MODULE(Gain);

double inHolder() {
  Gain model;
  //=> torch::NoGradGuard no_grad;
  return total(model->apply(nextBatch())); // warning: tensor-missing-no-grad
}

struct Defaulted : torch::nn::Module {
  Defaulted() = default;
  Tensor gain = register_parameter("gain", torch::ones({512}));
  Tensor apply(const Tensor &input) { return (input * gain).tanh(); }
};

double madeShared() {
  auto model = std::make_shared<Defaulted>();
  //=> torch::NoGradGuard no_grad;
  return total(model->apply(nextBatch())); // warning: tensor-missing-no-grad
}

struct Frozen : torch::nn::Module {
  Tensor gain = register_parameter("gain", torch::ones({512}), false);
  Tensor apply(const Tensor &input) { return (input * gain).tanh(); }
};

double madeFrozen() {
  auto model = std::make_unique<Frozen>();
  return total(model->apply(nextBatch()));
}

// Its constructor would not compile, and nothing calls it.
template <typename T>
struct Unbuildable {
  int size = T::size;
};

int neverBuilt(const std::shared_ptr<Unbuildable<float>> &given) { return given->size; }
