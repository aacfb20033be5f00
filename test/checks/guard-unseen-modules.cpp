// RUN: %check_tensorlife %s
// A module that is built out of sight has the weights that its class registers.
#include "Training.h"

struct Projection : torch::nn::Module {
  Projection() {
    weight = register_parameter("weight", torch::ones({512, 512}));
    fixed = register_parameter("fixed", torch::ones({512, 512}), false);
  }
  Tensor forward(const Tensor &input) { return input.matmul(weight).tanh(); }
  Tensor whiten(const Tensor &input) { return input.matmul(fixed).tanh(); }
  Tensor weight, fixed;
};

double givenByCaller(const std::shared_ptr<Projection> &projection) {
  //=> torch::NoGradGuard no_grad;
  return total(projection->forward(nextBatch())); // warning: tensor-missing-no-grad
}

double withoutTrainableWeights(const std::shared_ptr<Projection> &projection) { return total(projection->whiten(nextBatch())); }

void trains(const std::shared_ptr<Projection> &projection) { projection->forward(nextBatch()).sum().backward(); }

// A base class with no tensors can't reach those of its subclass.
struct Counted {
  virtual ~Counted() = default;
  void count() { ++*calls; }
  int *calls = nullptr;
};

struct Meter : Counted, std::enable_shared_from_this<Meter> {
  void add(const Tensor &scores) {
    shared_from_this()->count();
    last = scores;
  }
  Tensor last;
};

double throughPlainBase() {
  Encoder model;
  const auto meter = std::make_shared<Meter>();
  //=> torch::NoGradGuard no_grad;
  meter->add(model(nextBatch())); // warning: tensor-missing-no-grad
  return total(meter->last);
}

// It can by way of a virtual method.
struct Notified {
  virtual ~Notified() = default;
  void notify() { finish(); }
  virtual void finish() = 0;
};

struct Learner : Notified {
  void finish() override { loss.backward(); }
  Tensor loss;
};

void throughVirtualMethod() {
  Encoder model;
  Learner learner;
  learner.loss = model(nextBatch()).sum();
  learner.notify();
}

// Its weights count only if no module freezes them, or makes them buffers.
struct FrozenByName : torch::nn::Module {
  FrozenByName() : weight(register_parameter("weight", torch::ones({512, 512}))) { weight.set_requires_grad(false); }
  Tensor forward(const Tensor &input) { return input.matmul(weight); }
  Tensor weight;
};

struct FrozenAsAWhole : torch::nn::Module {
  FrozenAsAWhole() : weight(register_parameter("weight", torch::ones({512, 512}))) {
    for (Tensor &each : parameters())
      each.set_requires_grad(false);
  }
  Tensor forward(const Tensor &input) { return input.matmul(weight); }
  Tensor weight;
};

struct MaybeABuffer : torch::nn::Module {
  explicit MaybeABuffer(bool learns) {
    if (learns)
      weight = register_parameter("weight", torch::ones({512, 512}));
    else
      weight = register_buffer("weight", torch::ones({512, 512}));
  }
  Tensor forward(const Tensor &input) { return input.matmul(weight); }
  Tensor weight;
};

double withoutGradients(FrozenByName &first, FrozenAsAWhole &second, MaybeABuffer &third) { return total(first.forward(nextBatch())) + total(second.forward(nextBatch())) + total(third.forward(nextBatch())); }
