// RUN: %check_tensorlife %s
// A move or a swap leaves the entries where they are, with the pointers to them.
#include "Training.h"

using Parts = std::vector<Tensor>;

double referenceSurvivesASwap(Encoder &model) {
  Parts parts, spare{torch::ones({2})};
  Tensor &first = spare[0];
  parts.swap(spare);
  for (int step = 0; step < stepCount(); ++step)
    parts.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(parts));
  trainOnce(model); // note: an older pointer
  return total(first);
}

double spanSurvivesAMove(Encoder &model) {
  Parts loaded = torch::rand({8192, 512}).split(2048);
  const c10::ArrayRef<Tensor> all = loaded;
  Parts parts = std::move(loaded);
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = parts[i].to(pickDevice()); // warning: tensor-inplace-transfer
    model(parts[i]).sum().backward();
  }
  return total(all[0]);
}

double referenceSurvivesInANode(Encoder &model) {
  std::map<int, Tensor> parts, spare;
  spare[-1] = torch::ones({2});
  Tensor &kept = spare.at(-1);
  parts.insert(spare.extract(-1));
  for (int step = 0; step < stepCount(); ++step)
    parts[step] = nextBatch();
  total(parts[0]);
  trainOnce(model);
  return total(kept);
}

void nothingPointsIntoTheOldList(Encoder &model) {
  Parts parts, spare{torch::ones({2})};
  parts.swap(spare);
  for (int step = 0; step < stepCount(); ++step)
    parts.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(parts));
  //=> parts.clear();
  trainOnce(model);
}

struct Sample {
  Tensor values;
  std::vector<int> labels;
};

int plainDataMovesIntoAnEntry(Encoder &model) {
  std::vector<Sample> samples;
  const int *label = nullptr;
  for (int step = 0; step < stepCount(); ++step) {
    std::vector<int> labels{step};
    label = labels.data();
    samples.push_back({nextBatch(), std::move(labels)}); // warning: tensor-container-outlives-loop
  }
  total(samples[1].values);
  trainOnce(model); // note: not applied
  return *label;
}

float gradientGoesWithItsTensor(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice()); // warning: tensor-dead-local
  const float *slope = nullptr;
  {
    const Tensor ones = torch::ones({4096, 512});
    slope = ones.data_ptr<float>();
    samples.mutable_grad() = ones;
  }
  trainOnce(model); // note: not applied
  return *slope;
}
