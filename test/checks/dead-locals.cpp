// RUN: %check_tensorlife %s
#include "Training.h"

void onlyItsMeanIsNeeded(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice()); // warning: tensor-dead-local: 'samples' holds a large tensor
  const double mean = total(samples);
  //=> samples.reset();
  for (int step = 0; step < stepCount(); ++step)
    model(nextBatch() - mean).sum().backward();
}

void readAfterTheWork(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  trainOnce(model);
  total(samples);
}

void aViewIsReadLater(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  const Tensor flat = samples.view(-1);
  trainOnce(model);
  total(flat);
}

float itsDataIsReadLater(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  const float *first = samples.data_ptr<float>();
  trainOnce(model);
  return *first;
}

void notLarge(Encoder &model) {
  Tensor samples = torch::rand({64, 64}, pickDevice());
  total(samples);
  trainOnce(model);
}

void nothingIsAllocatedAfterIt() {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  std::cout << total(samples);
}

void logitsStayThroughTheBackwardPass(Encoder &model, const Tensor &words) {
  Tensor logits = model(nextBatch()); // warning: tensor-dead-local
  const Tensor loss = torch::nn::functional::cross_entropy(logits.view({-1, 64}), words);
  //=> logits.reset();
  loss.backward();
}

double scoresStayThroughTheNextLayer(Encoder &model) {
  const torch::NoGradGuard no_grad;
  const Tensor tokens = torch::rand({8, 64, 512}, pickDevice());
  Tensor scores = tokens.matmul(tokens.transpose(-2, -1)); // warning: tensor-dead-local
  const Tensor mixed = scores.softmax(-1).matmul(tokens);
  //=> scores.reset();
  return total(model(mixed));
}

void theOriginalStaysBesideItsCopy() {
  Tensor exact = torch::rand({4096, 4096}, pickDevice()); // warning: tensor-dead-local // note: an allocation of 64.0 MiB
  const Tensor half = exact.to(torch::kHalf);
  //=> exact.reset();
  for (int step = 0; step < stepCount(); ++step)
    total(half.mm(half));
}

static void fitAround(Encoder &model, Tensor samples) { // warning: tensor-dead-local: 'samples'
  const double mean = total(samples);
  //=> samples.reset();
  model(nextBatch() - mean).sum().backward();
}

void aParameterIsTheOnlyHolder(Encoder &model) { fitAround(model, torch::rand({4096, 512}, pickDevice())); }

struct Checkpoint {
  Tensor weights;
  int epoch;
};

void anOptionalHoldsIt(Encoder &model) {
  std::optional<Tensor> samples = torch::rand({4096, 512}, pickDevice()); // warning: tensor-dead-local
  total(*samples);
  //=> samples.reset();
  trainOnce(model);
}

void aStructHoldsIt(Encoder &model) {
  const Checkpoint saved{torch::rand({4096, 512}, pickDevice()), 1}; // warning: tensor-dead-local
  total(saved.weights);
  trainOnce(model); // note: by hand
}

void aListOfOneRefersToIt(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice());
  torch::TensorList all;
  all = samples;
  total(samples);
  trainOnce(model);
  total(all[0]);
}

void aListOfOneEndsWithItsCall(Encoder &model) {
  Tensor samples = torch::rand({4096, 512}, pickDevice()); // warning: tensor-dead-local
  total(torch::cat(samples));
  //=> samples.reset();
  trainOnce(model);
}

struct Table {
  int64_t rows = 1 << 20, width = 256, few = 4;
};

void largeByDefault(Encoder &model, const Table &table) {
  Tensor samples = torch::rand({table.rows, table.width}, pickDevice()); // warning: tensor-dead-local
  const double mean = total(samples);
  //=> samples.reset();
  for (int step = 0; step < stepCount(); ++step)
    model(nextBatch() - mean).sum().backward();
}

void smallByDefault(Encoder &model, const Table &table) {
  Tensor samples = torch::rand({table.few, table.width}, pickDevice());
  const double mean = total(samples);
  for (int step = 0; step < stepCount(); ++step)
    model(nextBatch() - mean).sum().backward();
}
