#pragma once
#include <torch/torch.h>

void remember(std::vector<torch::Tensor> &losses, const torch::Tensor &loss);
double score(torch::nn::Linear &model);
