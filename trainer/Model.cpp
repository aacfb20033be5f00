//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The weights are in half precision. A GPU computes with them as they are. The
/// CPU has no fast kernels for that, so there each is widened for its use.
///
//===----------------------------------------------------------------------===//

#include "Model.h"

namespace trainer {

constexpr int64_t ByteValues = 256;

static torch::Tensor project(const torch::nn::Linear &Weights,
                             const torch::Tensor &Input) {
  return torch::linear(Input, Weights->weight.to(Input.dtype()),
                       Weights->bias.to(Input.dtype()));
}

static torch::Tensor normalise(const torch::Tensor &Input) {
  return torch::layer_norm(Input, {Input.size(-1)});
}

LayerImpl::LayerImpl(int64_t Width)
    : In(register_module("in", torch::nn::Linear(Width, 2 * Width))),
      Out(register_module("out", torch::nn::Linear(Width, Width))) {}

torch::Tensor LayerImpl::forward(const torch::Tensor &Input,
                                 torch::Tensor &State) {
  const auto Halves = project(In, normalise(Input)).chunk(2, -1);
  const auto Candidates = Halves[0].unbind();
  const auto Gates = Halves[1].sigmoid().unbind();
  std::vector<torch::Tensor> History;
  torch::Tensor Hidden = State;
  for (size_t Time = 0; Time < Gates.size(); ++Time) {
    Hidden = torch::lerp(Hidden, Candidates[Time], Gates[Time]);
    History.push_back(Hidden);
  }
  // The next segment goes on from this state, but its gradient stops here.
  State = Hidden.detach();
  return Input + project(Out, torch::gelu(torch::stack(History)));
}

ModelImpl::ModelImpl(const Options &Chosen, const Stage &Own,
                     torch::TensorOptions Kind)
    : Width(Chosen.Width), Kind(Kind) {
  // With a seed for each part, the number of stages changes no weight.
  auto SeedPart = [&](int64_t Part) {
    torch::manual_seed(Chosen.Seed * (Chosen.Layers + 2) + Part);
  };
  if (Own.isFirst()) {
    SeedPart(Chosen.Layers);
    Embedding =
        register_module("embedding", torch::nn::Embedding(ByteValues, Width));
  }
  for (int64_t I = Chosen.Layers * Own.Index / Own.Count;
       I < Chosen.Layers * (Own.Index + 1) / Own.Count; ++I) {
    SeedPart(I);
    Layers.push_back(register_module(std::to_string(I), Layer(Width)));
  }
  if (Own.isLast()) {
    SeedPart(Chosen.Layers + 1);
    Head = register_module("head", torch::nn::Linear(Width, ByteValues));
  }
  to(Kind.device(), torch::kHalf);
}

Memory ModelImpl::emptyMemory(int64_t Batch) const {
  return Memory(Layers.size(), torch::zeros({Batch, Width}, Kind));
}

torch::Tensor ModelImpl::forward(torch::Tensor Flow, Memory &States) {
  if (Embedding)
    Flow = torch::embedding(Embedding->weight.to(Kind.dtype()), Flow);
  for (size_t I = 0; I < Layers.size(); ++I)
    Flow = Layers[I]->forward(Flow, States[I]);
  return Head ? project(Head, normalise(Flow)) : Flow;
}

} // namespace trainer
