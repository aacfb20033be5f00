// RUN: %check_tensorlife %s
// Runs of models that are more than a module's plain forward().
#include <thread>
#include <torch/script.h>
#include <torch/torch.h>

struct Twice : torch::autograd::Function<Twice> {
  static torch::Tensor forward(torch::autograd::AutogradContext *,
                               const torch::Tensor &input) {
    return input * 2;
  }
  static torch::autograd::variable_list
  backward(torch::autograd::AutogradContext *,
           torch::autograd::variable_list gradients) {
    return {gradients[0] * 2};
  }
};

struct Curve {
  torch::Tensor slope = torch::ones({4}).requires_grad_();
  torch::Tensor offset = torch::ones({4}).requires_grad_();

  torch::Tensor at(const torch::Tensor &points) {
    auto rise = slope * points;
    auto base = offset.exp();
    return Twice::apply(rise + base);
  }
};

static float fit() {
  Curve curve;
  for (int step = 0; step < 9; ++step)
    curve.at(torch::ones({4})).sum().backward();
  auto check = curve.at(torch::ones({4})); // warning: tensor-missing-no-grad
  return check.sum().item<float>();
}

static float packed(torch::nn::LSTM &lstm, const torch::Tensor &lengths) {
  //=> torch::NoGradGuard no_grad;
  auto features = torch::nn::Linear(4, 4)(torch::ones({2, 2, 4})); // warning: tensor-missing-no-grad
  auto sequence = torch::nn::utils::rnn::pack_padded_sequence(features, lengths);
  auto states = std::get<0>(lstm->forward_with_packed_input(sequence));
  return states.data().sum().item<float>();
}

static void trainPacked(torch::nn::LSTM &lstm, const torch::Tensor &lengths) {
  auto features = torch::nn::Linear(4, 4)(torch::ones({2, 2, 4}));
  auto sequence = torch::nn::utils::rnn::pack_padded_sequence(features, lengths);
  std::get<0>(lstm->forward_with_packed_input(sequence)).data().sum().backward();
}

static int64_t describe(torch::jit::Module &script) {
  std::vector<c10::IValue> arguments;
  arguments.emplace_back(3);
  script.get_method("set_level")(arguments);
  return script.run_method("get_level").toInt();
}

static void serve(torch::nn::Linear &net) {
  auto worker = std::make_unique<std::thread>([&] {
    //=> torch::NoGradGuard no_grad;
    std::cout << net(torch::ones({4})); // warning: tensor-missing-no-grad
  });
  worker->join();
}

static float withoutWeights(const torch::Tensor &table) {
  auto words = torch::nn::Embedding::from_pretrained(table);
  torch::nn::Sequential pooling(torch::nn::ReLU(), torch::nn::MaxPool1d(2));
  return pooling->forward(words(torch::tensor({0, 1}))).sum().item<float>();
}

int main() {
  withoutWeights(torch::ones({4, 4}));
  torch::jit::Module script;
  describe(script);
  torch::nn::Linear net(4, 4);
  serve(net);
  torch::nn::LSTM lstm(4, 4);
  trainPacked(lstm, torch::tensor({2, 1}));
  return fit() > packed(lstm, torch::tensor({2, 1}));
}
