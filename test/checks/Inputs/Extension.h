// A library that adds operators to libtorch's.
#pragma once
#pragma clang system_header

#include <torch/torch.h>

namespace extension {
std::tuple<torch::Tensor, torch::Tensor> segmentMax(torch::Tensor values, const torch::Tensor &offsets);
torch::Tensor suppress(const torch::Tensor &boxes, double threshold);
torch::Tensor gradient(const torch::Tensor &result, const torch::Tensor &input);
torch::Tensor differentiate(const torch::Tensor &loss);
void minimise(const torch::Tensor &loss);
torch::Tensor descend(const torch::Tensor &loss, torch::optim::Optimizer &optimizer);
} // namespace extension
