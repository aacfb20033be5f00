// RUN: %check_tensorlife %s
// A container that stays full through later work is released where it dies.
#include "Training.h"

void joinedThenIdle(Encoder &model) {
  std::vector<Tensor> samples;
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(torch::rand({256, 512}, pickDevice())); // note: the tensors are allocated here // warning: tensor-container-outlives-loop: 'samples' keeps the device tensors of every iteration through later work
  total(torch::cat(samples)); // note: they are last needed here
  //=> samples.clear();
  trainOnce(model); // note: release 'samples' before this statement
}

void queueHasNoClear(Encoder &model) {
  std::queue<Tensor> pending;
  for (int step = 0; step < stepCount(); ++step)
    pending.push(nextBatch()); // warning: tensor-container-outlives-loop
  total(pending.front() + pending.back());
  //=> pending = {};
  trainOnce(model);
}

void fixedSizeArray(Encoder &model) {
  std::array<Tensor, 8> shards;
  for (int shard = 0; shard < 8; ++shard)
    shards[shard] = nextBatch(); // warning: tensor-container-outlives-loop
  total(torch::cat(shards));
  //=> shards = {};
  trainOnce(model);
}

void torchList(Encoder &model) {
  c10::List<Tensor> samples;
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(samples.vec()));
  //=> samples.clear();
  trainOnce(model);
}

struct Episode {
  int length;
  std::vector<Tensor> frames;
};

void mapOfStructs(Encoder &model) {
  std::map<int, Episode> episodes;
  for (int step = 0; step < stepCount(); ++step)
    episodes[step].frames.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  for (const auto &[id, episode] : episodes)
    total(torch::cat(episode.frames));
  //=> episodes.clear();
  trainOnce(model);
}

void filledByGenerate(Encoder &model) {
  std::vector<Tensor> samples;
  std::generate_n(std::back_inserter(samples), stepCount(), [] { return nextBatch(); }); // warning: tensor-container-outlives-loop
  total(torch::cat(samples));
  //=> samples.clear();
  trainOnce(model);
}

void filledByTransform(Encoder &model) {
  const std::vector<int> seeds(stepCount());
  std::vector<Tensor> samples(seeds.size());
  std::transform(seeds.begin(), seeds.end(), samples.begin(), [](int) { return nextBatch(); }); // warning: tensor-container-outlives-loop
  total(torch::cat(samples));
  //=> samples.clear();
  trainOnce(model);
}

// The release goes where the name still means the container.
void nameIsShadowedLater(Encoder &model) {
  std::vector<Tensor> samples;
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(samples));
  {
    //=> samples.clear();
    const int samples = 2;
    for (int pass = 0; pass < samples; ++pass)
      trainOnce(model);
  }
}

static std::vector<Tensor> calibration;

int main() {
  Encoder model;
  for (int step = 0; step < stepCount(); ++step)
    calibration.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(calibration));
  //=> calibration.clear();
  trainOnce(model);
}

// This branch cannot reach the global, so it does not withhold the fix.
void unrelatedInactiveBranch() {
#ifdef VERBOSE
  std::cout << "starting\n";
#endif
}
