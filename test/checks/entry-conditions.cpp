// RUN: %check_tensorlife %s
// An entry is copied or dropped only when nothing else leads to it.
#include "Training.h"

static std::vector<Tensor> onHost() { return torch::rand({4096, 512}).split(256); }

int comparesTheAddress(Encoder &model) {
  std::vector<Tensor> parts = onHost();
  int firsts = 0;
  const Tensor *first = parts.data();
  for (Tensor &part : parts) { // note: the address of an entry is taken
    part = part.to(pickDevice()); // warning: tensor-inplace-transfer
    model(part).mean().backward();
    firsts += &part == first;
  }
  return firsts;
}

void keepsTheLastEntry(Encoder &model) {
  std::vector<Tensor> parts = onHost();
  Tensor *last = nullptr;
  for (Tensor &part : parts) {
    part = part.to(pickDevice());
    model(last ? part + *last : part).mean().backward();
    last = &part;
  }
}

void referenceFromBeforeTheLoop(Encoder &model) {
  std::vector<Tensor> parts = onHost();
  const Tensor &first = parts.front();
  for (int index = 0; index < 16; ++index) {
    parts[index] = parts[index].to(pickDevice());
    model(parts[index] - first).mean().backward();
  }
}

void retriesAnEntry(Encoder &model) {
  std::vector<Tensor> parts = onHost();
  for (auto at = parts.begin(); at != parts.end();) {
    Tensor &part = *at; // note: the loop may come to the same entry again
    part = part.to(pickDevice()); // warning: tensor-inplace-transfer
    model(part).mean().backward();
    if (coinFlip())
      ++at;
  }
}

void closureReadsEarlierEntries(Encoder &model) {
  std::vector<Tensor> parts = onHost();
  auto sumUpTo = [&](int end) {
    for (int earlier = 0; earlier < end; ++earlier)
      total(parts[earlier]);
  };
  for (int index = 0; index < 16; ++index) {
    parts[index] = parts[index].to(pickDevice()); // warning: tensor-inplace-transfer
    model(parts[index]).mean().backward();
    sumUpTo(index); // note: the loop may reach another entry
  }
}

float pointerIntoTheDeviceCopy(Encoder &model) {
  std::vector<Tensor> parts = onHost();
  const float *last = nullptr;
  float sum = 0;
  for (Tensor &part : parts) { // note: a pointer into it may be read later
    part = part.to(pickDevice()); // warning: tensor-inplace-transfer
    model(part).mean().backward();
    sum += last ? *last : 0;
    last = part.data_ptr<float>();
  }
  return sum;
}

void anotherVariableTakesItsType(Encoder &model) {
  std::vector<Tensor> parts = onHost();
  for (Tensor &part : parts) {
    part = part.to(pickDevice()); // warning: tensor-inplace-transfer // note: by hand
    decltype(part) same = part;
    same = same * 2;
    model(part).mean().backward();
  }
}

void spanLeadsToAnEntry(Encoder &model) {
  std::vector<Tensor> parts = onHost();
  const torch::TensorList first(&parts[0], 1);
  for (Tensor &part : parts) { // note: code that was not analysed may see
    part = part.to(pickDevice()); // warning: tensor-inplace-transfer
    model(part - first[0]).mean().backward();
  }
}

struct Sample {
  Tensor input;
};
struct Weighted : Sample {
  double weight;
};

void copyWouldSlice(Encoder &model) {
  std::vector<Weighted> samples(4, Weighted{{torch::rand({256, 512})}, 1});
  for (Sample &sample : samples) {
    sample.input = sample.input.to(pickDevice()); // warning: tensor-inplace-transfer // note: by hand
    (model(sample.input).mean() * static_cast<Weighted &>(sample).weight).backward();
  }
}
