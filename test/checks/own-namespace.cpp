// RUN: %check_tensorlife %s
// A project may have a namespace 'torch' of its own, or add to libtorch's.
#include "OwnTorch.h"

namespace backends {
namespace torch {
struct Options {};
} // namespace torch

double evaluate(Encoder &model) {
  //=> ::torch::NoGradGuard no_grad;
  return total(model(nextBatch())); // warning: tensor-missing-no-grad
}
} // namespace backends

double addedFunctionIsFollowed(Encoder &model) { return total(torch::extras::noisy(model(nextBatch()))); }
