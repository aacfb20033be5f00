// Programs that each waste memory in one way. A marker's text is its line's repair.
// With a name, it runs that one. With none, it runs all and prints their peaks.
#include "PeakMeter.h"

#include <cstring>

using torch::Tensor;

constexpr int Steps = 24;

static Tensor batch(torch::Device device) { return torch::rand({128, 256}, device); }

struct Net : torch::nn::Module {
  Net() {
    for (int i = 0; i < 12; ++i)
      layers.push_back(register_module(std::to_string(i), torch::nn::Linear(256, 256)));
  }
  Tensor forward(Tensor flow) {
    for (torch::nn::Linear &layer : layers)
      flow = torch::tanh(layer(flow));
    return flow;
  }
  std::vector<torch::nn::Linear> layers;
};

static double unguarded(torch::Device device) {
  Net net;
  double sum = 0;
  //=> torch::NoGradGuard guard;
  for (int step = 0; step < 3; ++step)
    sum += net.forward(batch(device)).mean().item<double>();
  return sum;
}

// The outputs stay after the repair, and only their graphs go.
static double keptOutputs(torch::Device device) {
  torch::nn::Linear layer(256, 256);
  std::vector<Tensor> outputs;
  for (int step = 0; step < Steps; ++step) {
    Tensor hidden = layer(batch(device));
    Tensor output = hidden.sin().cos();
    outputs.push_back(output); //=> outputs.push_back(output.detach());
    hidden.sum().backward();
  }
  double sum = 0;
  for (const Tensor &output : outputs)
    sum += output.sum().item<double>();
  return sum;
}

static double runningTotal(torch::Device device) {
  torch::nn::Linear layer(256, 256);
  Tensor total = torch::zeros({}, device);
  for (int step = 0; step < Steps; ++step) {
    Tensor hidden = layer(batch(device));
    total += hidden.exp().mean(); //=> total += hidden.exp().mean().detach();
    hidden.sum().backward();
  }
  return total.item<double>();
}

static double idleList(torch::Device device) {
  std::vector<Tensor> samples;
  for (int step = 0; step < Steps; ++step)
    samples.push_back(batch(device));
  double sum = 0;
  for (const Tensor &sample : samples)
    sum += sample.sum().item<double>();
  //=> samples.clear();
  // Smaller than the list, so the repair saves less than the list holds.
  return sum + torch::rand({1024, 256}, device).sum().item<double>();
}

static double newestOnly(torch::Device device) {
  std::vector<Tensor> frames;
  double sum = 0;
  for (int step = 0; step < Steps; ++step) {
    //=> frames.clear();
    frames.push_back(batch(device));
    sum += frames.back().sum().item<double>();
  }
  return sum;
}

static double pinnedBases(torch::Device device) {
  std::vector<Tensor> rows;
  for (int step = 0; step < Steps; ++step)
    rows.push_back(batch(device)[0]); //=> rows.push_back(batch(device)[0].clone());
  return torch::stack(rows).sum().item<double>();
}

static double movedInPlace(torch::Device device) {
  const Tensor bytes = torch::ones({Steps * 128, 256}, torch::kByte);
  std::vector<Tensor> parts = bytes.split(128);
  double sum = 0;
  for (Tensor &part : parts) { //=> for (Tensor part : parts) {
    part = part.to(device, torch::kFloat);
    sum += part.sum().item<double>();
  }
  return sum;
}

static double rebound(torch::Device device) {
  Tensor field;
  double sum = 0;
  for (int step = 0; step < 3; ++step) {
    //=> field.reset();
    field = torch::rand({1024 + 64 * step, 1024}, device);
    sum += field.sum().item<double>();
  }
  return sum;
}

static double convertedList(torch::Device device) {
  std::vector<Tensor> narrow, wide;
  for (int step = 0; step < Steps; ++step)
    narrow.push_back(torch::rand({128 + step, 256}, device));
  for (Tensor &original : narrow) {
    // GROWTH: wasters.cpp:[[@LINE+1]]{{.*}} grows by
    wide.push_back(original.to(torch::kDouble));
    //=> original.reset();
  }
  narrow.clear();
  double sum = 0;
  for (const Tensor &copy : wide)
    sum += copy.sum().item<double>();
  return sum;
}

// It holds memory, but the peak came earlier.
static double belowThePeak(torch::Device device) {
  double sum = torch::ones({2048, 1024}, device).sum().item<double>();
  std::vector<Tensor> frames;
  for (int step = 0; step < Steps; ++step) {
    //=> frames.clear();
    frames.push_back(batch(device));
    sum += frames.back().sum().item<double>();
  }
  return sum;
}

// No check can tell that this is more than the program needs.
static double replayBuffer(torch::Device device) {
  std::vector<Tensor> replay;
  double sum = 0;
  for (int step = 0; step < Steps; ++step) {
    // GROWTH: wasters.cpp:[[@LINE+1]]{{.*}} grows by 128.0 KiB a step
    replay.push_back(torch::rand({128, 256}, device));
    sum += replay[step / 2].sum().item<double>();
  }
  return sum;
}

int main(int count, char **arguments) {
  const torch::Device device(count > 2 ? arguments[2] : "cpu");
#define RUN(name)                                      \
  if (count == 1 || !std::strcmp(arguments[1], #name)) \
  measure(#name, [&] { return name(device); })
  RUN(unguarded);
  RUN(keptOutputs);
  RUN(runningTotal);
  RUN(idleList);
  RUN(newestOnly);
  RUN(pinnedBases);
  RUN(movedInPlace);
  RUN(rebound);
  RUN(convertedList);
  RUN(belowThePeak);
  RUN(replayBuffer);
}
