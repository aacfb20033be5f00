// RUN: %check_tensorlife %s -- -I%S/../checks/Inputs
// A large function with many callers is analysed once, and they get its effects.
#include "Training.h"

#define TEN(code) code code code code code code code code code code
#define MUCH_WORK(x) TEN(TEN(TEN(x = x.tanh();)))

static Tensor predict(Encoder &model, const Tensor &input) { // note: 'predict()', which is too large
  Tensor output = model(input);
  MUCH_WORK(output)
  return output;
}

static Tensor sample(Encoder &model) {
  Tensor output = model(nextBatch());
  MUCH_WORK(output)
  return output;
}

static Tensor learn(Encoder &model, const Tensor &input) {
  Tensor output = model(input);
  MUCH_WORK(output)
  output.mean().backward();
  return output;
}

static void differentiate(Tensor loss) {
  MUCH_WORK(loss)
  loss.mean().backward();
}

struct Run {
  std::vector<Tensor> pending, norms;
};

static void postpone(Run &run, Tensor loss) {
  MUCH_WORK(loss)
  run.pending.push_back(loss);
}

static double score(Encoder &model) {
  //=> torch::NoGradGuard no_grad;
  Tensor output = model(nextBatch()); // warning: tensor-missing-no-grad
  MUCH_WORK(output)
  return total(output);
}

static double scoreUnderGuard(Encoder &model) {
  Tensor output = model(nextBatch());
  MUCH_WORK(output)
  return total(output);
}

void callsEachOften(Encoder &model, Run &run, const Tensor &x) {
  const torch::NoGradGuard guard;
  TEN(TEN(predict(model, x); sample(model); learn(model, x); differentiate(x); postpone(run, x); score(model); scoreUnderGuard(model);))
}

double callerWastesTheGraph(Encoder &model) {
  return total(predict(model, nextBatch())); // warning: tensor-missing-no-grad
}

double calleeMakesItsOwnInput(Encoder &model) { return total(sample(model)); } // warning: tensor-missing-no-grad

void callerNeedsTheGraph(Encoder &model) { predict(model, nextBatch()).mean().backward(); }

double calleeNeedsItsOwnGraph(Encoder &model) { return total(learn(model, nextBatch())); }

void calleeNeedsTheCallersGraph(Encoder &model) { differentiate(model(nextBatch())); }

double calleeWastesTheGraph(Encoder &model) { return score(model); }

double calleeKeepsOneMember(Encoder &model) {
  Run run;
  for (int step = 0; step < stepCount(); ++step) {
    postpone(run, model(nextBatch()));
    const Tensor output = model(nextBatch());
    run.norms.push_back(output.norm()); // warning: tensor-undetached-log //=> run.norms.push_back(output.norm().detach());
    output.mean().backward();
  }
  torch::stack(run.pending).mean().backward();
  return total(torch::stack(run.norms));
}
