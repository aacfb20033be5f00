#include <torch/torch.h>

double train(torch::nn::Linear &model) {
  std::vector<torch::Tensor> losses;
  for (int step = 0; step < 100; ++step) {
    torch::Tensor loss = model(torch::randn({64, 64})).mean();
    loss.backward();
    losses.push_back(loss);
  }
  return torch::stack(losses).mean().item<double>();
}
