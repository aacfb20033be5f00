// RUN: %check_tensorlife %s
// Containers that are still needed, or that hold nothing worth releasing.
#include "Training.h"

static void fill(std::vector<Tensor> &samples) {
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch());
}

static void fill(std::map<std::string, Tensor> &samples) {
  for (int step = 0; step < stepCount(); ++step)
    samples[std::to_string(step)] = nextBatch();
}

double diesAtOnce() {
  std::vector<Tensor> samples;
  fill(samples);
  return total(torch::cat(samples));
}

void replayBuffer(Encoder &model) {
  std::vector<Tensor> replay;
  for (int step = 0; step < stepCount(); ++step) {
    replay.push_back(nextBatch());
    model(replay[std::rand() % replay.size()]).sum().backward();
  }
}

void hostDataSet(Encoder &model) {
  std::vector<Tensor> images;
  for (int step = 0; step < stepCount(); ++step)
    images.push_back(torch::rand({256, 512}));
  total(torch::cat(images));
  trainOnce(model);
}

void entryIsMovedToTheHost(Encoder &model) {
  std::vector<Tensor> samples;
  for (int step = 0; step < stepCount(); ++step) {
    samples.push_back(nextBatch());
    samples.back() = samples.back().cpu();
  }
  total(torch::cat(samples));
  trainOnce(model);
}

Tensor sampledTokens() {
  std::vector<Tensor> tokens;
  for (int step = 0; step < stepCount(); ++step)
    tokens.push_back(torch::multinomial(nextBatch().softmax(-1), 1));
  return torch::stack(tokens).squeeze(-1).cpu();
}

// In each of the following, a release would leave something dangling.

int64_t shapeOfAnEntry(Encoder &model) {
  std::vector<Tensor> samples;
  fill(samples);
  const auto shape = samples.front().sizes();
  trainOnce(model);
  return shape[1];
}

int64_t implementationOfAnEntry(Encoder &model) {
  std::vector<Tensor> samples;
  fill(samples);
  const c10::TensorImpl *first = samples.front().unsafeGetTensorImpl();
  trainOnce(model);
  return first->dim();
}

char viewOfAKey(Encoder &model) {
  std::map<std::string, Tensor> samples;
  fill(samples);
  const std::string_view key = samples.begin()->first;
  trainOnce(model);
  return key.front();
}

size_t pointerToAKey(Encoder &model) {
  std::map<std::string, Tensor> samples;
  fill(samples);
  const std::string *brightest = nullptr;
  for (const auto &[key, sample] : samples)
    if (total(sample) > 100)
      brightest = &key;
  trainOnce(model);
  return brightest ? brightest->size() : 0;
}

double iteratorFromAnInsertion(Encoder &model) {
  std::map<std::string, Tensor> samples;
  fill(samples);
  const auto [entry, isNew] = samples.try_emplace("0");
  trainOnce(model);
  return total(entry->second);
}

struct Record {
  std::string title;
  std::vector<int64_t> shape;
  Tensor pixels;
};

static void fill(std::vector<Record> &records) {
  for (int step = 0; step < stepCount(); ++step)
    records.push_back({"frame", {256, 512}, nextBatch()});
  for (const Record &record : records)
    total(record.pixels);
}

char charactersOfAField(Encoder &model) {
  std::vector<Record> records;
  fill(records);
  const char *title = records.front().title.c_str();
  trainOnce(model);
  return title[0];
}

int64_t arrayRefToAField(Encoder &model) {
  std::vector<Record> records;
  fill(records);
  const at::IntArrayRef shape = records.front().shape;
  trainOnce(model);
  return shape[1];
}

double pointerThatWasHandedOver(Encoder &model) {
  std::vector<std::unique_ptr<Record>> records;
  Record *latest = nullptr;
  for (int step = 0; step < stepCount(); ++step) {
    latest = new Record{"frame", {}, nextBatch()};
    records.emplace_back(latest);
  }
  for (const auto &record : records)
    total(record->pixels);
  trainOnce(model);
  return total(latest->pixels);
}

// A c10::List is a handle: every copy sees the same entries.

double listInsideAnIValue(Encoder &model) {
  c10::List<Tensor> samples;
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch());
  const c10::IValue argument(samples);
  trainOnce(model);
  return total(torch::cat(argument.toTensorVector()));
}

void listOfAScriptedModule(Encoder &model) {
  torch::jit::Module agent = torch::jit::load("agent.pt");
  c10::List<Tensor> history = agent.attr("history").toTensorList();
  for (int step = 0; step < stepCount(); ++step)
    history.push_back(nextBatch());
  trainOnce(model);
  torch::NoGradGuard guard;
  agent.forward({});
}

std::vector<Tensor> exportedSamples;
void saveExportedSamples();

void globalThatAnotherFileMayRead() {
  Encoder model;
  fill(exportedSamples);
  total(torch::cat(exportedSamples));
  trainOnce(model);
  saveExportedSamples();
}

static std::vector<Tensor> watchedSamples;
static void printProgress() { std::cout << watchedSamples.size(); }

void globalThatAThreadReads() {
  Encoder model;
  fill(watchedSamples);
  total(torch::cat(watchedSamples));
  std::thread progress(printProgress);
  trainOnce(model);
  progress.join();
}

// Lists in a forward pass, and the one that it returns, last for one step.
struct Pyramid : torch::nn::Module {
  std::vector<Tensor> forward(Tensor input) {
    std::vector<Tensor> parts, levels;
    for (int part = 0; part < 4; ++part)
      parts.push_back(encoder(input));
    input = torch::cat(parts);
    levels.push_back(encoder(input));
    return levels;
  }

  Encoder encoder;
};

void outputListOfEachStep(torch::optim::SGD &optimizer) {
  Pyramid model;
  std::vector<Tensor> levels;
  for (int step = 0; step < stepCount(); ++step) {
    levels = model.forward(nextBatch());
    torch::cat(levels).mean().backward();
    optimizer.step();
  }
}
