// RUN: %check_tensorlife %s
// Each of these runs needs its graph, may need it, or has none.
#include "Training.h"

Tensor resultLeaves(Encoder &model) { return model(nextBatch()); }

void consume(const Tensor &output);
void resultGoesToUnknownCode(Encoder &model) { consume(model(nextBatch())); }

static double score(Encoder &model) { return total(model(nextBatch())); }

using Inference = torch::InferenceMode;
#define NO_GRAD() torch::NoGradGuard guard

double aliasInTheCaller(Encoder &model) {
  const Inference guard;
  return score(model);
}

double macroInTheCaller(Encoder &model) {
  NO_GRAD();
  return score(model);
}

double chosenAtRunTime(Encoder &model, bool training) {
  const torch::AutoGradMode mode(training);
  return score(model);
}

double saliency(Encoder &model) {
  model->eval();
  const Tensor input = nextBatch().requires_grad_();
  return total(torch::autograd::grad({model(input).sum()}, {input})[0]);
}

double trainsOnlySometimes(Encoder &model, bool training) {
  const Tensor loss = model(nextBatch()).mean();
  if (training)
    loss.backward();
  return total(loss);
}

double frozen() {
  Encoder model;
  for (auto &parameter : model->parameters())
    parameter.set_requires_grad(false);
  return total(model(nextBatch()));
}

double noWeights() {
  torch::nn::ReLU activation;
  return total(activation(nextBatch()));
}

double logsAWeight(Encoder &model) { return total(model->head->weight.norm()); }

struct TwoHeads : torch::nn::Module {
  std::pair<Tensor, Tensor> forward(const Tensor &input) { return {policy(input), value(input)}; }

  Encoder policy, value;
};

void oneHeadIsUnused() {
  TwoHeads model;
  model.forward(nextBatch()).first.mean().backward();
}

double sideBranch(Encoder &model, Encoder &probe) {
  const Tensor features = model(nextBatch());
  const double accuracy = total(probe(features));
  features.mean().backward();
  return accuracy;
}

struct ForcesImpl : torch::nn::Module {
  Tensor forward(Tensor positions) { return torch::autograd::grad({positions.square().sum()}, {positions})[0]; }
};
TORCH_MODULE(Forces);

double aLayerTakesGradients() {
  torch::nn::Sequential model(torch::nn::Linear(512, 512), Forces());
  return total(model->forward(nextBatch()));
}

static Tensor unroll(Encoder &model, const Tensor &state, int depth) {
  return depth == 0 ? state : unroll(model, model(state), depth - 1);
}

void recursionThenBackward(Encoder &model) { unroll(model, nextBatch(), 3).mean().backward(); }

void anotherThreadTrains() {
  Encoder model;
  std::deque<Tensor> losses;
  std::thread learner([&] {
    while (coinFlip())
      losses.front().backward();
  });
  for (int step = 0; step < stepCount(); ++step)
    losses.push_back(model(nextBatch()).mean());
  learner.join();
}

// Its callers choose between training and evaluation.
class Wrapper {
public:
  void eval() { model->eval(); }
  Tensor run(const Tensor &input) { return model(input); }

private:
  Encoder model;
};
