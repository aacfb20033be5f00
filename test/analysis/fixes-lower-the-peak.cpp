// Runs one instance of each automatic fix, before and after it is applied.
// REQUIRES: torch-2
// RUN: rm -rf %t && mkdir %t && cp %s %t/fixed.cpp
// RUN: %exits 1 %tensorlife check --fix %t/fixed.cpp -- %torch_flags -I%project/test/support
// RUN: %tensorlife check %t/fixed.cpp -- %torch_flags -I%project/test/support
// RUN: %cxx %torch_flags -I%project/test/support %s -o %t/original %torch_link
// RUN: %cxx %torch_flags -I%project/test/support %t/fixed.cpp -o %t/fixed %torch_link
// RUN: %t/original > %t/before && %t/fixed > %t/after
// RUN: %python %S/Inputs/compare_peaks.py %t/before %t/after | FileCheck %s

// CHECK:      container: same result, lower peak
// CHECK-NEXT: log: same result, lower peak
// CHECK-NEXT: tensor: same result, lower peak
// CHECK-NEXT: gradient: same result, lower peak
// CHECK-NEXT: owner: same result, lower peak

#include "PeakMeter.h"

using torch::Tensor;

static double idleContainer(torch::Device device) {
  std::vector<Tensor> samples;
  for (int step = 0; step < 8; ++step)
    samples.push_back(torch::rand({256, 512}, device));
  double sum = 0;
  for (const Tensor &sample : samples)
    sum += sample.sum().item<double>();
  return sum + torch::rand({1024, 1024}, device).sum().item<double>();
}

static double undetachedLog(torch::Device device) {
  torch::nn::Linear model(64, 64);
  model->to(device);
  std::vector<Tensor> norms;
  for (int step = 0; step < 8; ++step) {
    Tensor output = model(torch::rand({1024, 64}, device));
    norms.push_back(output.norm());
    output.mean().backward();
  }
  return torch::stack(norms).sum().item<double>() + model->weight.grad().sum().item<double>();
}

static double reboundTensor(torch::Device device) {
  Tensor grid;
  double sum = 0;
  for (int step = 0; step < 3; ++step) {
    grid = torch::rand({1024, 1024}, device);
    sum += grid.sum().item<double>();
  }
  return sum;
}

static double convertedGradient(torch::Device device) {
  Tensor master = torch::zeros({1024, 1024}, device);
  Tensor half = torch::rand({1024, 1024}, torch::dtype(torch::kHalf).device(device));
  double sum = 0;
  for (int step = 0; step < 3; ++step) {
    master.mutable_grad() = half.to(torch::kFloat);
    sum += master.grad().sum().item<double>();
  }
  return sum;
}

struct Workspace {
  explicit Workspace(torch::Device device) : grid(torch::rand({1024, 1024}, device)) {}

  Tensor grid;
};

static double replacedOwner(torch::Device device) {
  auto workspace = std::make_unique<Workspace>(device);
  const double first = workspace->grid.sum().item<double>();
  workspace = std::make_unique<Workspace>(device);
  return first + workspace->grid.sum().item<double>();
}

int main(int argc, char **argv) {

  // A device that is chosen at run time counts as a GPU.
  const torch::Device device(argc > 1 ? argv[1] : "cpu");
  measure("container", [&] { return idleContainer(device); });
  measure("log", [&] { return undetachedLog(device); });
  measure("tensor", [&] { return reboundTensor(device); });
  measure("gradient", [&] { return convertedGradient(device); });
  measure("owner", [&] { return replacedOwner(device); });
}
