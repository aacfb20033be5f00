// RUN: %check_tensorlife %s
// The container is idle, but --fix must leave the code alone.
#include "Training.h"

static void fillAndRead(std::vector<Tensor> &samples) {
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch());
  total(torch::cat(samples));
}

void inactiveBranchReadsIt(Encoder &model) {
  std::vector<Tensor> samples;
  fillAndRead(samples); // warning: tensor-container-outlives-loop
  trainOnce(model); // note: code that this build leaves out may need it
#ifdef VERBOSE
  std::cout << samples.size();
#endif
}

void inactiveBranchReadsAnAlias(Encoder &model) {
  std::vector<Tensor> samples;
  const auto &shown = samples;
  fillAndRead(samples); // warning: tensor-container-outlives-loop
  trainOnce(model); // note: code that this build leaves out may need it
#ifdef VERBOSE
  std::cout << shown.size();
#endif
}

void inactiveBranchCallsALambda(Encoder &model) {
  std::vector<Tensor> samples;
  const auto show = [&] { std::cout << samples.size(); };
  fillAndRead(samples); // warning: tensor-container-outlives-loop
  trainOnce(model); // note: code that this build leaves out may need it
#ifdef VERBOSE
  show();
#endif
}

static void describe(const std::vector<Tensor> &list) {
#ifdef VERBOSE
  std::cout << list.size();
#endif
}

void inactiveBranchInACallee(Encoder &model) {
  std::vector<Tensor> samples;
  fillAndRead(samples); // warning: tensor-container-outlives-loop
  trainOnce(model); // note: code that this build leaves out may need it
  describe(samples);
}

constexpr bool Tracing = false;

void constantSwitchesTheReadOff(Encoder &model) {
  std::vector<Tensor> samples;
  fillAndRead(samples); // warning: tensor-container-outlives-loop
  trainOnce(model);
  if (Tracing)
    std::cout << samples.size();
}

struct AppendOnly : std::vector<Tensor> {
  void clear() = delete;
};

void subclassHidesClear(Encoder &model) {
  AppendOnly samples;
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(samples));
  trainOnce(model);
}

// Assigning {} would not compile, or would lose the comparator's state.
void comparatorHasACapture(Encoder &model, int axis) {
  const auto shorter = [axis](const Tensor &left, const Tensor &right) { return left.size(axis) < right.size(axis); };
  std::priority_queue<Tensor, std::vector<Tensor>, decltype(shorter)> longest(shorter);
  for (int step = 0; step < stepCount(); ++step)
    longest.push(nextBatch()); // warning: tensor-container-outlives-loop
  total(longest.top());
  trainOnce(model);
}

void builtInArray(Encoder &model) {
  Tensor shards[4];
  for (int shard = 0; shard < 4; ++shard)
    shards[shard] = nextBatch(); // warning: tensor-container-outlives-loop
  for (const Tensor &shard : shards)
    total(shard);
  trainOnce(model);
}

void behindAPointer(Encoder &model) {
  const auto samples = std::make_unique<std::vector<Tensor>>();
  for (int step = 0; step < stepCount(); ++step)
    samples->push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(*samples));
  trainOnce(model); // note: the path to it may not be valid here
}

class Collector {
public:
  void add(const Tensor &sample) { samples.push_back(sample); }
  double sum() const { return total(torch::cat(samples)); }

private:
  std::vector<Tensor> samples;
};

void privateMember(Encoder &model) {
  Collector collector;
  for (int step = 0; step < stepCount(); ++step)
    collector.add(nextBatch()); // warning: tensor-container-outlives-loop
  collector.sum();
  trainOnce(model);
}
