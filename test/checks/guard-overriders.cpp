// RUN: %check_tensorlife %s
// Which overrider a caller gets. Training needs the model's run, so a guard can
// only go into a caller, and only one that is given the model needs it.
#include <torch/torch.h>

struct Scorer {
  virtual ~Scorer() = default;
  virtual torch::Tensor score(const torch::Tensor &query) = 0;
};

struct Constant : Scorer {
  torch::Tensor score(const torch::Tensor &query) override {
    return torch::zeros_like(query);
  }
};

struct Learned : Scorer {
  Learned() = default;
  explicit Learned(int64_t width) : net(4, width) {}
  torch::nn::Linear net{4, 4};
  torch::Tensor score(const torch::Tensor &query) override { return net(query); }
};

struct Heir : Learned {};

struct Muted : Learned {
  using Learned::Learned;
  torch::Tensor score(const torch::Tensor &query) override { return query; }
};

struct Guarded : Learned {
  torch::Tensor score(const torch::Tensor &query) override {
    torch::NoGradGuard no_grad;
    return net(query);
  }
};

Scorer &fromPlugin();

static std::shared_ptr<Scorer> makeScorer(bool learns) {
  if (learns)
    return std::make_shared<Learned>();
  return std::make_shared<Constant>();
}

static float givenTheModel(Scorer &scorer) {
  //=> torch::NoGradGuard no_grad;
  return scorer.score(torch::ones({4})).sum().item<float>(); // warning: tensor-missing-no-grad
}

static float givenAnHeir(Scorer &scorer) {
  //=> torch::NoGradGuard no_grad;
  return scorer.score(torch::ones({4})).sum().item<float>(); // warning: tensor-missing-no-grad
}

static float givenEither(const std::shared_ptr<Scorer> &scorer) {
  //=> torch::NoGradGuard no_grad;
  return scorer->score(torch::ones({4})).sum().item<float>(); // warning: tensor-missing-no-grad
}

static float givenAnHeirThatOverrides(Scorer &scorer) {
  return scorer.score(torch::ones({4})).sum().item<float>();
}

static float givenAnInheritedConstructor(Scorer &scorer) {
  return scorer.score(torch::ones({4})).sum().item<float>();
}

static float givenItsOwnGuard(Scorer &scorer) {
  return scorer.score(torch::ones({4})).sum().item<float>();
}

static float givenNull(const std::shared_ptr<Scorer> &scorer) {
  return scorer ? scorer->score(torch::ones({4})).sum().item<float>() : 0;
}

static float givenAStranger(Scorer &scorer) {
  return scorer.score(torch::ones({4})).sum().item<float>();
}

int main(int argc, char **) {
  Learned learned;
  learned.score(torch::ones({4})).sum().backward();
  Heir heir;
  Muted muted, narrow(2);
  Guarded guarded;
  float total = givenTheModel(learned);
  total += givenAnHeir(heir);
  total += givenEither(makeScorer(argc > 1));
  total += givenAnHeirThatOverrides(muted);
  total += givenAnInheritedConstructor(narrow);
  total += givenItsOwnGuard(guarded);
  total += givenNull(nullptr);
  total += givenAStranger(fromPlugin());
  return total > 0;
}
