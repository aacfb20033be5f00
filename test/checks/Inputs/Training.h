// A small model and its data, for the checks' tests.
#pragma once

#include <cuda_runtime_api.h>
#include <torch/script.h>
#include <torch/torch.h>

using torch::Tensor;

// The checks can't see this, as with anything in another file.
torch::Device pickDevice();

inline int stepCount() { return std::rand() % 8; }
inline bool coinFlip() { return std::rand() % 2; }

struct EncoderImpl : torch::nn::Module {
  EncoderImpl() : body(register_module("body", torch::nn::Linear(512, 512))), head(register_module("head", torch::nn::Linear(512, 512))) { to(pickDevice()); }

  Tensor forward(const Tensor &input) { return head(body(input).tanh()); }

  torch::nn::Linear body, head;
};
TORCH_MODULE(Encoder);

inline Tensor nextBatch() { return torch::rand({256, 512}, pickDevice()); }

inline double total(const Tensor &values) { return values.sum().item<double>(); }

inline void trainOnce(Encoder &model) { model(nextBatch()).square().mean().backward(); }
