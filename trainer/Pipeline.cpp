//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Connects the stages over c10d's Gloo, on the loopback interface.
///
//===----------------------------------------------------------------------===//

#include "Pipeline.h"

#ifdef USE_C10D_GLOO
#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#endif

namespace trainer {

#ifdef USE_C10D_GLOO

static auto onLoopback() {
  auto Settings = c10d::ProcessGroupGloo::Options::create();
  Settings->devices = {
      c10d::ProcessGroupGloo::createDeviceForHostname("127.0.0.1")};
  return Settings;
}

struct Pipeline::Transport {
  explicit Transport(const Stage &Own)
      : Group(c10::make_intrusive<c10d::FileStore>(Own.Rendezvous, Own.Count),
              Own.Index, Own.Count, onLoopback()) {}

  void send(std::vector<torch::Tensor> Values, Neighbour To) {
    Group.send(Values, Group.getRank() + int(To), /*tag=*/0)->wait();
  }
  void receive(std::vector<torch::Tensor> Values, Neighbour From) {
    Group.recv(Values, Group.getRank() + int(From), /*tag=*/0)->wait();
  }
  void sum(std::vector<torch::Tensor> Values) {
    Group.allreduce(Values)->wait();
  }

  c10d::ProcessGroupGloo Group;
};

#else

struct Pipeline::Transport {
  explicit Transport(const Stage &) {
    throw std::runtime_error(
        "this build has no --stages; install libgloo-dev and build it again");
  }
  void send(const std::vector<torch::Tensor> &, Neighbour) {}
  void receive(const std::vector<torch::Tensor> &, Neighbour) {}
  void sum(const std::vector<torch::Tensor> &) {}
};

#endif

Pipeline::Pipeline(const Stage &Own)
    : Link(Own.Count > 1 ? std::make_unique<Transport>(Own) : nullptr) {}

Pipeline::~Pipeline() = default;

void Pipeline::send(const torch::Tensor &Values, Neighbour To) {
  // Gloo sends only from the host.
  Link->send({Values.detach().cpu().contiguous()}, To);
}

torch::Tensor Pipeline::receive(torch::IntArrayRef Shape,
                                torch::TensorOptions Kind, Neighbour From) {
  const torch::Tensor Values = torch::empty(Shape, Kind.device(torch::kCPU));
  Link->receive({Values}, From);
  return Values.to(Kind.device());
}

bool Pipeline::any(bool Flag) {
  if (!Link)
    return Flag;
  const torch::Tensor Votes = torch::full({1}, int(Flag), torch::kInt);
  Link->sum({Votes});
  return Votes.item<int>() > 0;
}

} // namespace trainer
