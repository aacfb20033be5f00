// RUN: %check_tensorlife %s
// A view is cloned only when nothing can tell it from a copy.
#include "Training.h"

namespace F = torch::nn::functional;

double nextIterationWrites() {
  std::vector<Tensor> rows;
  Tensor previous = nextBatch();
  for (int step = 0; step < stepCount(); ++step) {
    previous.add_(1);
    const Tensor batch = nextBatch();
    rows.push_back(batch[0]);
    previous = batch;
  }
  return total(torch::stack(rows));
}

double eachBaseIsWrittenBeforeItsView() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    batch.add_(1);
    rows.push_back(batch[0]); // warning: tensor-view-pins-storage //=> rows.push_back(batch[0].clone());
  }
  return total(torch::stack(rows));
}

double functionWorksInPlace() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    rows.push_back(batch[0]);
    F::elu(batch, F::ELUFuncOptions().inplace(true));
  }
  return total(torch::stack(rows));
}

double functionMakesACopy() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    rows.push_back(batch[0]); // warning: tensor-view-pins-storage //=> rows.push_back(batch[0].clone());
    F::elu(batch, F::ELUFuncOptions().alpha(2));
  }
  return total(torch::stack(rows));
}

double layerWorksInPlace() {
  torch::nn::Dropout drop(torch::nn::DropoutOptions(0.5).inplace(true));
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    rows.push_back(batch[0]);
    drop(batch);
  }
  return total(torch::stack(rows));
}

double layerMayWorkInPlace(torch::nn::ReLU &activate) {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    rows.push_back(batch[0]); // warning: tensor-view-pins-storage // note: may be written in place
    activate(batch);
  }
  return total(torch::stack(rows));
}

// A conversion to the type that a tensor has returns that tensor.
double writesThroughAConversion() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    rows.push_back(batch[0]);
    batch.to(torch::kFloat).zero_();
  }
  return total(torch::stack(rows));
}

double readsAroundTheView() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step)
    rows.push_back(nextBatch()[0]);
  return total(rows[0].as_strided({2}, {512}));
}

int64_t readsTheStrides() {
  std::vector<Tensor> columns;
  for (int step = 0; step < stepCount(); ++step)
    columns.push_back(nextBatch().select(1, 0)); // warning: tensor-view-pins-storage // note: the view's strides
  return total(torch::stack(columns)) + columns[0].stride(0);
}

std::vector<Tensor> viewsGoToUnknownCode() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step)
    rows.push_back(nextBatch()[0]); // warning: tensor-view-pins-storage // note: code that was not analysed may write
  return rows;
}

double operatorReturnsAView() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    rows.push_back(batch[0]);
    torch::einsum("ij->ji", {batch}).zero_();
  }
  return total(torch::stack(rows));
}

double baseIsAnOutput() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    Tensor batch = nextBatch();
    rows.push_back(batch[0]);
    torch::exp_outf(nextBatch(), batch);
  }
  return total(torch::stack(rows));
}

double baseBecomesAGradient() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    rows.push_back(batch[0]); // warning: tensor-view-pins-storage // note: backward() may add to the base
    const Tensor weight = torch::ones_like(batch).requires_grad_();
    weight.mutable_grad() = batch;
    weight.sum().backward();
  }
  return total(torch::stack(rows));
}

double copyWouldBeAnInferenceTensor() {
  std::vector<Tensor> rows;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor batch = nextBatch();
    torch::InferenceMode guard;
    rows.push_back(batch[0]); // warning: tensor-view-pins-storage // note: in another grad mode than its base
  }
  return total(torch::stack(rows));
}

double aCopyWouldFlattenIntoAnotherLayout() {
  std::vector<Tensor> lasts;
  for (int step = 0; step < stepCount(); ++step) {
    const Tensor states = torch::rand({64, 64, 32, 32}, pickDevice());
    lasts.push_back(states.select(1, -1)); // warning: tensor-view-pins-storage // note: reshaped into another layout
  }
  return total(lasts[0].permute({2, 0, 1}).flatten(1).relu().view({-1}));
}

struct TapImpl : torch::nn::Module {
  Tensor forward(const Tensor &input) {
    const Tensor hidden = layer(input);
    tail = hidden[0];
    return hidden;
  }
  torch::nn::Linear layer{512, 512};
  Tensor tail;
};
TORCH_MODULE(Tap);

double laterLayerWorksInPlace() {
  torch::NoGradGuard guard;
  Tap tap;
  torch::nn::Sequential layers(tap, torch::nn::ReLU(torch::nn::ReLUOptions(true)));
  return total(layers->forward(nextBatch())) + total(tap->tail);
}
