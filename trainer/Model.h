//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// One stage's share of a recurrent language model.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_MODEL_H
#define TENSORLIFE_TRAINER_MODEL_H

#include "Options.h"
#include "Processes.h"
#include "Torch.h"

namespace trainer {

/// A gated recurrence whose gates depend only on its input, so that one matrix
/// product gives them for all times.
class LayerImpl : public torch::nn::Module {
public:
  explicit LayerImpl(int64_t Width);

  /// Takes [Length, Batch, Width], and advances \p State.
  torch::Tensor forward(const torch::Tensor &Input, torch::Tensor &State);

private:
  torch::nn::Linear In, Out;
};
TORCH_MODULE(Layer);

/// For each layer, what it remembers of the earlier segments.
using Memory = std::vector<torch::Tensor>;

class ModelImpl : public torch::nn::Module {
public:
  /// \p Kind is the device and type of the activations.
  ModelImpl(const Options &Chosen, const Stage &Own, torch::TensorOptions Kind);

  Memory emptyMemory(int64_t Batch) const;

  /// The first stage takes bytes, and the last one gives the logits of the next
  /// bytes. Between them go activations.
  torch::Tensor forward(torch::Tensor Flow, Memory &States);

private:
  int64_t Width;
  torch::TensorOptions Kind;
  torch::nn::Embedding Embedding = nullptr;
  std::vector<Layer> Layers;
  torch::nn::Linear Head = nullptr;
};
TORCH_MODULE(Model);

} // namespace trainer

#endif // TENSORLIFE_TRAINER_MODEL_H
