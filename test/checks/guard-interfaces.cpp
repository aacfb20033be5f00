// RUN: %check_tensorlife %s
// Models behind an interface. Training needs each of these runs, so a guard can
// only go into a caller, which may have been given another implementation.
#include <torch/torch.h>

struct Scorer {
  virtual ~Scorer() = default;
  virtual torch::Tensor score(const torch::Tensor &query) = 0;
};

struct ConstantScorer : Scorer {
  torch::Tensor score(const torch::Tensor &query) override {
    return torch::zeros_like(query);
  }
};

struct LearnedScorer : Scorer {
  torch::nn::Linear net{4, 4};
  torch::Tensor score(const torch::Tensor &query) override { return net(query); }
};

struct Policy {
  virtual ~Policy() = default;
  virtual torch::Tensor act(const torch::Tensor &state) = 0;
};

struct LinearPolicy : Policy {
  torch::nn::Linear net{4, 4};
  torch::Tensor act(const torch::Tensor &state) override { return net(state); }
};

struct BilinearPolicy : Policy {
  torch::nn::Bilinear net{4, 4, 4};
  torch::Tensor act(const torch::Tensor &state) override { return net(state, state); }
};

static void fit(Scorer &scorer, Policy &policy) {
  scorer.score(torch::ones({4})).sum().backward();
  policy.act(torch::ones({4})).sum().backward();
}

static float baseline(Scorer &scorer) {
  return scorer.score(torch::ones({4})).sum().item<float>();
}

static float rollOut(Policy &policy) {
  //=> torch::NoGradGuard no_grad;
  return policy.act(torch::ones({4})).sum().item<float>(); // warning: tensor-missing-no-grad
}

int main() {
  LearnedScorer learned;
  LinearPolicy policy;
  fit(learned, policy);
  ConstantScorer constant;
  return baseline(constant) > rollOut(policy);
}
