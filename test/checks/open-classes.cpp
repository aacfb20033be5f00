// RUN: %check_tensorlife %s --checks=tensor-*,-tensor-missing-no-grad
// Code that the file does not show may differentiate what these keep.
#include "Training.h"

class DeclaresALearner {
public:
  void act() { logProbabilities.push_back(policy(nextBatch()).mean()); }
  void learn();

private:
  Encoder policy;
  std::vector<Tensor> logProbabilities;
};

void actsWithoutLearning() {
  DeclaresALearner agent;
  for (int step = 0; step < stepCount(); ++step)
    agent.act();
}

class DefinedInParts {
public:
  void act();
  void learn();

private:
  Encoder policy;
  std::vector<Tensor> logProbabilities;
};

void DefinedInParts::act() { logProbabilities.push_back(policy(nextBatch()).mean()); }

struct PublicRollout {
  void collect();

  Encoder policy;
  std::vector<Tensor> logProbabilities;
};

void PublicRollout::collect() {
  for (int step = 0; step < stepCount(); ++step)
    logProbabilities.push_back(policy(nextBatch()).mean());
}

struct LayerWithNoUser : torch::nn::Module {
  Tensor forward(const Tensor &input) {
    Tensor output = encoder(input);
    penalty = output.abs().mean();
    return output;
  }

  Encoder encoder = register_module("encoder", Encoder());
  Tensor penalty;
};

extern std::vector<Tensor> exportedLosses;

void fillsAnExportedGlobal() {
  Encoder model;
  for (int step = 0; step < stepCount(); ++step)
    exportedLosses.push_back(model(nextBatch()).mean());
}

// Here every use of the private member is in sight, although nothing calls them.
class FullyDefined {
public:
  void step() {
    Tensor loss = model(nextBatch()).mean();
    loss.backward();
    losses.push_back(loss); // warning: tensor-undetached-log //=> losses.push_back(loss.detach());
  }
  double sum() const { return total(torch::stack(losses)); }

private:
  Encoder model;
  std::vector<Tensor> losses;
};
