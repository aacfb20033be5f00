//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Every stage runs this loop. Only the last one sees losses, so it alone logs,
/// prints and calls the hook.
///
//===----------------------------------------------------------------------===//

#include "Trainer.h"

#include "Checkpoints.h"
#include "Corpus.h"
#include "Device.h"
#include "Hook.h"
#include "Model.h"
#include "Optimizer.h"
#include "Pipeline.h"
#include "tensorlife/scopes.h"
#include <chrono>
#include <cinttypes>
#include <map>

namespace trainer {
namespace {

/// What the steps of one epoch leave for its summary.
struct EpochLog {
  std::vector<torch::Tensor> Losses, Entropies;
  /// The probability that the model gave to each byte that came.
  std::vector<torch::Tensor> Predictions;
};

/// What a forward-only pass makes of each of its microbatches.
using Results = std::vector<std::map<std::string, torch::Tensor>>;

class Trainer {
public:
  Trainer(const Options &Chosen, std::string_view Text, const Stage &Own,
          torch::TensorOptions Kind);
  void run();

private:
  torch::Tensor inputOf(const torch::Tensor &Segment);
  double backpropagate(const torch::Tensor &Segment, EpochLog &Log);
  bool trainStep(const torch::Tensor &Segment, EpochLog &Log);
  bool trainEpoch();
  Results forwardOnly();
  void save();
  void resume();

  const Options &Chosen;
  const Stage &Own;
  const std::string_view TrainingText, ValidationText;
  const torch::TensorOptions Kind;
  std::optional<Checkpoints> Saved;
  Hook Script;
  Pipeline Pipe;
  Model Net;
  MixedOptimizer Optimizer;
  Memory States;
  int64_t Step = 0;
};

} // namespace

static torch::Tensor logLikelihoods(const torch::Tensor &LogProbabilities,
                                    const torch::Tensor &Segment) {
  return LogProbabilities.gather(-1, Segment.slice(0, 1).unsqueeze(-1));
}

/// Returns the loss with its graph, and logs only values.
static torch::Tensor score(const torch::Tensor &Logits,
                           const torch::Tensor &Segment, EpochLog &Log) {
  const torch::Tensor LogP = Logits.log_softmax(-1, torch::kFloat);
  const torch::Tensor Likelihoods = logLikelihoods(LogP, Segment);
  Log.Predictions.push_back(Likelihoods.detach().exp().cpu());

  torch::Tensor Loss = -Likelihoods.mean();
  Log.Losses.push_back(Loss.detach());

  const torch::Tensor Entropy = -(LogP.exp() * LogP).sum(-1).mean();
  // backward() never visits this branch, so it would never free it.
  Log.Entropies.push_back(Entropy.detach());
  return Loss;
}

static void printSummary(const EpochLog &Log) {
  std::printf("training    loss %.4f  entropy %.4f  median probability %.4f\n",
              torch::stack(Log.Losses).mean().item<double>(),
              torch::stack(Log.Entropies).mean().item<double>(),
              torch::cat(Log.Predictions).cpu().median().item<double>());
}

static void printValidation(const Results &Store) {
  double Sum = 0;
  for (const auto &Microbatch : Store) {
    const torch::Tensor LogP =
        Microbatch.at("output").log_softmax(-1, torch::kFloat);
    Sum -= logLikelihoods(LogP, Microbatch.at("segment")).mean().item<double>();
  }
  std::printf("validation  loss %.9g\n", Sum / Store.size());
}

Trainer::Trainer(const Options &Chosen, std::string_view Text, const Stage &Own,
                 torch::TensorOptions Kind)
    : Chosen(Chosen), Own(Own),
      TrainingText(Text.substr(0, Text.size() - Text.size() / 10)),
      ValidationText(
          Text.substr(std::min(TrainingText.size(), Text.size() - 1))),
      Kind(Kind), Script(Own.isLast() ? Chosen.Hook : "", Chosen.GcEvery),
      Pipe(Own), Net(Chosen, Own, Kind), Optimizer(Net->parameters(), Chosen),
      States(Net->emptyMemory(Chosen.Batch)) {
  if (Chosen.Checkpoints.empty())
    return;
  Saved.emplace(Chosen.Checkpoints, Own,
                c10::str("--stages ", Chosen.Stages, " --layers ",
                         Chosen.Layers, " --width ", Chosen.Width, " --batch ",
                         Chosen.Batch));
  resume();
}

torch::Tensor Trainer::inputOf(const torch::Tensor &Segment) {
  if (Own.isFirst())
    return Segment.slice(0, 0, -1);
  return Pipe
      .receive({Chosen.Length, Chosen.Batch, Chosen.Width}, Kind,
               Neighbour::Previous)
      .requires_grad_();
}

/// A function of its own, so that no activation is left when the optimizer
/// runs.
double Trainer::backpropagate(const torch::Tensor &Segment, EpochLog &Log) {
  const torch::Tensor Input = inputOf(Segment);
  const torch::Tensor Output = Net->forward(Input, States);
  double Value = 0;
  if (Own.isLast()) {
    const torch::Tensor Loss = score(Output, Segment, Log);
    (Loss * Optimizer.scale()).backward();
    Value = Loss.item<double>();
  } else {
    Pipe.send(Output, Neighbour::Next);
    Output.backward(Pipe.receive(Output.sizes(), Kind, Neighbour::Next));
  }
  if (!Own.isFirst())
    Pipe.send(Input.grad(), Neighbour::Previous);
  return Value;
}

/// Returns whether the hook wants more.
bool Trainer::trainStep(const torch::Tensor &Segment, EpochLog &Log) {
  const auto Start = std::chrono::steady_clock::now();
  const std::clock_t CpuStart = std::clock();
  const double Loss = backpropagate(Segment, Log);
  const bool Overflow = Pipe.any(Optimizer.hasOverflow());
  if (Overflow)
    Optimizer.skipStep();
  else
    Optimizer.step();
  const bool Stop = Pipe.any(!Script.afterStep(++Step, Loss));
  tensorlife::step();

  const std::chrono::duration<double, std::milli> Took =
      std::chrono::steady_clock::now() - Start;
  if (Own.isLast() && (Overflow || Step % Chosen.PrintEvery == 0))
    std::printf("step %" PRId64
                "  loss %.9g  scale %g  %.2f ms  %.2f ms cpu%s\n",
                Step, Loss, Optimizer.scale(), Took.count(),
                (std::clock() - CpuStart) * 1e3 / CLOCKS_PER_SEC,
                Overflow ? "  overflow, skipped" : "");
  return !Stop;
}

bool Trainer::trainEpoch() {
  const int64_t Count = std::min(Chosen.EpochSteps - Step % Chosen.EpochSteps,
                                 Chosen.Steps - Step);
  std::vector<torch::Tensor> Segments =
      cutSegments(TrainingText, Chosen, Step, Count);
  EpochLog Log;
  bool GoOn = true;
  for (const torch::Tensor &OnHost : Segments) {
    // This copy dies with its step, and the list stays on the host.
    const torch::Tensor Segment = OnHost.to(Kind.device(), torch::kLong);
    GoOn = trainStep(Segment, Log);
    if (!GoOn)
      break;
  }
  if (Own.isLast())
    printSummary(Log);
  return GoOn;
}

Results Trainer::forwardOnly() {
  const torch::NoGradGuard NoGrad;
  Memory Fresh = Net->emptyMemory(Chosen.Batch);
  Results Store;
  for (const torch::Tensor &OnHost :
       cutSegments(ValidationText, Chosen, 0, Chosen.ValidationBatches)) {
    const torch::Tensor Segment = OnHost.to(Kind.device(), torch::kLong);
    const torch::Tensor Output = Net->forward(inputOf(Segment), Fresh);
    // Only the stage that reads the results keeps them.
    if (Own.isLast())
      Store.push_back({{"output", Output}, {"segment", Segment}});
    else
      Pipe.send(Output, Neighbour::Next);
  }
  return Store;
}

void Trainer::save() {
  torch::serialize::OutputArchive Archive;
  Optimizer.save(Archive);
  Archive.write("states", c10::IValue(States));
  Archive.write("step", c10::IValue(Step));
  std::ostringstream Bytes;
  Archive.save_to(Bytes);
  Saved->write(Bytes.str());
  Pipe.waitForAll();
  if (Own.isLast())
    Saved->publish(Step);
}

void Trainer::resume() {
  const std::optional<std::string> Bytes = Saved->readNewest();
  if (!Bytes)
    return;
  torch::serialize::InputArchive Archive;
  Archive.load_from(Bytes->data(), Bytes->size(), Kind.device());
  Optimizer.load(Archive);
  c10::IValue Value;
  Archive.read("states", Value);
  for (size_t I = 0; I < States.size(); ++I)
    States[I] = Value.toTensorList().get(I).to(Kind);
  Archive.read("step", Value);
  Step = Value.toInt();
  if (Own.isLast())
    std::printf("resumed after step %" PRId64 "\n", Step);
}

void Trainer::run() {
  const CollectorPause Pause(Script);
  while (Step < Chosen.Steps) {
    const bool GoOn = trainEpoch();
    // The results go as soon as they have been read.
    if (const Results Store = forwardOnly(); Own.isLast())
      printValidation(Store);
    if (Saved)
      save();
    if (!GoOn)
      return;
  }
}

void train(const Options &Chosen, std::string_view Text, const Stage &Own) {
  const torch::TensorOptions Kind = chooseDevice(Chosen, Own);
  Trainer Loop(Chosen, Text, Own, Kind);
  Loop.run();
  printPeakMemory(Kind.device(), Own);
}

} // namespace trainer
