// Trains a small network correctly, but wastes memory in three places.

#include <torch/torch.h>

#include <iostream>
#include <vector>

constexpr int64_t Batch = 1024;
constexpr int64_t Width = 256;

int main() {
  torch::manual_seed(0);
  torch::Device Device(torch::cuda::is_available() ? "cuda" : "cpu");
  torch::nn::Linear Model(Width, Width);
  Model->to(Device);
  torch::optim::SGD Optimizer(Model->parameters(), /*lr=*/0.1);

  // Estimate the mean of the inputs from a sample.
  std::vector<torch::Tensor> Samples;
  for (int I = 0; I < 16; ++I)
    Samples.push_back(torch::rand({Batch, Width}, Device));
  torch::Tensor Mean = torch::cat(Samples).mean(0);

  torch::Tensor Data;
  std::vector<torch::Tensor> Spreads;
  for (int Epoch = 0; Epoch < 10; ++Epoch) {
    Data = torch::rand({16 * Batch, Width}, Device);
    torch::Tensor Output = Model(Data - Mean);
    torch::Tensor Loss = torch::mse_loss(Output, Data.sin());
    Spreads.push_back(Output.abs().std());

    Optimizer.zero_grad();
    Loss.backward();
    Optimizer.step();
  }

  std::cout << "mean spread: " << torch::stack(Spreads).mean().item<double>()
            << '\n';
}
