// RUN: %check_tensorlife %s
// State that ties each step's graph to the one before. Nothing is fixed unasked.
#include "Training.h"

void hiddenState(Encoder &cell) {
  Tensor state = nextBatch();
  for (int step = 0; step < stepCount(); ++step) {
    state = cell(state); // warning: tensor-carried-graph: 'state' carries // note: it truncates the gradient
    state.mean().backward({}, true); // note: this goes back through all the steps
  }
}

void bothHalvesOfAnLstm(torch::nn::LSTMCell &cell) {
  std::tuple<Tensor, Tensor> state{nextBatch(), nextBatch()};
  for (int step = 0; step < stepCount(); ++step) {
    state = cell(nextBatch(), state); // warning: tensor-carried-graph
    std::get<0>(state).mean().backward({}, true);
  }
}

void baselineInTheLoss(Encoder &model) {
  Tensor baseline = torch::zeros({}, pickDevice());
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor value = model(nextBatch()).mean();
    baseline = 0.9 * baseline + 0.1 * value; // warning: tensor-carried-graph
    (value - baseline).backward({}, true);
  }
}

void averagedInPlace(Encoder &model) {
  Tensor centre = torch::zeros({512}, pickDevice());
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor output = model(nextBatch());
    centre.lerp_(output.mean(0), 0.1); // warning: tensor-carried-graph
    (output - centre).mean().backward({}, true);
  }
}

class Decoder {
public:
  void learn() {
    cache = torch::cat({cache, model(nextBatch())}); // warning: tensor-carried-graph
    cache.mean().backward({}, true);
  }

private:
  Encoder model;
  Tensor cache = nextBatch();
};

void acrossWindows(Encoder &cell) {
  Tensor state = nextBatch();
  for (int window = 0; window < stepCount(); ++window) {
    for (int time = 0; time < 8; ++time)
      state = cell(state); // warning: tensor-carried-graph
    state.mean().backward({}, true);
  }
}

void detachedEachWindow(Encoder &cell) {
  Tensor state = nextBatch();
  for (int step = 0; step < stepCount(); ++step) {
    state = cell(state);
    if (step % 8 == 7) {
      state.mean().backward();
      state = state.detach();
    }
  }
}

void detachedOnTheWayIn(Encoder &cell) {
  Tensor state = nextBatch();
  for (int step = 0; step < stepCount(); ++step) {
    state = cell(state.detach());
    state.mean().backward();
  }
}

void newForEachSequence(Encoder &cell) {
  Tensor state;
  for (int sequence = 0; sequence < stepCount(); ++sequence) {
    state = nextBatch();
    for (int time = 0; time < 8; ++time)
      state = cell(state);
    state.mean().backward();
  }
}

void accumulatedThenReset(Encoder &model) {
  Tensor loss = torch::zeros({}, pickDevice());
  for (int step = 0; step < stepCount(); ++step) {
    loss = loss + model(nextBatch()).mean();
    if (step % 4 == 3) {
      loss.backward();
      loss = torch::zeros({}, pickDevice());
    }
  }
}

void innerLoopOfMetaLearning(Encoder &model) {
  Tensor weight = model->head->weight;
  for (int step = 0; step < 5; ++step) {
    const Tensor loss = nextBatch().mm(weight).mean();
    weight = weight - torch::autograd::grad({loss}, {weight}, {}, true, true)[0];
  }
  nextBatch().mm(weight).mean().backward();
}

// Only a loop of no steps would carry the output into the next epoch.
void reworkedAfterEachEpoch(Encoder &model) {
  Tensor output;
  for (int epoch = 0; epoch < stepCount(); ++epoch) {
    for (int step = 0; step < stepCount(); ++step) {
      output = model(nextBatch());
      output.mean().backward();
    }
    output = output.t().contiguous();
    total(output);
  }
}

void eachStepStartsAtANewLeaf(const Tensor &sites) {
  Tensor energy = torch::zeros({1});
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor leaf = sites.detach().requires_grad_();
    energy.add_(leaf.exp().sum()); // warning: tensor-carried-graph
    energy.sum().backward({}, true);
  }
}
