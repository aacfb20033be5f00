// RUN: %check_tensorlife --plain %s -- -fopenmp -idirafter %project/tools/tensorlife/include
// The grad mode is per thread, so the guard goes where OpenMP's workers run.
#include "Training.h"

double guardOutside(Encoder &model) {
  torch::NoGradGuard outer;
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int step = 0; step < 8; ++step) { // note: this runs on several threads
    //=> torch::NoGradGuard no_grad;
    sum += total(model(nextBatch())); // warning: tensor-missing-no-grad
  }
  return sum;
}

double guardInside(Encoder &model) {
  double sum = 0;
#pragma omp parallel reduction(+ : sum)
  {
    torch::NoGradGuard no_grad;
#pragma omp for
    for (int step = 0; step < 8; ++step)
      sum += total(model(nextBatch()));
  }
  return sum;
}

void mergedLoops(Encoder &model, double *scores) {
#pragma omp parallel for collapse(2)
  for (int row = 0; row < 8; ++row) {
    for (int column = 0; column < 8; ++column) {
      //=> torch::NoGradGuard no_grad;
      scores[row * 8 + column] = total(model(nextBatch())); // warning: tensor-missing-no-grad
    }
  }
}

void listIsReadInTheLoop(Encoder &model, double *sums) {
  std::vector<Tensor> parts;
  for (int step = 0; step < 8; ++step)
    parts.push_back(nextBatch()); // warning: tensor-container-outlives-loop
#pragma omp parallel for
  for (int step = 0; step < 8; ++step)
    sums[step] = total(parts[step]);
  //=> parts.clear();
  trainOnce(model);
}

void otherThreadsStillRead(Encoder &model) {
  std::vector<Tensor> parts;
  for (int step = 0; step < 8; ++step)
    parts.push_back(nextBatch()); // warning: tensor-container-outlives-loop
#pragma omp parallel
  {
    total(torch::cat(parts));
    trainOnce(model); // note: another thread may see the emptied value
  }
}
