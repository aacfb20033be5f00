// RUN: %check_tensorlife %s --checks=tensor-*,-tensor-missing-no-grad
// A layer keeps a penalty that is differentiated by way of the module system.
// Each case has a layer type of its own, so that no case excuses another.
#include "Training.h"

template <int Case>
struct Sparse : torch::nn::Module {
  Tensor forward(Tensor input) {
    Tensor output = encoder(input);
    penalty = output.abs().mean();
    return output;
  }

  Encoder encoder = register_module("encoder", Encoder());
  Tensor penalty;
};

void calledThroughASequential() {
  const auto layer = std::make_shared<Sparse<0>>();
  torch::nn::Sequential network(layer);
  for (int step = 0; step < stepCount(); ++step) {
    Tensor loss = network->forward(nextBatch()).mean();
    (loss + layer->penalty).backward();
  }
}

void calledThroughAnAnyModule() {
  const auto layer = std::make_shared<Sparse<1>>();
  torch::nn::AnyModule erased(layer);
  for (int step = 0; step < stepCount(); ++step) {
    Tensor loss = erased.forward(nextBatch()).mean();
    (loss + layer->penalty).backward();
  }
}

void readThroughASequential() {
  const auto layer = std::make_shared<Sparse<2>>();
  torch::nn::Sequential network(layer);
  for (int step = 0; step < stepCount(); ++step) {
    Tensor loss = layer->forward(nextBatch()).mean();
    (loss + network->ptr<Sparse<2>>(0)->penalty).backward();
  }
}

void readThroughADowncast() {
  const auto layer = std::make_shared<Sparse<3>>();
  for (int step = 0; step < stepCount(); ++step) {
    Tensor loss = layer->forward(nextBatch()).mean();
    for (const auto &module : layer->modules())
      if (const auto sparse = std::dynamic_pointer_cast<Sparse<3>>(module))
        loss = loss + sparse->penalty;
    loss.backward();
  }
}

void readThroughApply() {
  const auto layer = std::make_shared<Sparse<4>>();
  for (int step = 0; step < stepCount(); ++step) {
    Tensor loss = layer->forward(nextBatch()).mean();
    layer->apply([&](torch::nn::Module &module) {
      if (const auto *sparse = module.as<Sparse<4>>())
        loss = loss + sparse->penalty;
    });
    loss.backward();
  }
}

struct Accumulating : torch::nn::Module {
  void forward(const Tensor &input) { cost += encoder(input).mean(); }

  Encoder encoder = register_module("encoder", Encoder());
  Tensor cost = register_buffer("cost", torch::zeros({}));
};

void readThroughNamedBuffers() {
  Accumulating layer;
  for (int step = 0; step < stepCount(); ++step)
    layer.forward(nextBatch());
  layer.named_buffers()["cost"].backward();
}
