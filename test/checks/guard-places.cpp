// RUN: %check_tensorlife %s
// One guard for each cause, in the best place.
#include "Training.h"

double validates(Encoder &model) {
  double sum = 0;
  //=> torch::NoGradGuard no_grad;
  for (int step = 0; step < stepCount(); ++step) // note: switch autograd off from here
    sum += total(model(nextBatch())); // warning: tensor-missing-no-grad
  return sum;
}

// The guard also answers for the log, which then needs no detach().
double validatesAndLogs(Encoder &model) {
  std::vector<Tensor> scores;
  //=> torch::NoGradGuard no_grad;
  for (int step = 0; step < stepCount(); ++step)
    scores.push_back(model(nextBatch()).mean()); // warning: tensor-missing-no-grad // note: 'scores' keeps each step's autograd graph
  return total(torch::stack(scores));
}

void trainsAndSamples(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step) {
    Tensor sample = model(nextBatch()); // warning: tensor-missing-no-grad //=> Tensor sample = [&] { torch::NoGradGuard no_grad; return model(nextBatch()); }();
    total(sample);
    trainOnce(model);
  }
}

// A block would hide the target from the loss.
void targetIsDetachedTooLate(Encoder &model, Encoder &teacher) {
  Tensor batch = nextBatch();
  Tensor target = teacher(batch).detach(); // warning: tensor-missing-no-grad //=> Tensor target = [&] { torch::NoGradGuard no_grad; return teacher(batch).detach(); }();
  torch::mse_loss(model(batch), target).backward();
}

void unbracedBranch(Encoder &model) {
  for (int step = 0; step < stepCount(); ++step) {
    if (step % 10) //=> if (step % 10)
      trainOnce(model);
    else //=> else {
      //=> torch::NoGradGuard no_grad;
      total(model(nextBatch())); // warning: tensor-missing-no-grad
    //=> }
  }
}

static Tensor predict(Encoder &model) { return model(nextBatch()); }

// Training uses the helper too, so the guard goes to this caller.
double sharesAHelper(Encoder &model) {
  predict(model).mean().backward();
  //=> torch::NoGradGuard no_grad;
  return total(predict(model)); // warning: tensor-missing-no-grad
}

static Tensor encode(Encoder &model) { return model(nextBatch()); }
static Tensor decode(Encoder &model, const Tensor &code) { return model(code); }

double twoHelpers(Encoder &model) {
  //=> torch::NoGradGuard no_grad;
  Tensor code = encode(model); // warning: tensor-missing-no-grad
  return total(decode(model, code)); // note: a model also runs here
}

double temporaryGuard(Encoder &model) {
  torch::InferenceMode(); // note: this guard ends at once //=> torch::NoGradGuard no_grad;
  return total(model(nextBatch())); // warning: tensor-missing-no-grad
}

double temporaryWithAnArgument(Encoder &model) {
  torch::AutoGradMode{false}; //=> torch::AutoGradMode no_grad{false};
  return total(model(nextBatch())); // warning: tensor-missing-no-grad
}

double guardIsAFunction(Encoder &model) {
  torch::NoGradGuard frozen(); //=> torch::NoGradGuard frozen;
  return total(model(nextBatch())); // warning: tensor-missing-no-grad
}

double guardEndedEarly(Encoder &model) {
  {
    torch::NoGradGuard no_grad;
    total(model(nextBatch()));
  }
  //=> torch::NoGradGuard no_grad2;
  return total(model(nextBatch())); // warning: tensor-missing-no-grad
}

double guardOnAnotherThread() {
  Encoder model;
  Tensor output;
  torch::NoGradGuard outer;
  std::thread worker([&] { // note: a guard covers only its own
    //=> torch::NoGradGuard no_grad;
    output = model(nextBatch()); // warning: tensor-missing-no-grad
  });
  worker.join();
  return total(output);
}

static Tensor serve(Encoder &model) {
  //=> torch::NoGradGuard no_grad;
  return model(nextBatch()); // warning: tensor-missing-no-grad
}

double guardAroundAFuture() {
  Encoder model;
  torch::InferenceMode outer;
  auto answer = std::async(std::launch::async, serve, std::ref(model));
  return total(answer.get());
}

class Server {
public:
  void start() { worker = std::thread(&Server::loop, this); }

private:
  void loop() {
    //=> torch::NoGradGuard no_grad;
    while (coinFlip())
      total(model(nextBatch())); // warning: tensor-missing-no-grad
  }

  Encoder model;
  std::thread worker;
};

struct Sampler : torch::nn::Module {
  Tensor draw() { return torch::matmul(nextBatch(), weight); }

  Tensor weight = register_parameter("weight", torch::rand({512, 512}));
};

double methodOfAModule() {
  Sampler sampler;
  //=> torch::NoGradGuard no_grad;
  return total(sampler.draw()); // warning: tensor-missing-no-grad
}

double inASwitch(Encoder &model, int mode) {
  double sum = 0;
  switch (mode) {
  case 0:
    //=> {
    //=>   torch::NoGradGuard no_grad;
    sum = total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   sum = total(model(nextBatch()));
    //=> }
    break;
  default:
    trainOnce(model);
  }
  return sum;
}

void decodesAfterTheStep(Encoder &model, Encoder &decoder) {
  const Tensor code = model(nextBatch());
  code.mean().backward();
  //=> torch::NoGradGuard no_grad;
  total(decoder(code)); // warning: tensor-missing-no-grad
}

static double runEpoch(Encoder &model, bool training) {
  const Tensor loss = model(nextBatch()).mean();
  if (training)
    loss.backward();
  return total(loss);
}

double flagSaysEvaluate(Encoder &model) {
  runEpoch(model, true);
  //=> torch::NoGradGuard no_grad;
  return runEpoch(model, false); // warning: tensor-missing-no-grad
}

static double warmsUp(Encoder &model, bool training) {
  if (coinFlip())
    training = true;
  return runEpoch(model, training);
}

double flagIsChangedOnTheWay(Encoder &model) { return warmsUp(model, false); }
