// RUN: %check_tensorlife %s
// A layer in a ModuleList is known by the weights that it registered.
#include "Training.h"

struct ScaleImpl : torch::nn::Module {
  Tensor gain = register_parameter("gain", torch::ones({512}));
  Tensor forward(const Tensor &input) { return (input * gain).tanh(); }
};
TORCH_MODULE(Scale);

struct StackImpl : torch::nn::Module {
  StackImpl() { layers->push_back(Scale()); }
  Tensor bySubscript(const Tensor &input) { return layers[0]->as<Scale>()->forward(input); }
  Tensor byAt(const Tensor &input) { return layers->at<ScaleImpl>(0).forward(input); }
  Tensor byLoop(Tensor value) {
    for (const auto &layer : *layers)
      value = layer->as<Scale>()->forward(value);
    return value;
  }
  torch::nn::ModuleList layers = register_module("layers", torch::nn::ModuleList());
};
TORCH_MODULE(Stack);

double listedBySubscript() {
  Stack stack;
  //=> torch::NoGradGuard no_grad;
  return total(stack->bySubscript(nextBatch())); // warning: tensor-missing-no-grad
}

double listedByAt() {
  Stack stack;
  //=> torch::NoGradGuard no_grad;
  return total(stack->byAt(nextBatch())); // warning: tensor-missing-no-grad
}

double listedByLoop() {
  Stack stack;
  //=> torch::NoGradGuard no_grad;
  return total(stack->byLoop(nextBatch())); // warning: tensor-missing-no-grad
}

double listedAndFrozen() {
  Stack stack;
  for (Tensor &weight : stack->parameters())
    weight.requires_grad_(false);
  return total(stack->byLoop(nextBatch()));
}
