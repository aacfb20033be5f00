// RUN: %check_tensorlife %s --checks=tensor-*,-tensor-missing-no-grad
// The graph is kept for nothing, but detach() at the store could change the result.
#include "Training.h"

// A detached copy has a shape of its own.
double reshapedAfterTheStore(Encoder &model) {
  std::vector<Tensor> means;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor mean = model(nextBatch()).mean();
    means.push_back(mean); // warning: tensor-undetached-log // note: the tensor is later changed in place
    mean.unsqueeze_(0);
  }
  return total(torch::cat(means));
}

double dataReplacedAfterTheStore(Encoder &model) {
  std::vector<Tensor> means;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor mean = model(nextBatch()).mean();
    means.push_back(mean); // warning: tensor-undetached-log // note: not applied
    mean.set_data(torch::ones({}));
  }
  return total(torch::stack(means));
}

// detach() at the store would leave the original defined.
double testedAfterTheMove(Encoder &model) {
  std::vector<Tensor> means;
  int skipped = 0;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor mean = model(nextBatch()).mean(); //=> Tensor mean = model(nextBatch()).mean().detach();
    if (coinFlip())
      means.push_back(std::move(mean)); // warning: tensor-undetached-log
    skipped += mean.defined();
  }
  return total(torch::stack(means)) / skipped;
}

// detach() at the store would throw on an undefined tensor.
double mayBeUndefined(Encoder &model) {
  std::vector<Tensor> scores;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor score;
    if (coinFlip())
      score = model(nextBatch()).mean(); //=> score = model(nextBatch()).mean().detach();
    scores.push_back(score); // warning: tensor-undetached-log
  }
  return scores.front().defined() ? total(scores.front()) : 0;
}

double inactiveBranchDifferentiates(Encoder &model) {
  std::vector<Tensor> losses;
  for (int step = 0; step < stepCount(); ++step)
    losses.push_back(model(nextBatch()).mean()); // warning: tensor-undetached-log // note: code that this build leaves out may need it
#ifdef FINE_TUNE
  torch::stack(losses).sum().backward();
#endif
  return total(torch::stack(losses));
}
