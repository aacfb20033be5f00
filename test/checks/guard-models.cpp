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

struct Swish : torch::nn::Module {
  torch::Tensor forward(const torch::Tensor &x) { return x * x.sigmoid(); }
};

struct Scale : torch::nn::Module {
  torch::Tensor gain = register_parameter("gain", torch::ones({4}));
  torch::Tensor forward(const torch::Tensor &x) { return x * gain; }
};

static void chains(const torch::Tensor &table) {
  torch::nn::Sequential lookup(torch::nn::Embedding::from_pretrained(table), Swish());
  std::cout << lookup->forward(torch::tensor({0, 1}));
  torch::nn::AnyModule activation{Swish()};
  std::cout << activation.forward(table);
  torch::nn::Sequential scaled(Swish{}, Scale{});
  //=> torch::NoGradGuard no_grad;
  std::cout << scaled->forward(table); // warning: tensor-missing-no-grad
}

#define EXPECT_FAILURE(statement) \
  try {                           \
    statement;                    \
    std::abort();                 \
  } catch (const c10::Error &) {  \
  }

static void rejectsShape(torch::nn::Linear &net) {
  EXPECT_FAILURE(net(torch::ones({5})));
}

static void warmsUp(torch::nn::Linear &net) {
  //=> torch::NoGradGuard no_grad;
  try {
    net(torch::ones({4})); // warning: tensor-missing-no-grad
  } catch (const c10::Error &) {
  }
}

static void poll(torch::nn::Linear &net) {
  //=> torch::NoGradGuard no_grad;
  std::cout << net(torch::ones({4})); // warning: tensor-missing-no-grad
}

static void pool(torch::nn::Linear &net) {
  std::vector<std::thread> workers;
  workers.emplace_back(poll, std::ref(net));
  workers[0].join();
}

static void fineTunes(torch::nn::Linear net) {
  for (auto &entry : net->named_parameters())
    if (entry.key() == "bias")
      entry.value().set_requires_grad(true);
    else
      entry.value().set_requires_grad(false);
  //=> torch::NoGradGuard no_grad;
  std::cout << net(torch::ones({4})); // warning: tensor-missing-no-grad
}

static void frozenForAWhile(torch::nn::Linear net) {
  auto weights = net->parameters();
  for (auto &weight : weights)
    weight.set_requires_grad(false);
  std::cout << net(torch::ones({4}));
  for (auto &weight : weights)
    weight.set_requires_grad(true);
}

struct CoderImpl : torch::nn::Module {
  torch::nn::Linear layer = register_module("layer", torch::nn::Linear(4, 4));
  torch::nn::MaxPool2d pool{2};
  torch::Tensor code;
  torch::Tensor forward(const torch::Tensor &x) {
    code = layer(x);
    return std::get<0>(pool->forward_with_indices(code));
  }
};
TORCH_MODULE(Coder);

static void resumes() {
  Coder coder;
  torch::load(coder, "coder.pt");
  for (int epoch = 0; epoch < 9; ++epoch) {
    auto loss = coder(torch::ones({1, 4})).sum();
    (loss + coder->code.norm()).backward();
    //=> torch::NoGradGuard no_grad;
    std::cout << coder(torch::ones({1, 4})); // warning: tensor-missing-no-grad
  }
}

int main() {
  resumes();
  fineTunes(torch::nn::Linear(4, 4));
  frozenForAWhile(torch::nn::Linear(4, 4));
  withoutWeights(torch::ones({4, 4}));
  chains(torch::ones({4, 4}));
  torch::jit::Module script;
  describe(script);
  torch::nn::Linear net(4, 4);
  serve(net);
  rejectsShape(net);
  warmsUp(net);
  pool(net);
  torch::nn::LSTM lstm(4, 4);
  trainPacked(lstm, torch::tensor({2, 1}));
  return fit() > packed(lstm, torch::tensor({2, 1}));
}

static float retyped(torch::jit::Module &script) {
  auto states = script.run_method("step", torch::ones({4})).toList(); // warning: tensor-missing-no-grad
  return c10::impl::toTypedList<torch::Tensor>(states).get(0).sum().item<float>();
}

static void trainRetyped(torch::jit::Module &script) {
  auto states = script.run_method("step", torch::ones({4})).toList();
  c10::impl::toTypedList<torch::Tensor>(states).get(0).sum().backward();
}

static float startsState(torch::jit::Module &script, torch::Device device) {
  return script.run_method("zero_state", 2, device).toTensor().sum().item<float>();
}

static float stepsOn(torch::jit::Module &script, torch::Device device) {
  auto state = script.run_method("step", torch::ones({4}), device); // warning: tensor-missing-no-grad
  return state.toTensor().sum().item<float>();
}
