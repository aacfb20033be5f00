#include <torch/torch.h>

double watch(torch::Device device) {
  std::vector<torch::Tensor> frames;
  double sum = 0;
  for (int step = 0; step < 100; ++step) {
    torch::Tensor frame = torch::randn({1024, 1024}, device);
    frames.push_back(frame);
    sum += frames.back().mean().item<double>();
  }
  return sum;
}
