//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Between steps, no gradient of either precision is held.
///
//===----------------------------------------------------------------------===//

#include "Optimizer.h"

namespace trainer {

constexpr double LearningRate = 3e-3;

static std::vector<torch::Tensor>
widen(const std::vector<torch::Tensor> &Weights) {
  std::vector<torch::Tensor> Wide;
  Wide.reserve(Weights.size());
  for (const torch::Tensor &Weight : Weights)
    Wide.push_back(Weight.detach().to(torch::kFloat));
  return Wide;
}

MixedOptimizer::MixedOptimizer(std::vector<torch::Tensor> Parameters,
                               const Options &Chosen)
    : Weights(std::move(Parameters)), Masters(widen(Weights)),
      Adam(Masters, torch::optim::AdamWOptions(LearningRate)),
      Scale(Chosen.LossScale), ScaleEvery(Chosen.ScaleEvery) {}

bool MixedOptimizer::hasOverflow() const {
  // One infinity spoils the sum, and the device is waited for only once.
  torch::Tensor Sum = torch::zeros({}, Masters.front().options());
  for (const torch::Tensor &Weight : Weights)
    Sum += Weight.grad().sum(torch::kFloat);
  return !std::isfinite(Sum.item<float>());
}

void MixedOptimizer::convertGradients() {
  for (size_t I = 0; I < Weights.size(); ++I) {
    Masters[I].mutable_grad() = Weights[I].grad().to(torch::kFloat).div_(Scale);
    // Each original goes at once: 4 bytes a parameter at the peak, and not 6.
    Weights[I].mutable_grad().reset();
  }
}

void MixedOptimizer::dropGradients() {
  for (const torch::Tensor &Weight : Weights)
    Weight.mutable_grad().reset();
}

void MixedOptimizer::roundWeights() {
  const torch::NoGradGuard NoGrad;
  for (size_t I = 0; I < Weights.size(); ++I)
    Weights[I].copy_(Masters[I]);
}

void MixedOptimizer::step() {
  convertGradients();
  Adam.step();
  for (const torch::Tensor &Master : Masters)
    Master.mutable_grad().reset();
  roundWeights();
  if (++GoodSteps % ScaleEvery == 0)
    Scale *= 2;
}

void MixedOptimizer::skipStep() {
  dropGradients();
  GoodSteps = 0;
  Scale /= 2;
}

void MixedOptimizer::save(torch::serialize::OutputArchive &Archive) const {
  Adam.save(Archive);
  Archive.write("masters", c10::IValue(Masters));
  Archive.write("scale", c10::IValue(Scale));
  Archive.write("good_steps", c10::IValue(GoodSteps));
}

void MixedOptimizer::load(torch::serialize::InputArchive &Archive) {
  Adam.load(Archive);
  c10::IValue Saved;
  Archive.read("masters", Saved);
  for (size_t I = 0; I < Masters.size(); ++I)
    Masters[I].copy_(Saved.toTensorList().get(I));
  roundWeights();
  Archive.read("scale", Saved);
  Scale = Saved.toDouble();
  Archive.read("good_steps", Saved);
  GoodSteps = Saved.toInt();
}

} // namespace trainer
