//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// AdamW for half-precision weights, with dynamic loss scaling.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_OPTIMIZER_H
#define TENSORLIFE_TRAINER_OPTIMIZER_H

#include "Options.h"
#include "Torch.h"

namespace trainer {

class MixedOptimizer {
public:
  MixedOptimizer(std::vector<torch::Tensor> Parameters, const Options &Chosen);

  /// Multiplying the loss by this keeps small gradients from becoming zero.
  double scale() const { return Scale; }
  bool hasOverflow() const;

  /// Each of these uses up the gradients.
  void step();
  void skipStep();

  void save(torch::serialize::OutputArchive &Archive) const;
  void load(torch::serialize::InputArchive &Archive);

private:
  void convertGradients();
  void dropGradients();
  void roundWeights();

  std::vector<torch::Tensor> Weights;
  /// The same in 32 bits, where small updates are not rounded away.
  std::vector<torch::Tensor> Masters;
  torch::optim::AdamW Adam;
  double Scale;
  int64_t ScaleEvery, GoodSteps = 0;
};

} // namespace trainer

#endif // TENSORLIFE_TRAINER_OPTIMIZER_H
