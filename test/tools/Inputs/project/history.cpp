#include "history.h"

void remember(std::vector<torch::Tensor> &losses, const torch::Tensor &loss) {
  losses.push_back(loss);
}

double score(torch::nn::Linear &model) {
  std::vector<torch::Tensor> errors;
  for (int step = 0; step < 100; ++step)
    errors.push_back(model(torch::randn({64, 64})).mean());
  return torch::stack(errors).mean().item<double>();
}
