// RUN: %check_tensorlife %s
#include "Training.h"

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct KeepsItsResult : torch::autograd::Function<KeepsItsResult> {
  static Tensor forward(AutogradContext *context, const Tensor &input) {
    Tensor result = input.exp();
    context->saved_data["result"] = result; // warning: tensor-reference-cycle
    return result;
  }
  static variable_list backward(AutogradContext *context, variable_list grads) { return {grads[0] * context->saved_data["result"].toTensor()}; }
};

struct KeepsItsInput : torch::autograd::Function<KeepsItsInput> {
  static Tensor forward(AutogradContext *context, const Tensor &input) {
    context->saved_data["input"] = input;
    return input.square();
  }
  static variable_list backward(AutogradContext *context, variable_list grads) { return {2 * grads[0] * context->saved_data["input"].toTensor()}; }
};

void gradientsKeepTheirGraphs() {
  Encoder model;
  for (int step = 0; step < stepCount(); ++step)
    model(nextBatch()).square().mean().backward({}, true, /*create_graph=*/true); // warning: tensor-reference-cycle
}

void gradientsAreReset() {
  Encoder model;
  for (int step = 0; step < stepCount(); ++step) {
    model(nextBatch()).square().mean().backward({}, true, /*create_graph=*/true);
    model->zero_grad();
  }
}
