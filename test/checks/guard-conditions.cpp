// RUN: %check_tensorlife %s
// A guard is applied only where nothing under it can tell, and it ends no variable's life.
#include "Training.h"

#include <ATen/Parallel.h>
#include <ATen/autocast_mode.h>
#include <mutex>

float pointerOutlastsTheRun(Encoder &model) {
  const float *scores = nullptr;
  const Tensor output = model(nextBatch()).cpu(); // warning: tensor-missing-no-grad //=> const Tensor output = [&] { torch::NoGradGuard no_grad; return model(nextBatch()).cpu(); }();
  scores = output.data_ptr<float>();
  trainOnce(model);
  return scores[0];
}

double initialisedInParentheses(Encoder &model) {
  const Tensor output(model(nextBatch())); // warning: tensor-missing-no-grad //=> const Tensor output([&] { torch::NoGradGuard no_grad; return model(nextBatch()); }());
  trainOnce(model);
  return total(output);
}

double readsTheMode(Encoder &model) { return total(torch::dropout(model(nextBatch()), 0.5, torch::GradMode::is_enabled())); }

static Tensor project(Encoder &model) {
  static const Tensor transposed = model->body->weight.t();
  return model(nextBatch()).mm(transposed);
}

double fillsAStatic(Encoder &model) {
  const double before = total(project(model));
  project(model).mean().backward();
  return before;
}

static std::once_flag prepared;
static Tensor scaled;
static Tensor rescale(Encoder &model) {
  std::call_once(prepared, [&] { scaled = model->body->weight * 2; });
  //=> torch::NoGradGuard no_grad;
  return model(nextBatch()); // warning: tensor-missing-no-grad
}

// The guard starts after the cache is filled.
double fillsACacheOnce(Encoder &model) {
  const double before = total(rescale(model));
  scaled.mean().backward();
  return before;
}

double autocastReusesTheWeights(Encoder &model) {
  at::autocast::set_enabled(true);
  const Tensor target = model(nextBatch()).detach();
  torch::mse_loss(model(nextBatch()), target).backward();
  at::autocast::set_enabled(false);
  return total(target);
}

double autocastIsClearedFirst(Encoder &model) {
  at::autocast::set_enabled(true);
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  at::autocast::clear_cache();
  trainOnce(model);
  at::autocast::set_enabled(false);
  return 0;
}

void resultIsSaved(Encoder &model) {
  torch::save(model(nextBatch()), "output.pt"); // warning: tensor-missing-no-grad // note: saves or reads whether a result requires
}

int rowsElsewhere();

// The guard goes past the call that it can't see into.
double narrowsPastAQuery(Encoder &model) {
  double sum = 0;
  for (int row = 0; row < rowsElsewhere(); ++row) {
    //=> torch::NoGradGuard no_grad;
    sum += total(model(nextBatch())); // warning: tensor-missing-no-grad
  }
  return sum;
}

double queryInTheSameStatement(Encoder &model) {
  return total(model(nextBatch())) / rowsElsewhere(); // warning: tensor-missing-no-grad // note: it would cover code that was not analysed
}

static std::function<void()> onTick;
static int tick() {
  onTick();
  return 1;
}

double helperRunsACallback(Encoder &model) {
  return total(model(nextBatch())) * tick(); // warning: tensor-missing-no-grad // note: it would cover code that was not analysed
}

struct TrainsAtExit {
  explicit TrainsAtExit(Encoder &model) : model(model) {}
  ~TrainsAtExit() { trainOnce(model); }
  Encoder &model;
};

void destructorTrains(Encoder &model) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  const TrainsAtExit later(model);
}

void trainsAnotherTensorLater(Encoder &model, bool learns) {
  Tensor loss;
  {
    //=> {
    //=>   torch::NoGradGuard no_grad;
    total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
    //=> }
    loss = torch::ones({4}, torch::requires_grad(learns)).exp().sum();
  }
  loss.backward();
}

void reshapesWhatIsTrained(Encoder &model) {
  const Tensor output = model(nextBatch());
  trainOnce(model);
  {
    //=> {
    //=>   torch::NoGradGuard no_grad;
    total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
    //=> }
    output.t_();
  }
  output.mean().backward();
}

double viewIsChangedOutside(Encoder &model) {
  const Tensor row = model(nextBatch())[0]; // warning: tensor-missing-no-grad // note: is used outside it
  trainOnce(model);
  row.add_(model->body->bias);
  return total(row);
}

double unknownLayers(torch::nn::Sequential &layers) {
  return total(layers->forward(nextBatch())); // warning: tensor-missing-no-grad // note: it would cover code that was not analysed
}

void workersOfParallelFor(double *scores) {
  Encoder model;
  torch::NoGradGuard outer;
  at::parallel_for(0, 8, 1, [&](int64_t begin, int64_t) { // note: a guard covers only its own
    //=> torch::NoGradGuard no_grad;
    scores[begin] = total(model(nextBatch())); // warning: tensor-missing-no-grad
  });
}

// The callee's guard does the caller's job too.
static double score(Encoder &model) {
  //=> torch::NoGradGuard no_grad;
  return total(model(nextBatch())); // warning: tensor-missing-no-grad
}
double scoresOnce(Encoder &model) { return score(model); }
double scoresTwice(Encoder &model) { return score(model) + score(model); }

// A lambda would return a copy for the list to refer to.
double variableRefersToItsInitialiser(Encoder &model, const std::vector<Tensor> &bank) {
  const torch::TensorList chosen = bank[total(model(nextBatch())) > 0]; // warning: tensor-missing-no-grad // note: by hand
  trainOnce(model);
  return total(chosen[0]);
}

static bool no_grad = false;
#define UNLESS_OFF(value) (no_grad ? 0 : (value))

double macroUsesTheName(Encoder &model) {
  //=> torch::NoGradGuard no_grad2;
  const double sum = total(model(nextBatch())); // warning: tensor-missing-no-grad
  return UNLESS_OFF(sum);
}

bool handlerSeesTheGraph(Encoder &model) {
  Tensor sum = nextBatch();
  try { // note: whether a result requires a gradient
    torch::exp_out(sum, model(nextBatch())); // warning: tensor-missing-no-grad
  } catch (const c10::Error &) {
    return false;
  }
  return true;
}

// libtorch would refuse the view once its weight has been updated.
double viewOfAWeightIsKept(Encoder &model, torch::optim::Optimizer &optimizer) {
  Tensor filters;
  {
    //=> {
    //=>   torch::NoGradGuard no_grad;
    total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
    //=> }
    filters = model->body->weight.slice(0, 0, 64);
  }
  trainOnce(model);
  optimizer.step();
  return total(filters);
}
