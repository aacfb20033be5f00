// RUN: %check_tensorlife %s
// The standard library computes with tensors for its caller, or has the project's classes do so.
#include "Training.h"

#include <list>
#include <numeric>

using Parts = std::vector<Tensor>;

struct Deep {
  explicit Deep(Tensor state) : state(std::move(state)) {}
  Deep(const Deep &other) : state(other.state.clone()) {}

  Tensor state;
};

struct Beam {
  Deep inner;
};

struct Shallow {
  Shallow(const Shallow &other) : state(other.state) {}

  Tensor state;
};

struct Penalty {
  operator Tensor() const { return layer->bias * 2; }

  torch::nn::Linear layer;
};

struct Doubled {
  Doubled(const Tensor &plain) : value(plain * 2) {}

  Tensor value;
};

void aListCopiesItsEntry(Encoder &model, std::vector<Deep> &all, const Deep &one) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  all.push_back(one);
}

void aListIsAssigned(Encoder &model, std::vector<Deep> &all, const std::vector<Deep> &others) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  all = others;
}

void aMemberIsCopied(Encoder &model, std::optional<Beam> &best, const Beam &one) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  best.emplace(one);
}

void anArgumentIsConverted(Encoder &model, Parts &terms, const Penalty &penalty) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  terms.emplace_back(penalty);
}

void aRangeIsConverted(Encoder &model, std::list<Doubled> &all, const Parts &terms) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  all.insert(all.end(), terms.begin(), terms.end());
}

void anAlgorithmAdds(Encoder &model, Parts &sums, const Parts &terms) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  std::partial_sum(terms.begin(), terms.end(), sums.begin());
}

void anAlgorithmCallsAMethod(Encoder &model, Parts &terms) {
  //=> {
  //=>   torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad //=>   total(model(nextBatch()));
  //=> }
  std::transform(terms.begin(), terms.end(), terms.begin(), std::mem_fn(&Tensor::square));
}

void aCopyOfHandlesIsCovered(Encoder &model, std::vector<Shallow> &all, const Shallow &one) {
  //=> torch::NoGradGuard no_grad;
  total(model(nextBatch())); // warning: tensor-missing-no-grad
  all.push_back(one);
}
