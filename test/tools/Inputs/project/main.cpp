#include <vector>

#include "history.h"

int main() {
  torch::nn::Linear model(64, 64);
  std::vector<torch::Tensor> losses;
  for (int step = 0; step < 100; ++step) {
    torch::Tensor loss = model(torch::randn({64, 64})).mean();
    loss.backward();
    remember(losses, loss);
  }
  torch::NoGradGuard guard;
  return torch::stack(losses).mean().item<double>() > score(model);
}
