// RUN: %check_tensorlife %s --checks=tensor-*,-tensor-missing-no-grad
// An inserted statement has to fit the code around it.
#include "Training.h"

static Tensor newGrid() { return torch::rand({2048, 2048}, pickDevice()); }

void unbracedLoopBody() {
  Tensor grid;
  for (int step = 0; step < stepCount(); ++step) //=> for (int step = 0; step < stepCount(); ++step) {
    //=> grid.reset();
    grid = newGrid(); // warning: tensor-allocate-before-free
  //=> }
  total(grid);
}

void afterACaseLabel(int mode) {
  Tensor grid = newGrid();
  switch (mode) {
  case 1:
    //=> grid.reset();
    grid = newGrid(); // warning: tensor-allocate-before-free
    break;
  default:
    break;
  }
  total(grid);
}

// A pragma has to stay next to its loop.
void beforeAPragma(Encoder &model) {
  std::vector<Tensor> samples;
  for (int step = 0; step < stepCount(); ++step)
    samples.push_back(nextBatch()); // warning: tensor-container-outlives-loop
  total(torch::cat(samples));
  //=> samples.clear();
#pragma unroll
  for (int pass = 0; pass < 4; ++pass)
    trainOnce(model);
}

void besideComments() {
  Tensor grid = newGrid();
  total(grid); /* grid = nothing; */
  //=> grid.reset();
  // Start again.
  grid /* all of it */ = newGrid(); // warning: tensor-allocate-before-free
  total(grid);
}

#define RECORD(list, value) list.push_back(value)

double argumentOfAMacro(Encoder &model) {
  std::vector<Tensor> scores;
  for (int step = 0; step < stepCount(); ++step)
    RECORD(scores, model(nextBatch()).mean()); // warning: tensor-undetached-log // note: it is the argument of a macro
  return total(torch::stack(scores));
}

#define RECORD_SCORE() scores.push_back(model(nextBatch()).mean())

double bodyOfAMacro(Encoder &model) {
  std::vector<Tensor> scores;
  for (int step = 0; step < stepCount(); ++step)
    RECORD_SCORE(); // warning: tensor-undetached-log
  return total(torch::stack(scores));
}
