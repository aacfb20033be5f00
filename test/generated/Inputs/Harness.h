// What every generated program may use.
#pragma once

#include <ATen/autocast_mode.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAGuard.h>
#include <cuda_runtime_api.h>
#include <torch/torch.h>

#include <deque>
#include <future>
#include <list>
#include <span>
#include <sstream>
#include <thread>

using torch::Tensor;
using TensorList = std::vector<Tensor>;

// These are in Runner.cpp, which the checks don't see.
torch::Device device();
bool skips(int step);
bool stops(int step);
// The order of the events becomes part of the program's result.
void record(int event);

// This stands for a kernel that follows a table of pointers. It never runs.
void launchOverTable(const float **table, int count);

struct ModelImpl : torch::nn::Module {
  ModelImpl() { to(device()); }
  Tensor forward(const Tensor &input) { return head(body(input).tanh()); }

  torch::nn::Linear body = register_module("body", torch::nn::Linear(128, 128));
  torch::nn::Linear head = register_module("head", torch::nn::Linear(128, 128));
};
TORCH_MODULE(Model);

inline Tensor batch() { return torch::rand({128, 128}, device()); }

// dim() is inline, so AddressSanitizer sees a read of the tensor, which it would not inside libtorch.
inline double total(const Tensor &values) { return values.dim() + values.sum().item<double>(); }

inline void train(Model &model) { model(batch()).square().mean().backward(); }

// The leaf lets this run whether or not the values have a graph.
inline void learn(const Tensor &values) { (values.mean() + torch::zeros({}).requires_grad_()).backward({}, true); }

inline double gradients(Model &model) {
  double sum = 0;
  for (const Tensor &parameter : model->parameters())
    if (parameter.grad().defined())
      sum += total(parameter.grad().abs());
  return sum;
}
