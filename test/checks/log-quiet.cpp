// RUN: %check_tensorlife %s --checks=tensor-*,-tensor-missing-no-grad
// Kept tensors that carry no graph, or whose graph is needed.
#include "Training.h"

void differentiatedAfterTheLoop(Encoder &model) {
  std::vector<Tensor> losses;
  for (int step = 0; step < stepCount(); ++step)
    losses.push_back(model(nextBatch()).mean());
  torch::stack(losses).sum().backward();
}

double underAGuard(Encoder &model) {
  const torch::NoGradGuard guard;
  std::vector<Tensor> scores;
  for (int step = 0; step < stepCount(); ++step)
    scores.push_back(model(nextBatch()).mean());
  return total(torch::stack(scores));
}

struct Evaluator {
  double score(Encoder &model) {
    std::vector<Tensor> scores;
    for (int step = 0; step < stepCount(); ++step)
      scores.push_back(model(nextBatch()).mean());
    return total(torch::stack(scores));
  }

  torch::NoGradGuard guard;
};

double guardIsAMember(Encoder &model) { return Evaluator().score(model); }

double onlyTheShapeIsBorrowed(Encoder &model) {
  std::vector<Tensor> sums;
  for (int step = 0; step < stepCount(); ++step)
    sums.push_back(nextBatch().expand_as(model(nextBatch())).sum());
  return total(torch::stack(sums));
}

double convertedToIntegers(Encoder &model) {
  std::vector<Tensor> counts;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor output = model(nextBatch());
    counts.push_back(output.to(torch::dtype(torch::kInt)).sum());
    counts.push_back(output.to(torch::kCPU, torch::kLong).sum());
  }
  return total(torch::stack(counts));
}

double onlyTheDataIsTaken(Encoder &model) {
  Tensor latest = torch::zeros({});
  for (int step = 0; step < stepCount(); ++step)
    latest.set_data(model(nextBatch()).mean());
  return latest.item<double>();
}

double totalIsReboundDetached(Encoder &model) {
  Tensor sum = torch::zeros({});
  for (int step = 0; step < stepCount(); ++step) {
    sum += model(nextBatch()).mean();
    sum = sum.detach();
  }
  return sum.item<double>();
}

double totalIsDetachedInPlace(Encoder &model) {
  Tensor sum = torch::zeros({});
  for (int step = 0; step < stepCount(); ++step) {
    sum += model(nextBatch()).mean();
    sum.detach_();
  }
  return sum.item<double>();
}

double newestEntryIsDetached(Encoder &model) {
  std::vector<Tensor> losses;
  for (int step = 0; step < stepCount(); ++step) {
    losses.push_back(model(nextBatch()).mean());
    losses.back() = losses.back().detach();
  }
  return total(torch::stack(losses));
}

double everyEntryIsDetached(Encoder &model) {
  std::vector<std::map<std::string, Tensor>> history;
  for (int step = 0; step < stepCount(); ++step) {
    std::map<std::string, Tensor> metrics{{"norm", model(nextBatch()).norm()}};
    for (auto &[name, value] : metrics)
      value = value.detach();
    history.push_back(metrics);
  }
  double sum = 0;
  for (auto &metrics : history)
    sum += metrics["norm"].item<double>();
  return sum;
}

double otherKeyHasTheGraph(Encoder &model) {
  std::vector<Tensor> hits;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor output = model(nextBatch());
    std::map<std::string, Tensor> metrics;
    metrics["loss"] = output.mean();
    metrics["hits"] = output.gt(0).sum();
    metrics["loss"].backward();
    hits.push_back(metrics["hits"]);
  }
  return total(torch::stack(hits));
}

static std::vector<Tensor> lossAndHits(const Tensor &output) { return {output.mean(), output.gt(0).sum()}; }

double otherIndexHasTheGraph(Encoder &model) {
  std::vector<Tensor> hits;
  for (int step = 0; step < stepCount(); ++step) {
    const std::vector<Tensor> metrics = lossAndHits(model(nextBatch()));
    metrics[0].backward();
    hits.push_back(metrics[1]);
  }
  return total(torch::stack(hits));
}

// backward() has freed what the last output's graph saved.
double lastOutputIsShown(Encoder &model) {
  Tensor output;
  for (int step = 0; step < stepCount(); ++step) {
    output = model(nextBatch());
    output.mean().backward();
    output = output.contiguous();
  }
  return total(output);
}

// Variables that are declared at the top, and set afresh in each step.
double reworkedForDisplay(Encoder &model) {
  Tensor output;
  std::vector<Tensor> rows;
  for (int epoch = 0; epoch < stepCount(); ++epoch) {
    for (int step = 0; step < stepCount(); ++step) {
      output = model(nextBatch());
      output.mean().backward();
      rows = std::vector<Tensor>(2);
      for (int row = 0; row < 2; ++row)
        rows[row] = output.sigmoid().mean();
      total(torch::stack(rows));
    }
    output = output.sigmoid();
    total(output);
  }
  return total(output);
}

double weightsMixedInWithoutAGraph(torch::nn::Linear &model) {
  Tensor guarded = torch::zeros({4, 4}), detached = torch::zeros({4, 4});
  for (int step = 0; step < stepCount(); ++step) {
    model(nextBatch()).mean().backward();
    detached.add_(model->weight.data());
    torch::NoGradGuard no_grad;
    guarded.add_(model->weight);
  }
  return total(guarded + detached);
}

void weightsMixedInForALaterPass(torch::nn::Linear &model) {
  Tensor sum = torch::zeros({4, 4});
  for (int step = 0; step < stepCount(); ++step) {
    model(nextBatch()).mean().backward();
    sum.add_(model->weight);
  }
  sum.mean().backward();
}
