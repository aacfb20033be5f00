// RUN: %check_tensorlife %s --checks=tensor-*,-tensor-missing-no-grad
// A template is checked in each instantiation, and edited once.
#include "Training.h"

template <class List>
static void calibrate(Encoder &model) {
  List samples;
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  for (const Tensor &sample : samples)
    total(sample);
  //=> samples.clear();
  trainOnce(model);
}

void fixSuitsBothInstantiations(Encoder &model) {
  calibrate<std::vector<Tensor>>(model);
  calibrate<std::deque<Tensor>>(model);
}

template <bool Verbose>
static void calibrateAndReport(Encoder &model) {
  std::vector<Tensor> samples;
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(samples));
  trainOnce(model); // note: not applied
  if constexpr (Verbose)
    std::cout << samples.size();
}

void discardedBranchReadsIt(Encoder &model) { calibrateAndReport<false>(model); }

template <class Value>
struct History {
  void add(const Value &value) {
    values.push_back(value); // warning: tensor-undetached-log
  }

  std::vector<Value> values;
};

double numbersCannotBeDetached(Encoder &model) {
  History<Tensor> scores;
  History<int> steps;
  for (int step = 0; step < stepCount(); ++step) {
    scores.add(model(nextBatch()).mean()); //=> scores.add(model(nextBatch()).mean().detach());
    steps.add(step);
  }
  return total(torch::stack(scores.values)) / steps.values.size();
}
