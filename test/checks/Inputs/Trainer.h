// A class that other files may use too.
#pragma once

#include "Training.h"

class Trainer {
public:
  void step();
  void rollOut();
  double meanLoss() const { return total(torch::stack(losses)) / losses.size(); }

  std::vector<Tensor> logProbabilities;

private:
  void record(const Tensor &loss) {
    losses.push_back(loss); // warning: tensor-undetached-log //=> losses.push_back(loss.detach());
  }

  Encoder model;
  std::vector<Tensor> losses;
};

std::vector<Tensor> collectLosses(Encoder &model);
