// RUN: %check_tensorlife %s
// A fix never leaves more findings than there were.
#include "Training.h"

// The guard is only a suggestion, and would not shrink the list. So the list has
// a finding of its own from the start, and nothing is detached.
void guardIsInDoubt(torch::jit::Module &model) {
  std::vector<Tensor> outputs;
  Tensor input = nextBatch();
  for (int step = 0; step < stepCount(); ++step) {
    outputs.push_back(model.forward({input}).toTensor()); // warning: tensor-missing-no-grad // warning: tensor-container-outlives-loop
    input = outputs.back().argmax(-1);
  }
}

// One guard ends both graphs, and would leave two lists in the place of one finding.
void twoListsStay(Encoder &model) {
  std::vector<Tensor> firsts, seconds;
  //=> torch::NoGradGuard no_grad;
  for (int step = 0; step < stepCount(); ++step) {
    firsts.push_back(model(nextBatch())); // warning: tensor-missing-no-grad
    seconds.push_back(model(nextBatch())); // warning: tensor-container-outlives-loop
    total(firsts.back() + seconds.back());
  }
}
