// A library that adds operators to libtorch's.
#pragma once
#pragma clang system_header

#include <torch/torch.h>

namespace extension {
std::tuple<torch::Tensor, torch::Tensor> segmentMax(torch::Tensor values, const torch::Tensor &offsets);
torch::Tensor suppress(const torch::Tensor &boxes, double threshold);
void minimise(const torch::Tensor &loss);
torch::Tensor descend(const torch::Tensor &loss, torch::optim::Optimizer &optimizer);
} // namespace extension
