//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the stages tell each other.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TRAINER_PIPELINE_H
#define TENSORLIFE_TRAINER_PIPELINE_H

#include "Processes.h"
#include "Torch.h"

namespace trainer {

enum class Neighbour { Previous = -1, Next = 1 };

class Pipeline {
public:
  /// Waits for the other stages.
  explicit Pipeline(const Stage &Own);
  ~Pipeline();

  /// Sends the values, without their graph, and waits until they have left.
  void send(const torch::Tensor &Values, Neighbour To);
  torch::Tensor receive(torch::IntArrayRef Shape, torch::TensorOptions Kind,
                        Neighbour From);

  /// Whether \p Flag is set on any stage.
  bool any(bool Flag);
  void waitForAll() { any(false); }

private:
  struct Transport;
  std::unique_ptr<Transport> Link; ///< Null with one stage.
};

} // namespace trainer

#endif // TENSORLIFE_TRAINER_PIPELINE_H
