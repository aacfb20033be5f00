// RUN: %check_tensorlife %s
// Each entry of a host container is replaced by its device copy.
#include "Training.h"

static std::vector<Tensor> onTheHost() { return torch::rand({4096, 512}).split(256); }

void byReference() {
  auto segments = onTheHost();
  for (auto &segment : segments) { //=> for (auto segment : segments) {
    segment = segment.to(pickDevice()); // warning: tensor-inplace-transfer: each entry of 'segments'
    total(segment); // note: the copy is used here
  }
}

void byIndex() {
  auto segments = onTheHost();
  for (size_t index = 0; index < segments.size(); ++index) {
    segments[index] = segments[index].cuda(); // warning: tensor-inplace-transfer
    total(segments[index]);
    //=> segments[index].reset();
  }
}

void byIterator() {
  auto segments = onTheHost();
  for (auto segment = segments.begin(); segment != segments.end(); ++segment) {
    *segment = segment->to(pickDevice()); // warning: tensor-inplace-transfer // note: by hand
    total(*segment);
  }
}

struct Example {
  Tensor input, label;
};

static void moveOver(Example &example) {
  example.input = example.input.to(pickDevice()); // note: the entry is replaced here
  example.label = example.label.to(pickDevice());
}

void throughAHelper() {
  std::vector<Example> examples;
  for (const Tensor &segment : onTheHost())
    examples.push_back({segment, segment + 1});
  for (Example &example : examples) { //=> for (Example example : examples) {
    moveOver(example); // warning: tensor-inplace-transfer
    total(example.input - example.label);
  }
}

static Tensor deviceCopy(const Tensor &tensor) { return tensor.to(pickDevice()); }

void helperReturnsTheCopy() {
  auto segments = onTheHost();
  for (auto &segment : segments) { //=> for (auto segment : segments) {
    segment = deviceCopy(segment); // warning: tensor-inplace-transfer
    total(segment);
  }
}

void usedInEveryEpoch() {
  auto segments = onTheHost();
  for (int epoch = 0; epoch < stepCount(); ++epoch)
    for (auto &segment : segments) {
      segment = segment.to(pickDevice());
      total(segment);
    }
}

double readAfterwards() {
  auto segments = onTheHost();
  for (auto &segment : segments) {
    segment = segment.to(pickDevice());
    total(segment);
  }
  return total(torch::cat(segments));
}

void looksBack() {
  auto segments = onTheHost();
  for (size_t index = 1; index < segments.size(); ++index) {
    segments[index] = segments[index].to(pickDevice());
    total(segments[index] - segments[index - 1]);
  }
}

void movedBack() {
  auto segments = onTheHost();
  for (auto &segment : segments) {
    segment = segment.to(pickDevice());
    total(segment);
    segment = segment.cpu();
  }
}

void callerOwnsTheList(std::vector<Tensor> &segments) {
  for (auto &segment : segments) {
    segment = segment.to(pickDevice());
    total(segment);
  }
}

double scaledAndCounted() {
  auto segments = onTheHost();
  double sum = 0;
  for (auto &segment : segments) { //=> for (auto segment : segments) {
    segment = segment.to(pickDevice()).div(255); // warning: tensor-inplace-transfer
    sum += total(segment);
  }
  return sum / segments.size();
}

// An aggregate with a reference to another is no shallow copy, and no crash.
struct Weights {
  torch::Tensor values;
};
struct Borrowed {
  const Weights &weights;
};

int64_t rank(const Weights &weights) {
  const Borrowed view{weights};
  return view.weights.values.dim();
}
