// RUN: %check_tensorlife %s
// A copy is detached only when nothing can tell it from the original.
#include "Training.h"

void logIsSaved(Encoder &model) {
  std::vector<Tensor> norms;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    norms.push_back(output.norm()); // warning: tensor-undetached-log // note: saves or reads whether it requires a gradient
    output.mean().backward();
  }
  torch::save(torch::stack(norms), "norms.pt");
}

// Only the logged graph keeps each batch, which the pointer goes into.
float graphKeepsTheInput(Encoder &model) {
  std::vector<Tensor> norms;
  std::vector<const float *> inputs;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = torch::rand({256, 512});
    inputs.push_back(batch.data_ptr<float>());
    norms.push_back(model(batch).norm());
    trainOnce(model);
  }
  return *inputs[0] + total(torch::stack(norms));
}

double pointerEndsWithItsStep(Encoder &model) {
  std::vector<Tensor> norms;
  double sum = 0;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = torch::rand({256, 512});
    const float *corner = batch.data_ptr<float>();
    const Tensor output = model(batch);
    norms.push_back(output.norm()); // warning: tensor-undetached-log //=> norms.push_back(output.norm().detach());
    output.mean().backward();
    sum += *corner;
  }
  return sum + total(torch::stack(norms));
}

double nextIterationReshapes(Encoder &model) {
  std::vector<Tensor> means;
  Tensor previous = nextBatch();
  for (int step = 0; step < stepCount(); ++step) {
    previous.unsqueeze_(0);
    const Tensor output = model(nextBatch());
    const Tensor mean = output.mean(0);
    means.push_back(mean); // warning: tensor-undetached-log // note: later changed in place
    previous = mean.sum().item<float>() > 0 ? mean : previous; // NOLINT
    output.mean().backward();
  }
  return means[0].dim();
}

size_t shapeBelongsToTheStoredTensor(Encoder &model) {
  std::vector<Tensor> means;
  torch::IntArrayRef shape;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    const Tensor mean = output.mean(0);
    shape = mean.sizes();
    means.push_back(mean); // warning: tensor-undetached-log // note: a pointer into a tensor
    output.mean().backward();
  }
  return shape[0] + total(torch::stack(means));
}

void copyIsZeroedBeforeBackward(Encoder &model) {
  std::vector<Tensor> outputs;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    outputs.push_back(output); // warning: tensor-undetached-log // note: a gradient depends on a change to the copy
    outputs.back()[0].zero_();
    output.mean().backward();
  }
}

// The entry may be unset, so the edit goes to where it is set.
double entryMayBeUnset(Encoder &model) {
  std::vector<Tensor> log;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    std::map<int, Tensor> scores;
    scores[0] = output.norm(); //=> scores[0] = output.norm().detach();
    log.push_back(scores[step % 2]); // warning: tensor-undetached-log
    output.mean().backward();
  }
  return total(log[0]);
}

double tensorMayBeMovedFrom(Encoder &model) {
  std::vector<Tensor> log;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    Tensor norm = output.norm();
    if (coinFlip())
      const Tensor taken = std::move(norm);
    log.push_back(norm); // warning: tensor-undetached-log // note: throws on an undefined tensor
    (output.mean() + (norm.defined() ? norm : output.sum())).backward();
  }
  return total(log[0]);
}

double secondResultIsOptional(torch::nn::MultiheadAttention &attention) {
  std::vector<Tensor> log;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    const auto [output, weights] = attention(batch, batch, batch, Tensor(), coinFlip());
    log.push_back(weights); // warning: tensor-undetached-log // note: throws on an undefined tensor
    output.mean().backward();
  }
  return total(log[0]);
}

double layerHandsOnAnUndefinedTensor(Encoder &model) {
  torch::nn::Identity same;
  std::vector<Tensor> log;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    log.push_back(same(coinFlip() ? output.norm() : Tensor())); // warning: tensor-undetached-log // note: throws on an undefined tensor
    output.mean().backward();
  }
  return total(log[0]);
}

void aCallMayReturnTheVeryHandle(Encoder &model) {
  std::vector<Tensor> outputs;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch()).tanh();
    outputs.push_back(output); // warning: tensor-undetached-log // note: later changed in place
    output.contiguous().unsqueeze_(0);
    output.mean().backward();
  }
  std::cout << torch::cat(outputs).sizes();
}

void theCopyMayBeTheVeryHandle(Encoder &model) {
  std::vector<Tensor> outputs;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch()).tanh();
    outputs.push_back(output.cpu()); // warning: tensor-undetached-log // note: later changed in place
    output.unsqueeze_(0);
    output.mean().backward();
  }
  std::cout << torch::cat(outputs).sizes();
}
