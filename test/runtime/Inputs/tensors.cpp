// Programs on libtorch, chosen by the first argument. The comments in capitals
// are what FileCheck expects of their reports.
#include "tensorlife/scopes.h"
#include <c10/core/CPUAllocator.h>
#include <fstream>
#include <torch/torch.h>

// Each activation has 1 MiB.
constexpr int64_t Rows = 65536, Width = 4, MiB = 1 << 18;
constexpr int Steps = 12;

struct Net : torch::nn::Module {
  explicit Net(int Depth) {
    for (int I = 0; I < Depth; ++I) {
      Layers.push_back(
          register_module(std::to_string(I), torch::nn::Linear(Width, Width)));
      Offsets.push_back(torch::zeros({Rows, Width}));
    }
  }
  torch::Tensor forward(torch::Tensor X) {
    for (size_t I = 0; I < Layers.size(); ++I)
      X = torch::tanh(Layers[I](X) + Offsets[I]);
    // INFERENCE: tensors.cpp:[[@LINE+2]]: growth: memory allocated here grows by 1.0 MiB a step on cpu
    // INFERENCE-NEXT: forward, by the operator mul
    return X * 2;
  }
  std::vector<torch::nn::Linear> Layers;
  std::vector<torch::Tensor> Offsets;
};

torch::Tensor batch() { return torch::randn({Rows, Width}); }

void logMetric() {
  Net Model(1);
  std::vector<torch::Tensor> Log;
  for (int I = 0; I < Steps; ++I) {
    auto Output = Model.forward(batch());
    // METRIC: tensors.cpp:[[@LINE+1]]: growth: memory allocated here grows by 1.0 MiB a step on cpu ({{1[01]}}.0 MiB in {{1[01]}} steps)
    Log.push_back(Output.exp().sum());
    Output.sum().backward();
  }
  // METRIC: {{1[23]}} backward cpu
  // METRIC: tensorlife: 1 finding{{$}}
}

void keepReplies() {
  Net Model(3);
  torch::NoGradGuard NoGrad;
  std::vector<torch::Tensor> Replies;
  auto Request = batch();
  for (int I = 0; I < Steps; ++I)
    // INFERENCE-NEXT: called from {{.*}}tensors.cpp:[[@LINE+1]] in keepReplies
    Replies.push_back(Model.forward(Request));
  // INFERENCE: 12 inferred cpu
}

void equalLayers() {
  torch::nn::Sequential Model;
  for (int I = 0; I < 3; ++I)
    Model->push_back(torch::nn::Tanh());
  std::vector<torch::Tensor> Replies;
  for (int I = 0; I < Steps; ++I) {
    auto Request = batch().requires_grad_();
    // LAYERS: tensors.cpp:[[@LINE+1]]: growth: memory allocated here grows by 4.0 MiB a step
    Replies.push_back(Model->forward(Request));
  }
  // LAYERS: 12 inferred cpu
  // LAYERS: tensorlife: 1 finding{{$}}
}

void validateBetweenEpochs() {
  Net Model(1);
  for (int Epoch = 0; Epoch < 2; ++Epoch) {
    for (int I = 0; I < Steps; ++I)
      Model.forward(batch()).sum().backward();
    std::vector<torch::Tensor> Losses;
    for (int I = 0; I < Steps; ++I)
      // VALIDATION: growth: memory allocated here grows by 2.0 MiB a step
      // VALIDATION: guard: {{.*}}tensors.cpp:[[@LINE+1]]
      Losses.push_back(Model.forward(batch()).sum());
  }
  // VALIDATION: tensorlife: 1 finding{{$}}
}

void twoLossesAStep() {
  Net Model(1);
  std::vector<torch::Tensor> Log;
  for (int I = 0; I < 3 * Steps; ++I) {
    Model.forward(batch()).sum().backward();
    Model.forward(batch()).mean().backward();
    if (I % 4 == 0)
      // SOMETIMES: tensors.cpp:[[@LINE+1]]: growth: memory allocated here grows by 256.0 KiB a step
      Log.push_back(torch::ones({MiB}));
  }
  // SOMETIMES: tensorlife: 1 finding{{$}}
}

// Everything here rises for a while, and none of it is a finding.
void bounded() {
  Net Model(8);
  std::vector<torch::Tensor> Data, Losses, Group;
  for (int I = 0; I < Steps; ++I)
    Data.push_back(batch() / 2);
  torch::optim::Adam Optimizer(Model.parameters());
  std::deque<torch::Tensor> Window;
  std::map<int, torch::Tensor> Masks;
  torch::Tensor Latest;
  for (int I = 0; I < 3 * Steps; ++I) {
    Optimizer.zero_grad();
    auto Loss = Model.forward(Data[I % Steps]).mean();
    Loss.backward();
    Optimizer.step();
    Losses.push_back(Loss.detach());
    Window.push_back(batch());
    if (Window.size() > 8)
      Window.pop_front();
    Window.front().sum();
    if (!Masks.count(I % 10))
      Masks[I % 10] = batch();
    Masks[I % 10].sum();
    Group.push_back(batch());
    if (Group.size() == 8)
      torch::cat(std::exchange(Group, {}));
    Latest = torch::ones({MiB * (1 + I * 7 % 11)}) + 1;
  }
}

void boundedInference() {
  Net Model(8);
  torch::NoGradGuard NoGrad;
  std::map<int, torch::Tensor> Cache;
  for (int I = 0; I < 3 * Steps; ++I) {
    auto Output = Model.forward(batch());
    if (!Cache.count(I % 8))
      Cache[I % 8] = Output.clone();
    Output += Cache[I % 8];
  }
}

void unrolled() {
  Net Model(1);
  std::vector<torch::Tensor> States = {batch()};
  for (int I = 0; I < Steps; ++I)
    States.push_back(Model.forward(States.back()));
  torch::stack(States).sum().backward();
}

void replaceBuffer(bool Reset) {
  torch::Tensor Buffer;
  for (int I = 0; I < 3; ++I) {
    if (Reset)
      Buffer.reset();
    // OVERLAP: tensors.cpp:[[@LINE+1]]: overlap: 16.0 MiB is allocated just before the 16.0 MiB that it replaces is freed, which sets the peak of 32.0 MiB on cpu
    Buffer = torch::zeros({16 * MiB});
  }
  // OVERLAP: this takes 16.0 MiB off the peak{{$}}
  // OVERLAP: tensorlife: 1 finding{{$}}
}

void computeFromOld() {
  auto State = torch::ones({16 * MiB});
  for (int I = 0; I < 3; ++I)
    State = torch::tanh(State);
}

void marks() {
  std::vector<torch::Tensor> Stray, Intended;
  for (int I = 0; I < Steps; ++I) {
    {
      tensorlife::Scope Request("request");
      auto Temporary = batch();
      if (I < 2)
        // MARKS: tensors.cpp:[[@LINE+1]]: escape: 2.0 MiB in 2 blocks on cpu outlived the scope 'request'
        Stray.push_back(Temporary + 1);
      Intended.push_back(batch()[1]);
      tensorlife::keep(Intended.back());
      tensorlife::Keeping Cache;
      Intended.push_back(batch());
    }
    tensorlife::step();
  }
  // MARKS: 12 marked cpu
  // MARKS: tensorlife: 1 finding{{$}}
}

void idle(bool ReadAgain) {
  // IDLE: tensors.cpp:[[@LINE+1]]: idle: 8.0 MiB allocated here is held at the peak of 24.0 MiB on cpu, and no operator reads it again
  auto Early = torch::ones({8 * MiB});
  auto Input = Early + 1;
  auto Output = Input.exp();
  if (ReadAgain)
    Early.view({-1, 2}).relu_();
  // IDLE: tensorlife: 1 finding{{$}}
}

// The store is read at the very end, and not by an operator.
void readRaw(bool Saves) {
  std::vector<torch::Tensor> Store;
  for (int I = 0; I < Steps; ++I)
    Store.push_back(batch());
  std::ostringstream File;
  if (Saves)
    torch::save(Store, File);
  else
    for (const torch::Tensor &Each : Store)
      File << *Each.data_ptr<float>();
}

void keepLosses() {
  auto Weight = torch::ones({4}).requires_grad_();
  std::vector<torch::Tensor> Losses;
  for (int I = 0; I < Steps; ++I) {
    auto State = Weight;
    for (int J = 0; J < 100; ++J)
      // NODES: tensors.cpp:[[@LINE+1]]: growth: the autograd graphs of earlier steps stay, with 101 more nodes a step
      State = State.sin();
    Losses.push_back(State.sum());
    Losses.back().backward();
  }
}

// Far more blocks than a small trace can watch. Only the late ones are wasted.
void longRun(bool Leaks) {
  auto Weight = torch::ones({MiB / 16}).requires_grad_();
  std::vector<torch::Tensor> Data, Log;
  for (int I = 0; I < 32; ++I)
    Data.push_back(torch::ones({MiB / 16}));
  for (int I = 0; I < 4000; ++I) {
    // Each part of the data lies unused for longer than any window.
    auto Output = Weight * Data[I / 125];
    if (Leaks && I % 8 == 0)
      // LEAKS: tensors.cpp:[[@LINE+2]]: growth: memory allocated here grows by {{(7\.9|8\.[01])}} KiB a step
      // LEAKS: this takes 3{{[01]}}.{{.}} MiB off the peak
      Log.push_back(Output.exp().sum());
    Output.sum().backward();
  }
  // LATE: the peak on cpu is {{.*}}; the watched steps reach
  // LATE: tensors.cpp:[[@LINE+4]]: unused-graph:
  for (int I = 0; I < 3 && !Leaks; ++I) {
    auto Output = Weight.repeat(16);
    for (int J = 0; J < 16; ++J)
      Output = Output.tanh();
  }
  // LATE: tensorlife: 1 finding{{$}}
}

void exhaust() {
  auto Held = torch::ones({3 * MiB});
  try {
    // EXHAUSTED: tensors.cpp:[[@LINE+3]]: out-of-memory: a request for 4.0 PiB failed on cpu while 3.0 MiB was live
    // EXHAUSTED: live then: other 3.0 MiB
    // EXHAUSTED: 3.0 MiB is held from {{.*}}tensors.cpp:[[@LINE-4]]
    torch::empty({int64_t(1) << 50});
  } catch (const c10::Error &) {
    puts("caught");
  }
}

// An exception from backward must not leave the thread inside it.
void failInBackward() {
  try {
    auto X = torch::ones({MiB}).requires_grad_();
    auto Y = X.exp().sum();
    Y.backward();
    Y.backward();
  } catch (const c10::Error &) {
    logMetric();
  }
}

// Prints libtorch's own count of its live bytes, and leaves them live.
void count() {
  struct Counter : c10::MemoryReportingInfoBase {
    void reportMemoryUsage(void *, int64_t Change,
#if TORCH_VERSION_MAJOR == 1
                           int64_t, int64_t,
#else
                           size_t, size_t,
#endif
                           c10::Device) override {
      Peak = std::max(Peak, Live += Change);
    }
    bool memoryProfilingEnabled() const override { return true; }
    int64_t Live = 0, Peak = 0;
  };
  auto Counted = std::make_shared<Counter>();
  c10::DebugInfoGuard Guard(c10::DebugInfoKind::PROFILER_STATE, Counted);
  auto &Model = *new Net(3);
  auto &Optimizer = *new torch::optim::Adam(Model.parameters());
  for (int I = 0; I < 3; ++I) {
    Model.forward(batch()).pow(2).mean().backward();
    Optimizer.step();
  }
  std::ofstream("live") << Counted->Live;
  std::ofstream("peak") << Counted->Peak;
  printf("%.9g\n", Model.Layers[0]->weight.sum().item<double>());
}

int main(int, char **Argv) {
  torch::manual_seed(0);
  const std::map<std::string, void (*)()> Programs = {
      {"metric", logMetric},
      {"inference", keepReplies},
      {"layers", equalLayers},
      {"validation", validateBetweenEpochs},
      {"sometimes", twoLossesAStep},
      {"bounded", bounded},
      {"bounded-inference", boundedInference},
      {"unrolled", unrolled},
      {"overlap", [] { replaceBuffer(false); }},
      {"no-overlap", [] { replaceBuffer(true); }},
      {"from-old", computeFromOld},
      {"marks", marks},
      {"idle", [] { idle(false); }},
      {"not-idle", [] { idle(true); }},
      {"raw-pointer", [] { readRaw(false); }},
      {"saved", [] { readRaw(true); }},
      {"nodes", keepLosses},
      {"long-leak", [] { longRun(true); }},
      {"long-then-evaluate", [] { longRun(false); }},
      {"exhaust", exhaust},
      {"fail-in-backward", failInBackward},
      {"count", count}};
  Programs.at(Argv[1])();
}
