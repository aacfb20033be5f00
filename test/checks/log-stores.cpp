// RUN: %check_tensorlife %s --checks=tensor-*,-tensor-missing-no-grad
// Each way to keep a graph past its step, and where the detach() goes.
#include "Training.h"

double metricBesideTheLoss(Encoder &model) {
  std::vector<Tensor> norms;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor output = model->body(nextBatch()); // note: the graph starts here
    norms.push_back(output.norm()); // warning: tensor-undetached-log: 'norms' keeps each step's autograd graph until it is released, but is never differentiated; the activations that the graph saved stay allocated //=> norms.push_back(output.norm().detach());
    output.mean().backward();
  }
  return total(torch::stack(norms));
}

double lossAfterBackward(Encoder &model) {
  std::vector<Tensor> losses;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor loss = model(nextBatch()).mean();
    loss.backward();
    losses.push_back(loss); // warning: tensor-undetached-log: only the graph's nodes stay, in host memory //=> losses.push_back(loss.detach());
  }
  return torch::stack(losses).mean().item<double>(); // note: last read here, where only its value is needed
}

double lossAfterRetainingBackward(Encoder &model) {
  std::vector<Tensor> losses;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor loss = model(nextBatch()).mean();
    loss.backward({}, /*retain_graph=*/true);
    losses.push_back(loss); // warning: tensor-undetached-log: the activations that the graph saved stay allocated //=> losses.push_back(loss.detach());
  }
  return total(torch::stack(losses));
}

// The steps that skip backward() keep their activations.
double lossAfterOccasionalBackward(Encoder &model) {
  std::vector<Tensor> losses;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor loss = model(nextBatch()).mean();
    if (coinFlip())
      loss.backward();
    losses.push_back(loss); // warning: tensor-undetached-log: the activations that the graph saved stay allocated //=> losses.push_back(loss.detach());
  }
  return total(torch::stack(losses));
}

double runningTotal(Encoder &model) {
  Tensor sum = torch::zeros({});
  for (int step = 0; step < stepCount(); ++step)
    sum += model(nextBatch()).mean(); // warning: tensor-undetached-log //=> sum += model(nextBatch()).mean().detach();
  return sum.item<double>();
}

double elementOfATensor(Encoder &model) {
  Tensor curve = torch::zeros({stepCount()});
  for (int step = 0; step < stepCount(); ++step)
    curve[step] = model(nextBatch()).mean(); // warning: tensor-undetached-log //=> curve[step] = model(nextBatch()).mean().detach();
  return total(curve);
}

double expressionNeedsParentheses(Encoder &model) {
  std::vector<Tensor> spreads;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor output = model(nextBatch());
    spreads.push_back(output.max() - output.min()); // warning: tensor-undetached-log //=> spreads.push_back((output.max() - output.min()).detach());
  }
  return total(torch::stack(spreads));
}

double expressionHasParentheses(Encoder &model) {
  std::vector<Tensor> spreads;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor output = model(nextBatch());
    spreads.push_back((output.max() - output.min())); // warning: tensor-undetached-log //=> spreads.push_back((output.max() - output.min()).detach());
  }
  return total(torch::stack(spreads));
}

struct Logger {
  virtual ~Logger() = default;
  virtual void record(const Tensor &value) = 0;
  virtual double summary() const = 0;
};

class MemoryLogger : public Logger {
  void record(const Tensor &value) override {
    values.push_back(value); // warning: tensor-undetached-log //=> values.push_back(value.detach());
  }
  double summary() const override { return total(torch::stack(values)); }

  std::vector<Tensor> values;
};

double loggerBehindAnInterface(Encoder &model) {
  const std::unique_ptr<Logger> logger = std::make_unique<MemoryLogger>();
  for (int step = 0; step < stepCount(); ++step)
    logger->record(model(nextBatch()).norm());
  return logger->summary();
}

struct Centring : torch::nn::Module {
  Tensor forward(const Tensor &input) {
    Tensor output = encoder(input);
    centre.mul_(0.99).add_(output.mean(0), 0.01); // warning: tensor-undetached-log //=> centre.mul_(0.99).add_(output.mean(0).detach(), 0.01);
    return output;
  }

  Encoder encoder = register_module("encoder", Encoder());
  Tensor centre = register_buffer("centre", torch::zeros({512}));
};

double movingAverageInABuffer() {
  Centring layer;
  for (int step = 0; step < stepCount(); ++step)
    layer.forward(nextBatch()).mean().backward();
  return total(layer.centre);
}

static void evaluate() {
  Encoder model;
  std::vector<Tensor> scores;
  for (int step = 0; step < stepCount(); ++step)
    scores.push_back(model(nextBatch()).mean()); // warning: tensor-undetached-log //=> scores.push_back(model(nextBatch()).mean().detach());
  std::cout << total(torch::stack(scores));
}

// Grad mode belongs to a thread, so the guard does not cover the new one.
void guardOnAnotherThread() {
  const torch::NoGradGuard guard;
  std::thread(evaluate).join();
}

// A parameter has no graph, but mixing it in records a step.
double movingAverageOfWeights(torch::nn::Linear &model) {
  Tensor average = torch::zeros({4, 4});
  for (int step = 0; step < stepCount(); ++step) {
    model(nextBatch()).mean().backward();
    average.mul_(0.9).add_(model->weight, 0.1); // warning: tensor-undetached-log: the graph's nodes pile up in host memory //=> average.mul_(0.9).add_(model->weight.detach(), 0.1);
  }
  return total(average);
}

double gradientsHaveAGraphOfTheirOwn(Encoder &model) {
  std::vector<Tensor> forces;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor sites = nextBatch().requires_grad_();
    const Tensor force = torch::autograd::grad({model(sites).sum()}, {sites}, {}, true, true)[0];
    forces.push_back(force.norm()); // warning: tensor-undetached-log //=> forces.push_back(force.norm().detach());
  }
  return total(torch::stack(forces));
}
