// RUN: %check_tensorlife %s
// A container that grows for nothing. These repairs are only ever suggested.
#include "Training.h"

void onlyNewestIsRead() {
  std::vector<Tensor> states;
  for (int step = 0; step < stepCount(); ++step) {
    states.push_back(nextBatch()); // warning: tensor-container-outlives-loop: only its newest entry is read // note: keep only the newest entry
    total(states.back()); // note: it is read here
  }
}

void newestIsAtTheFront() {
  std::deque<Tensor> states;
  for (int step = 0; step < stepCount(); ++step) {
    states.push_front(nextBatch()); // warning: tensor-container-outlives-loop: only its newest entry is read
    total(states.front());
  }
}

void newestHasTheLastKey() {
  std::map<int, Tensor> states;
  for (int step = 0; step < stepCount(); ++step) {
    states.emplace(step, nextBatch()); // warning: tensor-container-outlives-loop: only its newest entry is read
    total(states.rbegin()->second);
  }
}

size_t onlySizeIsRead() {
  std::vector<Tensor> seen;
  for (int step = 0; step < stepCount(); ++step)
    seen.push_back(nextBatch()); // warning: tensor-container-outlives-loop: only its size is read // note: drop the entries
  return seen.size(); // note: it is read here
}

void neverRead() {
  std::list<Tensor> seen;
  for (int step = 0; step < stepCount(); ++step)
    seen.push_back(nextBatch()); // warning: tensor-container-outlives-loop: it is never read
}

void onlyReadOnTheHost() {
  std::vector<Tensor> outputs;
  for (int step = 0; step < stepCount(); ++step)
    outputs.push_back(nextBatch()); // warning: tensor-container-outlives-loop: they are only read on the host // note: each step would wait for its copy
  for (const Tensor &output : outputs)
    total(output.cpu()); // note: they are copied to the host here
}

// The step's graph lets go of its input in the same step.
void inputsOfFinishedSteps(torch::nn::Linear &model) {
  std::vector<Tensor> seen;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor batch = nextBatch();
    seen.push_back(batch); // warning: tensor-container-outlives-loop: it is never read
    model(batch).sum().backward();
  }
}

void inputsOfOneGraph(torch::nn::Linear &model) {
  std::vector<Tensor> seen;
  Tensor loss = torch::zeros({});
  for (int step = 0; step < stepCount(); ++step) {
    Tensor batch = nextBatch();
    seen.push_back(batch);
    loss = loss + model(batch).sum();
  }
  loss.backward();
}

// A test of the size or of the step bounds the growth.
void cappedBySize() {
  std::vector<Tensor> examples;
  for (int step = 0; step < stepCount(); ++step) {
    if (examples.size() < 3)
      examples.push_back(nextBatch());
    total(examples.back());
  }
}

void filledWhileEmpty() {
  std::vector<Tensor> examples;
  for (int step = 0; step < stepCount(); ++step) {
    if (examples.empty())
      examples.push_back(nextBatch());
    total(examples.back());
  }
}

void filledInTheFirstStep() {
  std::vector<Tensor> examples;
  for (int step = 0; step < stepCount(); ++step) {
    if (step == 0)
      examples.push_back(nextBatch());
    total(examples.back());
  }
}

void slidingWindow() {
  std::deque<Tensor> window;
  for (int step = 0; step < stepCount(); ++step) {
    window.push_back(nextBatch());
    if (window.size() > 4)
      window.pop_front();
    total(window.back());
  }
}

// What back() returned is no longer the newest entry when it is read.
void referenceToAnOlderEntry() {
  std::deque<Tensor> states;
  states.push_back(nextBatch());
  const Tensor &initial = states.back();
  for (int step = 0; step < stepCount(); ++step) {
    states.push_back(nextBatch());
    total(states.back() - initial);
  }
}

// The list is cleared before each push, so it never has two entries.
class LatestFrame {
public:
  void capture() {
    frames.clear();
    frames.push_back(nextBatch());
  }
  double brightness() const { return total(frames.back()); }

private:
  std::vector<Tensor> frames;
};

void clearedBeforeEachPush() {
  LatestFrame camera;
  for (int step = 0; step < stepCount(); ++step) {
    camera.capture();
    camera.brightness();
  }
}

// Dropping a bare pointer would free nothing.
void barePointers() {
  std::vector<void *> blocks;
  for (int step = 0; step < stepCount(); ++step) {
    void *block;
    cudaMalloc(&block, 1 << 24); // warning: tensor-cuda-leak
    blocks.push_back(block);
  }
}

std::string nextRequest();

void eachRequestAddsAnEntry() {
  std::map<std::string, Tensor> assigned, referred, emplaced, cached;
  for (int step = 0; step < stepCount(); ++step) {
    const std::string id = nextRequest();
    assigned[id] = nextBatch(); // warning: tensor-container-outlives-loop: only its newest entry is read
    total(assigned[id]);

    Tensor &entry = referred[id];
    entry = nextBatch(); // warning: tensor-container-outlives-loop: only its newest entry is read
    total(entry);

    total(emplaced.try_emplace(id, nextBatch()).first->second); // warning: tensor-container-outlives-loop

    Tensor &known = cached[id];
    if (!known.defined())
      known = nextBatch();
    total(known);
  }
}

void onlyTheNewestIsReadOnTheDevice() {
  std::vector<Tensor> frames, compared;
  for (int step = 0; step < stepCount(); ++step) {
    frames.push_back(nextBatch()); // warning: tensor-container-outlives-loop: all but the newest are only read on the host
    const Tensor &newest = frames.back(); // note: move each to the host after this use
    total(newest);
    compared.push_back(nextBatch());
    total(compared.back() - compared.front());
  }
  for (const Tensor &frame : frames)
    std::cout << frame.cpu();
  for (const Tensor &frame : compared)
    std::cout << frame.cpu();
}

void theFirstIsReadThroughAReference() {
  std::deque<Tensor> states;
  const Tensor &first = states.emplace_back(nextBatch());
  for (int step = 0; step < stepCount(); ++step) {
    states.push_back(nextBatch());
    total(states.back() - first);
  }
}

Tensor aCallersTensorMayBeOnTheDevice(const Tensor &matrix) {
  std::vector<Tensor> powers{matrix};
  for (int step = 0; step < stepCount(); ++step)
    powers.push_back(powers.back().mm(matrix)); // warning: tensor-container-outlives-loop
  return powers.back();
}

Tensor concatenatedOnTheDevice(Encoder &model) {
  torch::NoGradGuard noGrad;
  Tensor scores = torch::empty({0, 512}, pickDevice());
  for (int step = 0; step < stepCount(); ++step)
    scores = torch::cat({scores, model(nextBatch())}); // warning: tensor-container-outlives-loop: is copied whole each time
  return scores.cpu(); // note: it is copied to the host here
}

Tensor concatenatedForTheDevice(Encoder &model) {
  torch::NoGradGuard noGrad;
  Tensor bank = torch::empty({0, 512}, pickDevice());
  for (int step = 0; step < stepCount(); ++step)
    bank = torch::cat({bank, model(nextBatch())});
  return bank.mm(bank.t()).cpu();
}
