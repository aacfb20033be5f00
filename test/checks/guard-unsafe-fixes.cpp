// RUN: %check_tensorlife %s
// The guard is missing, but may only be suggested.
#include "Training.h"

double scripted(torch::jit::Module &model) {
  return total(model.forward({nextBatch()}).toTensor()); // warning: tensor-missing-no-grad // note: the model may take gradients inside its forward()
}

double scriptedWithState(torch::jit::Module &model) {
  Tensor state = nextBatch();
  for (int step = 0; step < stepCount(); ++step)
    state = model.forward({state}).toTensor(); // warning: tensor-missing-no-grad
  return total(state);
}

// eval() shows that this is inference, although the result leaves.
Tensor predicts(Encoder &model, const Tensor &input) {
  model->eval();
  return model(input); // warning: tensor-missing-no-grad // note: may differentiate a result
}

double probeElsewhere(Encoder &model);

double coversUnknownCode(Encoder &model) {
  double sum = 0;
  for (int step = 0; step < stepCount(); ++step) // note: it would cover code that was not analysed
    sum += total(model(nextBatch())) * probeElsewhere(model); // warning: tensor-missing-no-grad
  return sum;
}

double anotherBuildTrains(Encoder &model) {
  Tensor loss = model(nextBatch()).mean(); // warning: tensor-missing-no-grad // note: code that this build leaves out
#ifdef FINE_TUNE
  loss.backward();
#endif
  return total(loss);
}

static double trainsInAnotherBuild(Encoder &model) {
#ifdef FINE_TUNE
  trainOnce(model);
#endif
  return 1;
}

double helperTrainsInAnotherBuild(Encoder &model) {
  return total(model(nextBatch())) * trainsInAnotherBuild(model); // warning: tensor-missing-no-grad // note: code that this build leaves out
}

void sameStatementTrains(Encoder &model, Encoder &teacher, const Tensor &batch) {
  torch::mse_loss(model(batch), teacher(batch).detach()).backward(); // warning: tensor-missing-no-grad // note: move this run out of its statement
}
