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

struct KeepsOneOfItsResults : torch::autograd::Function<KeepsOneOfItsResults> {
  static variable_list forward(AutogradContext *context, const Tensor &input) {
    const Tensor first = input.exp();
    context->saved_data["first"] = first; // warning: tensor-reference-cycle
    return {first, input.sin()};
  }
};

struct Pairs : torch::CustomClassHolder {
  Tensor distances() const { return stored; }
  Tensor squares() const { return stored.square(); }
  Tensor stored;
};

struct KeepsTheOwnerOfItsResult : torch::autograd::Function<KeepsTheOwnerOfItsResult> {
  static Tensor forward(AutogradContext *context, const Tensor &, c10::intrusive_ptr<Pairs> pairs) {
    context->saved_data["pairs"] = pairs; // warning: tensor-reference-cycle
    return pairs->distances();
  }
};

struct KeepsAnotherObject : torch::autograd::Function<KeepsAnotherObject> {
  static Tensor forward(AutogradContext *context, const Tensor &, c10::intrusive_ptr<Pairs> pairs) {
    context->saved_data["pairs"] = pairs;
    return pairs->squares();
  }
};

void hooks(Encoder &model) {
  const Tensor output = model(nextBatch());
  const Tensor signs = output.detach().sign();
  output.register_hook([signs](const Tensor &gradient) { return gradient * signs; });
  output.register_hook([output](const Tensor &gradient) { return gradient * output.sign(); }); // warning: tensor-reference-cycle
  output.sum().backward();
}

void hookByReference(Encoder &model) {
  const Tensor output = model(nextBatch());
  output.register_hook([&output](const Tensor &gradient) { return gradient * output.sign(); });
  output.sum().backward();
}
