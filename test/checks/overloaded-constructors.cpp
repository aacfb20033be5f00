// RUN: %check_tensorlife %s
// make_unique() calls a constructor out of sight, so the types pick it.
#include <torch/torch.h>

struct Scorer {
  virtual ~Scorer() = default;
  virtual torch::Tensor score(const torch::Tensor &query) = 0;
};

struct Constant : Scorer {
  torch::Tensor score(const torch::Tensor &query) override { return query; }
};

struct Learned : Scorer {
  torch::nn::Linear net{4, 4};
  torch::Tensor score(const torch::Tensor &query) override { return net(query); }
};

struct Keep {};
struct Ignore {};

struct Search {
  Search(const std::string &, Keep, std::shared_ptr<Scorer> given) : scorer(given) {}
  Search(const std::string &, Ignore, std::shared_ptr<Scorer>)
      : scorer(std::make_shared<Constant>()) {}
  torch::Tensor expand() { return scorer->score(torch::ones({4})); }
  std::shared_ptr<Scorer> scorer;
};

static float withTheModel(Search &search) {
  //=> torch::NoGradGuard no_grad;
  return search.expand().sum().item<float>(); // warning: tensor-missing-no-grad
}

static float withoutIt(Search &search) {
  return search.expand().sum().item<float>();
}

int main() {
  const std::shared_ptr<Scorer> model = std::make_shared<Learned>();
  const std::string name = "search";
  const auto keeps = std::make_unique<Search>(name, Keep(), model);
  const auto ignores = std::make_unique<Search>(name, Ignore(), model);
  keeps->expand().sum().backward();
  return withTheModel(*keeps) > withoutIt(*ignores);
}
